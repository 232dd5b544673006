import polars as pl
import pytest

import onefold
from onefold import OnefoldError, Store


def ids(store):
    return dict(store.export().select("key", "entity_id").iter_rows())


def f1(found, customers):
    truth = customers.select("customer_id", entity="true_entity")
    return onefold.evaluate(found.select("customer_id", "entity_id"), truth=truth, id="customer_id").f1


def test_the_first_load_is_a_dedupe(loaded, people):
    expected = onefold.dedupe(people.head(2400)).records
    assert loaded.export().drop("source", "key").equals(expected)


def test_batches_score_as_one_run_does(loaded, people, customers):
    for batch in people.tail(600).iter_slices(200):
        assert loaded.add(batch, source="crm").added == 200
    assert f1(loaded.export(), customers) > f1(onefold.dedupe(people).records, customers) - 0.005


def test_adding_again_changes_nothing(loaded, people):
    before = loaded.export()
    change = loaded.add(people.head(300).select(people.columns[::-1]), source="crm")
    assert (change.number, change.added, change.updated, change.unchanged) == (1, 0, 0, 300)
    assert loaded.export().equals(before)


def test_a_changed_row_is_updated_and_its_past_kept(loaded, halves):
    loaded.add([halves[0]], source="crm")
    entity = ids(loaded)["x1"]
    change = loaded.add([halves[0] | {"phone": "617 555 0999"}], source="crm")
    assert (change.added, change.updated, ids(loaded)["x1"]) == (0, 1, entity)
    assert loaded.entity(entity).members[0].values["phone"] == "617 555 0999"
    added, updated = loaded.history(row="crm:x1").to_dicts()
    assert (added["event"], updated["reason"]) == ("added", "crm:x1 changed in phone")
    assert "617 555 0142" in updated["earlier_values"]


def test_an_id_is_never_guessed(empty):
    empty.add([{"id": 1, "name": "Ann Lee"}, {"id": 2, "name": "Bo Park"}])
    change = empty.add(
        [{"id": 1, "name": "Cy Dahl"}, {"id": 2, "name": "Bo Park"}, {"id": 2, "name": "Bo Park"}]
    )
    assert (change.added, change.updated, change.unchanged, len(empty)) == (2, 0, 1, 4)


@pytest.mark.parametrize(
    ("rows", "options", "fix"),
    [
        ([{"customer_id": "a", "city": "Ely"}, {"customer_id": "a", "city": "York"}], {}, "distinct values"),
        ([{"customer_id": None, "city": "Ely"}], {}, "Fill it in"),
        ([{"customerid": "a"}], {}, 'Did you mean "customerid"'),
        ([{"email": "a@example.org"}], {"id": "email"}, "Leave out --id"),
        ([{"customer_id": "a"}], {"treshold": 0.9}, 'Did you mean "threshold"'),
        ([{"customer_id": "a"}], {"rules": 'match "m" when same(emial)'}, 'Did you mean "email"'),
        ([{"sku": "A-1", "price": "$3.50"}], {"source": "parts"}, "Rename its columns"),
        ([], {}, "Give a dict"),
    ],
)
def test_bad_input_names_the_fix_and_changes_nothing(loaded, rows, options, fix):
    before = loaded.export()
    with pytest.raises(OnefoldError, match=fix):
        loaded.add(rows, **{"source": "crm", **options})
    assert loaded.export().equals(before)


def test_a_merge_and_then_a_split_follow_the_rules(loaded, halves):
    loaded.add(halves[:2], source="crm")
    older, younger = ids(loaded)["x1"], ids(loaded)["x2"]
    assert older < younger and loaded.add([halves[2]], source="crm").merges == 1
    assert {ids(loaded)[key] for key in ("x1", "x2", "x3")} == {older} == {loaded.resolve(younger)}
    assert (
        f"entity {younger} was merged into {older} because of crm:x3"
        in loaded.history(entity=younger)["reason"]
    )
    assert loaded.entity(younger).golden["email"] == halves[1]["email"]
    assert loaded.remove("x3").splits == 1
    assert (ids(loaded)["x1"], ids(loaded)["x2"]) == (older, younger + 1)


