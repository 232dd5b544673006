import polars as pl
import pytest

import onefold
from onefold.cli import run

ROBERT, GRETA = ("Robert Ashgrove", "1961-09-03"), ("Greta Lindqvist", "1975-06-14")
BOB, CYRIL, DORA = (
    ("Bob Ashgrove", "3 Sep 1961"),
    ("Cyril Dahl", "1988-11-21"),
    ("Dora Ekwueme", "1950-01-17"),
)


def table(*rows, ids=None):
    frame = pl.DataFrame(rows, ["name", "born"], orient="row")
    return frame if ids is None else frame.with_columns(id=pl.Series(ids))


def ids(*tables, **options):
    return onefold.dedupe(*tables, **options).records["entity_id"].to_list()


def test_rows_are_found_by_content_in_any_order():
    last = onefold.dedupe(table(ROBERT, GRETA)).records
    result = onefold.dedupe(table(CYRIL, GRETA, BOB, ROBERT), previous=last)
    assert result.records.select("entity_id", "previous_entity_id").rows() == [
        (3, None),
        (2, 2),
        (1, None),
        (1, 1),
    ]
    assert result.golden["entity_id"].to_list() == [3, 2, 1] and result.explain(3, 4).entity_ids == (1, 1)
    assert "2 of 4" in str(result)


def test_an_edited_row_is_found_by_its_id():
    last = onefold.dedupe(table(ROBERT, GRETA, ids=[8, 9]), id="id").records
    assert ids(table(CYRIL, DORA, ids=[9, 7]), id="id", previous=last) == [2, 3]


def test_a_detected_id_counts_only_if_it_stays_with_its_rows():
    last = onefold.dedupe(table(ROBERT, GRETA, DORA, ids=[1, 2, 3])).records
    assert ids(table(CYRIL, ROBERT, GRETA, ids=[1, 2, 3]), previous=last) == [4, 1, 2]
    assert ids(table(BOB, GRETA, DORA, ids=[1, 2, 3]), previous=last) == [1, 2, 3]


def test_no_id_comes_back_however_many_runs_later():
    last = onefold.dedupe(table(ROBERT, GRETA, CYRIL)).records
    for _ in range(2):
        last = onefold.dedupe(table(ROBERT, GRETA), previous=last).records
    assert ids(table(ROBERT, DORA), previous=last) == [1, 4]


def test_merges_and_splits_follow_the_rules():
    last = table(GRETA, ROBERT, BOB, CYRIL, CYRIL).with_columns(entity_id=pl.Series([5, 9, 7, 5, 5]))
    assert ids(last.drop("entity_id"), previous=last) == [10, 7, 7, 5, 5]


def test_equal_keys_of_two_sources_and_a_users_entity_id_are_told_apart():
    a, b = (table(row, ids=[1]).with_columns(entity_id=pl.lit("mine")) for row in (ROBERT, GRETA))
    last = onefold.dedupe(a, b, id="id", source=["a", "b"]).records
    for names in (["b", "a"], ["b2", "a2"]):
        assert onefold.dedupe(b, a, id="id", source=names, previous=last).records[
            "entity_id_2"
        ].to_list() == [2, 1]


def test_a_shuffled_list_keeps_every_id(customers):
    last = onefold.dedupe(customers, households=True).records
    result = onefold.dedupe(
        customers.sample(fraction=1, shuffle=True, seed=0), previous=last, households=True
    )
    assert result.records.sort("customer_id")["entity_id"].equals(last.sort("customer_id")["entity_id"])
    assert result.mailing.join(
        result.golden, on=["entity_id", "last_name"], how="anti", nulls_equal=True
    ).is_empty()


def test_the_command_may_write_over_its_previous_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table(ROBERT, GRETA).write_csv("may.csv")
    table(CYRIL, GRETA).write_csv("june.csv")
    assert run(["dedupe", "may.csv", "-o", "out.csv"]) == 0
    assert run(["dedupe", "june.csv", "-o", "out.csv", "--previous", "out.csv"]) == 0
    assert pl.read_csv("out.csv")["entity_id"].to_list() == [3, 2]
    assert run(["dedupe", "june.csv", "-o", "x.csv", "--golden", "out.csv", "--previous", "out.csv"]) == 2


@pytest.mark.parametrize("last", [table(ROBERT), table(ROBERT).with_columns(entity_id=pl.lit("x"))])
def test_a_table_that_is_no_output_is_refused(last):
    with pytest.raises(onefold.TableError, match="Give --previous"):
        ids(table(ROBERT), previous=last)
