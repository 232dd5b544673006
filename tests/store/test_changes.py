import shutil
from collections import Counter
from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold import Store, StoreError

NAME = {"first_name": "Ottilie", "last_name": "Quarrington"}
DETAILS = (
    {"birth_date": "1961-09-03"},
    {"phone": "617 555 0142"},
    {"email": "zq7781@example.org", "last_name": "Vandersloot"},
    {"street": "18 Larkspur Wynd", "zip": "02134", "last_name": "Vandersloot"},
    {"birth_date": "1988-01-30", "suffix": "Jr"},
)
KEYS = st.sampled_from([f"x{n}" for n in range(6)])
ADDS = st.dictionaries(KEYS, st.lists(st.sampled_from(DETAILS), min_size=1, max_size=3), min_size=1)


def ids(store):
    return dict(store.export().select("key", "entity_id").iter_rows())


@pytest.mark.parametrize("large", [False, True])
@settings(deadline=None, max_examples=8, derandomize=True)
@given(steps=st.lists(ADDS | st.sets(KEYS, min_size=1, max_size=2), min_size=5, max_size=7))
def test_any_order_of_adds_and_removes_keeps_the_promises(loaded_file, tmp_path_factory, large, steps):
    path = tmp_path_factory.mktemp("order") / "s.db"
    with Store(shutil.copy(loaded_file, path) if large else path) as store:
        store.add([{"customer_id": "first", "first_name": "Bo"}], id="customer_id", source="crm")
        before = ids(store)
        given_out, aliases, last = set(before.values()), {}, store.changes()["change"][-1]
        for step in steps:
            if isinstance(step, set):
                change = store.remove(*step & before.keys())
            else:
                rows = [
                    {"customer_id": key, **NAME, **dict(i for d in own for i in d.items())}
                    for key, own in step.items()
                ]
                change = store.add(rows, source="crm")
            after, events = ids(store), store.history(since=last, rows=False)
            merges, splits = (
                events.filter(event=kind).select("entity_id", "other_entity_id").rows()
                for kind in ("merged", "split")
            )
            assert (change.rows, change.entities) == (len(after), len(set(after.values())))
            for old in {before[key] for key in after.keys() & before.keys() if after[key] != before[key]}:
                parts = Counter(new for key, new in after.items() if before.get(key) == old)
                heir = dict(merges).get(old, old)
                assert heir <= old and parts[heir] == max(parts.values())
                assert {(old, part) for part in parts if part != heir} <= set(splits)
            assert not (set(after.values()) - set(before.values())) & given_out
            aliases = {old: dict(merges).get(new, new) for old, new in aliases.items()} | dict(merges)
            for old, new in aliases.items():
                assert store.resolve(old) == (new if new in after.values() else None)
            delta = store.export(since=last).filter(pl.col("change") != "removed")
            replayed = before | dict(delta.select("key", "entity_id").iter_rows())
            assert {key: replayed[key] for key in after} == after
            before, last, given_out = after, change.number, given_out | set(after.values())


def test_since_gives_just_the_changes(loaded, halves, people):
    mark = loaded.add(halves[:2], source="crm").number
    older, younger = ids(loaded)["x1"], ids(loaded)["x2"]
    assert loaded.export(since=mark).is_empty() and loaded.export(since=mark, golden=True).is_empty()
    merged = loaded.add([halves[2]], source="crm").number
    columns = "key", "change", "previous_entity_id", "entity_id"
    assert loaded.export(since=mark).select(columns).rows() == [
        ("x2", "moved", younger, older),
        ("x3", "added", None, older),
    ]
    golden = loaded.export(since=mark, golden=True).select("entity_id", "change", "merged_into")
    assert golden.rows() == [(older, "changed", None), (younger, "merged", older)]
    loaded.remove("x1")
    assert loaded.export(since=merged).select(columns).rows() == [
        ("x2", "remains", older, older),
        ("x3", "remains", older, older),
        (None, "removed", older, None),
    ]
    assert loaded.changes().select("action", "added", "removed", "merged").rows()[2:] == [
        ("add", 1, 0, 1),
        ("remove", 0, 1, 0),
    ]


def test_since_takes_a_time(loaded):
    assert loaded.export(since="2001-01-01").height == 2400
    assert loaded.history(since=date.today() + timedelta(days=2)).is_empty()
    for wrong, fix in (("soon", "such as"), (7, "the last is 1")):
        with pytest.raises(StoreError, match=fix):
            loaded.export(since=wrong)


def test_remove_leaves_no_byte_of_the_row(loaded, halves, people):
    secret = halves[2] | {"customer_id": "secret-key"}
    loaded.add([secret], source="crm")
    loaded.add(people.tail(300), source="crm")
    loaded.add([secret | {"email": "moved@example.org"}], source="crm")
    loaded.remove("secret-key")
    content = b"".join(path.read_bytes() for path in loaded.path.parent.iterdir()).lower()
    assert people["customer_id"][0].lower().encode() in content
    for value in ("secret-key", "ottilie", "quarrington", "larkspur", "zq7781", "moved@", "555 0142"):
        assert value.encode() not in content
    assert loaded.match(secret).entity_id is None


def test_remove_also_takes_off_the_keys_and_counts(loaded, halves):
    def shelves():
        with loaded._database.reading() as connection:
            return connection.execute("SELECT shelf, sum(size) FROM runs GROUP BY shelf").fetchall()

    before = shelves()
    loaded.add([halves[0]], source="crm")
    loaded.add([halves[1] | {"customer_id": "x1"}], source="crm")
    loaded.remove("x1")
    assert shelves() == before


def test_remove_refuses_a_row_that_is_unknown_or_ambiguous(loaded, people):
    key = people["customer_id"][0]
    assert "--source crm" in str(loaded.add(people.head(1), id="customer_id", source="web"))
    for names, fix in (([f"web:{key}", "nobody"], "no row nobody"), ([key], f"crm:{key}")):
        with pytest.raises(StoreError, match=fix):
            loaded.remove(*names)
    assert loaded.remove(key, source="web").rows == 2400