def test_a_small_batch_reads_dates_as_the_first_load_did(empty, people):
    day = pl.col("birth_date").str.to_date("%Y-%m-%d", strict=False).dt.strftime("%m/%d/%Y")
    empty.add(
        people.head(1500).with_columns(day),
        source="first",
        rules='match "d" when same(birth_date) and same(email)',
    )
    rows = [
        {"first_name": "Ulla", "birth_date": "1990-03-04", "email": "u@example.org"},
        {"first_name": "Zed", "birth_date": "03/04/1990", "email": "u@example.org"},
        {"first_name": "Odd", "birth_date": "25/12/1950", "email": None},
    ]
    empty.add(rows, source="later")
    assert empty.export().tail(3)["entity_size"].to_list() == [2, 2, 1]


def test_a_placeholder_stays_one_in_a_small_batch(empty, people):
    filler = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("212 555 0100")).otherwise("phone")
    empty.add(people.head(1500).with_columns(phone=filler), rules='match "p" when same(phone)')
    rows = [
        {"first_name": name, "phone": phone}
        for phone in ("212 555 0100", "313 555 0177")
        for name in ("Ulla", "Zed")
    ]
    empty.add(rows)
    assert empty.export().tail(4)["entity_size"].to_list() == [1, 1, 2, 2]


def test_another_source_may_name_its_columns_otherwise(loaded, people):
    some = people.head(40).drop_nulls(["birth_date", "street"])
    theirs = some.select(
        name=pl.concat_str("first_name", "last_name", separator=" "), dob="birth_date", address1="street"
    )
    loaded.add(theirs, source="shop")
    known = ids(loaded)
    found = loaded.export().filter(source="shop")["entity_id"]
    assert (found == pl.Series([known[key] for key in some["customer_id"]])).mean() > 0.9


def test_rules_bind_later_rows_and_new_rules_all_rows(loaded, halves):
    loaded.add(halves, source="crm")
    change = loaded.refit(
        rules='never "names" when a.last_name != b.last_name\nmatch "mail" when same(email)'
    )
    assert change.splits and ids(loaded)["x1"] == ids(loaded)["x3"] != ids(loaded)["x2"]
    loaded.add(
        [{"customer_id": "x4", "first_name": "Zed", "last_name": "Vandersloot", "email": halves[1]["email"]}],
        source="crm",
    )
    assert ids(loaded)["x4"] == ids(loaded)["x2"]


@pytest.mark.parametrize(
    "one",
    [
        {"method": "hash", "key": ["prefix(last_name, 3)", "zip"]},
        {"method": "sorted", "key": ["last_name", "first_name"], "window": 4},
        {"method": "dynamic", "key": ["last_name"], "window": 2, "widest": 9, "distance": 0.2},
        {"method": "clusters", "key": ["last_name"], "distance": 1},
    ],
)
def test_stated_passes_have_stored_keys(empty, people, one):
    spec = {"passes": [one], "decision": {"method": "rules"}}
    empty.add(
        people.head(1200),
        spec=spec,
        rules='match "m" when same(last_name) and same(zip) and same(first_name)',
    )
    again = people.head(50).drop_nulls(["last_name", "zip", "first_name"])
    assert empty.add(again, source="again").new_entities == 0


def test_things_are_found_by_their_words(empty, people):
    names = (
        people.select(title=pl.concat_str("last_name", "street", "city", separator=" "))
        .drop_nulls()
        .unique(maintain_order=True)
    )
    spec = {"subject": "things", "columns": {"title": "title"}}
    empty.add(names.head(1500), spec=spec)
    turned = names.head(30).select(pl.col("title").str.split(" ").list.reverse().list.join(" "))
    whole = onefold.dedupe(pl.concat([names.head(1500), turned]), spec=spec).records["entity_id"]
    found = (empty.match(turned)["entity_id"] == empty.export()["entity_id"].head(30)).sum()
    assert found >= (whole.head(30) == whole.tail(30)).sum() - 1 > 15


