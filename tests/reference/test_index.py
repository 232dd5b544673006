import datetime as dt
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import polars as pl
import pytest

from onefold import Index, OnefoldError, TableError, lookup


@pytest.fixture
def saved(crowd, tmp_path):
    Index.build(crowd[0]).save(tmp_path / "firms.index")
    return tmp_path / "firms.index"


def test_a_saved_index_answers_like_the_table(crowd, saved):
    reference, dirty = crowd
    assert lookup(saved, dirty, top=3, min_confidence=0).equals(
        lookup(reference, dirty, top=3, min_confidence=0)
    )
    assert lookup(saved, dirty, exact="city").equals(lookup(reference, dirty, exact="city"))


def test_values_and_types_survive(tmp_path):
    frame = pl.DataFrame(
        {
            "name": ['=Elm "Works"\n', "Oak Mill"],
            "note": ["", None],
            "count": [2**62, None],
            "share": [0.1, float("inf")],
            "open": [True, None],
            "price": [Decimal("1.50"), None],
            "day": [dt.date(1, 1, 1), None],
            "hour": [dt.time(1, 2), None],
            "seen": [dt.datetime(2020, 1, 1, 5, tzinfo=dt.UTC), None],
        }
    )
    Index.build(frame, on="name").save(tmp_path / "index")
    found = Index.open(tmp_path / "index").lookup(frame["name"].to_frame())
    assert found[:, 1:-2].rename(lambda name: name.removeprefix("match_")).equals(frame)


def test_dicts(boeing):
    index = Index.build(boeing)
    found = index.lookup([{"name": "Companion", "zip": 98024}, {}, {"name": "Airbus"}])
    assert [[match.row for match in matches] for matches in found] == [[boeing.row(2, named=True)], [], []]
    assert index.lookup({"firm": "Companions"}, on={"firm": "name"})[0].similarity == 1
    with pytest.raises(OnefoldError, match='Did you mean "name"'):
        index.lookup({"nmae": "Companions", "zip": "98024"})


def test_changes_give_what_a_fresh_build_would(crowd, saved):
    reference, dirty = crowd
    index, new = Index.open(saved), {"id": "r1", "name": "Elm Works", "city": "York"}
    index.remove(["r0", "r2"])
    index.add(new)
    index.save(saved)
    assert lookup(saved, dirty).equals(lookup(pl.concat([reference[3:], pl.DataFrame(new)]), dirty))
    assert Index.open(saved).lookup({"name": "Elm Wroks"})[0].row == new


def test_a_refused_change_changes_nothing(boeing):
    index = Index.build(boeing)
    with pytest.raises(OnefoldError, match="no row with number 9"):
        index.remove([1, 9])
    with pytest.raises(OnefoldError, match='Did you mean "name"'):
        index.add({"nmae": "Airbus"})
    with pytest.raises(OnefoldError, match="empty"):
        index.remove([1, 2, 3])
    assert len(index) == 3


def test_readers_are_not_disturbed_by_a_writer(crowd, saved):
    index, dirty = Index.open(saved), crowd[1].head(40)

    def work(turn):
        if turn % 8 == 0:
            index.add({"id": f"new{turn}", "name": "Elm Works"})
            index.save(saved)
        return (index if turn % 2 else Index.open(saved)).lookup(dirty)["match_id"].to_list()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(32))) == [crowd[0]["id"][:40].to_list()] * 32
    assert len(index) == 2004


def test_a_killed_save_leaves_the_old_index(saved):
    before = saved.read_bytes()
    script = (
        "import os, sys, onefold; index = onefold.Index.open(sys.argv[1]); index.remove('r0');"
        "os.fsync = lambda _: os._exit(9); index.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, saved], check=False).returncode == 9
    assert saved.read_bytes() == before


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-100], "damaged"),
        (lambda content: content[:20], "damaged"),
        (lambda content: b"", "not an index"),
        (lambda content: flipped(content, 17), "version 257"),
        (lambda content: flipped(content, 60), "damaged"),
        (lambda content: flipped(content, 10_000), "damaged"),
    ],
)
def test_damage_is_reported(saved, spoil, message):
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(TableError, match=f"{message}.*onefold index"):
        Index.open(saved)


def test_a_copy_opens_and_verify_finds_silent_damage(saved):
    stamp, content = saved.stat().st_mtime, saved.read_bytes()
    saved.write_bytes(content)
    assert len(Index.open(saved)) == 2000
    saved.write_bytes(flipped(content, 10_000))
    os.utime(saved, (stamp, stamp))
    with pytest.raises(TableError, match="damaged"):
        Index.open(saved, verify=True)
