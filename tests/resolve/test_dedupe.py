import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import onefold


def f1(result, **options):
    return onefold.evaluate(result.records, **options).f1


def groups(records):
    return set(map(frozenset, records.group_by("entity_id").agg("customer_id")["customer_id"].to_list()))


@pytest.fixture(scope="module")
def result(customers):
    return onefold.dedupe(customers)


def test_every_row_comes_back_untouched_with_its_entity(customers, result):
    records = result.records
    assert records.columns == [*customers.columns, "entity_id", "entity_size", "match_probability"]
    assert records.select(customers.columns).equals(customers)
    assert records.select((pl.len().over("entity_id") == pl.col("entity_size")).all()).item()
    assert (records["match_probability"].is_null() == (records["entity_size"] == 1)).all()
    assert f1(result) > 0.98


def test_the_estimate_of_precision_is_close(result):
    assert result.summary.estimated_precision == pytest.approx(
        onefold.evaluate(result.records).precision, abs=0.02
    )


@pytest.mark.parametrize("firms", [False, True])
def test_shuffling_changes_no_group(customers, firms):
    table = customers
    if firms:
        table = customers.select(
            "customer_id", "city", company=pl.col("last_name") + " Trading", address="street"
        )
    shuffled = table.sample(fraction=1, shuffle=True, seed=3)
    assert groups(onefold.dedupe(shuffled).records) == groups(onefold.dedupe(table).records)


def test_a_table_without_duplicates_comes_back_without(customers):
    records = onefold.dedupe(customers.unique("true_entity", maintain_order=True)).records
    assert (records["entity_size"] > 1).mean() < 0.005


def test_columns_that_restate_the_place_change_little(customers, result):
    wards = {
        f"ward{i}": pl.format("w{}", pl.col("zip").str.head(3).hash(i) % (20 + 5 * i)) for i in range(15)
    }
    assert f1(onefold.dedupe(customers.with_columns(**wards))) == pytest.approx(f1(result), abs=0.01)


def test_thousands_of_equal_rows_are_one_entity(customers):
    many = customers[[0] * 20_000].drop("customer_id")
    assert onefold.dedupe(many).records["entity_size"].min() == 20_000
    assert onefold.dedupe(pl.concat([many, customers.drop("customer_id")])).records["entity_size"][0] > 20_000


def test_entities_of_hundreds_of_rows(customers):
    random = np.random.default_rng(0)
    people = customers.drop_nulls(["first_name", "birth_date", "street"]).unique(
        "street", maintain_order=True
    )
    rows = people.head(4).drop("customer_id")[random.integers(4, size=1200)]
    slips = [pl.Series(random.choice(["", "", "", *"abcdefg"], 1200)) for _ in range(3)]
    dirty = rows.with_columns(
        pl.col(c) + s for c, s in zip(("first_name", "last_name", "street"), slips, strict=True)
    )
    assert f1(onefold.dedupe(dirty)) > 0.99


def test_a_phone_number_that_many_strangers_share_is_missing(customers):
    filler = pl.when(pl.int_range(pl.len()) % 10 == 0).then(pl.lit("212-555-0177")).otherwise("phone")
    result = onefold.dedupe(customers.with_columns(phone=filler))
    phones = next(field for field in result.run.prepared.fields if field.name == "phone")
    assert phones.text()[::10].is_null().all()


def test_the_threshold_moves_the_cut(customers, result):
    strict = onefold.dedupe(customers, threshold=0.999)
    assert strict.summary.entities > result.summary.entities
    assert strict.records["match_probability"].min() >= 0.999


def test_doubtful_pairs_are_marked(result):
    pairs = result.pairs
    doubtful = pairs.filter(pl.col("match_probability").is_between(0.15, 0.85))
    assert set(doubtful["outcome"]) == {"maybe"}
    assert pairs.filter(outcome="match")["match_probability"].min() > 0.89


def test_thin_columns_are_called_so(customers):
    summary = onefold.dedupe(customers.select("state", "suffix")).summary
    assert summary.entities == summary.rows
    assert "too little" in summary.notes[-1]


def test_a_saved_model_repeats_the_run_and_fits_other_rows(customers, result, tmp_path):
    result.model.save(path := tmp_path / "model.json")
    assert onefold.dedupe(customers, model=path).records.equals(result.records)
    assert customers["last_name"][0] not in path.read_text()
    later = onefold.generate(500, seed=8).drop("phone").with_columns(note=pl.col("city"))
    applied = onefold.dedupe(later, model=path, source="later")
    assert applied.summary.ignored["note"] == "not in the model"
    assert f1(applied) > 0.96


def test_a_saved_spec_repeats_the_run(customers, result, tmp_path):
    result.spec.save(path := tmp_path / "spec.toml")
    assert onefold.dedupe(customers, spec=path).records.equals(result.records)


@pytest.mark.parametrize(
    ("convert", "kind"), [(pl.DataFrame.to_pandas, pd.DataFrame), (pl.DataFrame.to_arrow, pa.Table)]
)
def test_results_come_back_in_the_callers_kind(customers, convert, kind):
    result = onefold.dedupe(convert(customers.head(50)))
    assert isinstance(result.records, kind)
    assert isinstance(result.pairs, kind)


def test_an_earlier_result_is_neither_evidence_nor_overwritten(result):
    again = onefold.dedupe(result.records)
    assert again.records["entity_id_2"].equals(result.records["entity_id"])
    assert 'ours is "entity_id_2"' in "".join(again.summary.notes)


@pytest.mark.parametrize("rows", [0, 1, 100])
@pytest.mark.parametrize("verb", [onefold.dedupe, onefold.link])
def test_nothing_to_compare_leaves_every_row_alone(verb, rows):
    table = pl.DataFrame(
        {"id": range(rows), "blank": [None] * rows}, schema={"id": pl.Int64, "blank": pl.String}
    )
    result = verb(table, table)
    assert result.records["entity_id"].to_list() == list(range(1, 2 * rows + 1))
    assert result.pairs.is_empty()
    assert result.summary.estimated_precision is None