def test_labels_bind_every_later_change(loaded, halves, people):
    loaded.add(halves, source="crm")
    stranger = people["customer_id"][0]
    labels = pl.DataFrame(
        {"a": ["x1", "x2", "x2"], "b": ["x3", stranger, "nobody"], "label": ["no", "yes", "yes"]}
    )
    assert "Labels on rows that the store lacks: 1" in str(loaded.add(labels=labels))
    for change in (lambda: loaded.add([halves[2] | {"customer_id": "x4"}], source="crm"), loaded.refit):
        change()
        now = ids(loaded)
        assert now["x1"] != now["x3"] and now["x2"] == now[stranger]
    with pytest.raises(OnefoldError, match="contradict"):
        loaded.add(labels=pl.DataFrame({"a": ["x1", "x3"], "b": ["x2", stranger]}))
    loaded.add(labels=pl.DataFrame({"a": ["x2"], "b": [stranger], "label": ["unsure"]}))
    assert ids(loaded)["x2"] != ids(loaded)[stranger]


def test_a_refit_keeps_the_ids_and_drift_suggests_one(loaded, people):
    assert "refit" not in str(loaded.add(people.slice(2400, 300), source="crm"))
    change = loaded.add(
        people.tail(300).with_columns(city=pl.lit("Nowhere ") + pl.col("customer_id")), source="crm"
    )
    assert "in city" in str(change) and "store refit" in str(change)
    before, change = ids(loaded), loaded.refit()
    moved = {key for key, entity in ids(loaded).items() if before[key] != entity}
    assert len(moved) < 30 and moved == set(
        loaded.history(since=change.number - 1).filter(event="moved")["key"]
    )


def test_match_answers_without_storing(loaded, people, halves):
    row, before = people.row(0, named=True), loaded.export()
    known, unknown = loaded.match([row | {"first_name": row["first_name"] + "e", "note": 1}, halves[0]])
    assert known.entity_id == 1 and known.match_probability > 0.9
    assert unknown.entity_id is unknown.match_probability is None
    assert (
        loaded.match(people.head(3).to_pandas())["entity_id"].tolist()
        == before["entity_id"].head(3).to_list()
    )
    assert loaded.export().equals(before)


def test_any_text_and_any_header_comes_back_untouched(empty):
    rows = pl.DataFrame(
        {"key": ['a"],null]', "=1+1\n", "\x00é😀"], "^.*$": ["", None, "null"], "row": ["\\", "'", None]}
    )
    for part in rows.iter_slices(1):
        empty.add(part)
    found = empty.export()
    assert [found[name].to_list() for name in ("key", "row")] == [
        rows["key"].to_list(),
        rows["row"].to_list(),
    ]
    assert found.to_series(1).to_list() == ["", None, "null"] and "key_2" in found.columns


def test_a_store_can_be_emptied_and_filled_again(empty, halves):
    empty.add(pl.DataFrame(schema={"first_name": pl.String}), source="none")
    empty.add(halves, id="customer_id")
    highest = max(ids(empty).values())
    assert empty.remove(rows=[{"customer_id": row["customer_id"]} for row in halves]).entities == 0
    assert empty.export(golden=True).is_empty() and empty.match(halves[0]).entity_id is None
    empty.refit()
    empty.add(halves)
    assert min(ids(empty).values()) > highest


def test_a_saved_model_is_used_in_place_of_learning(tmp_path, people):
    result = onefold.dedupe(people.head(1500))
    with Store(tmp_path / "s.db") as store:
        store.add(people.tail(40), model=result.model)
        expected = onefold.dedupe(people.tail(40), model=result.model).records
        assert store.export()["match_probability"].equals(expected["match_probability"])
