import sqlite3
from collections import Counter

import numpy as np
import polars as pl
import pytest

from onefold.measures import Vocabulary
from onefold.store.database import SCHEMA
from onefold.store.fingerprints import Fingerprints, blended, salt
from onefold.store.shelf import CHUNK, Shelf, entries_of


@pytest.fixture
def connection():
    connection = sqlite3.connect(":memory:")
    for statement in SCHEMA:
        connection.execute(statement)
    yield connection
    connection.close()


@pytest.mark.parametrize("size", [1, CHUNK - 1, CHUNK, CHUNK + 1, 7 * CHUNK])
def test_a_window_crosses_chunks_as_it_would_a_plain_list(connection, size):
    keys = np.sort(np.random.default_rng(size).integers(2, 90, size)).astype(np.uint64)
    shelf, asked = Shelf(connection, "keys"), np.arange(1, 93, dtype=np.uint64)
    shelf.add(entries_of(keys, np.arange(size)))
    found = shelf.around(asked, 3, 10)
    for place, key in enumerate(asked):
        start, stop = (int(np.searchsorted(keys, key, side)) for side in ("left", "right"))
        expected = range(max(max(start, stop - 10) - 3, 0), min(stop + 3, size))
        assert found.entries["number"][found.asked == place].tolist() == list(expected)


def test_counts_add_up_over_runs_which_stay_few(connection):
    shelf, truth, dice = Shelf(connection, "counts", summed=True), Counter(), np.random.default_rng(0)
    for size in [3000, *[40] * 60]:
        keys = dice.integers(1, 9000, size).astype(np.uint64)
        shelf.add(entries_of(keys, np.ones(size)))
        truth.update(keys.tolist())
    assert shelf.totals(np.arange(9001, dtype=np.uint64)).tolist() == [truth[key] for key in range(9001)]
    assert connection.execute("SELECT count(*) FROM runs").fetchone()[0] <= 4


def test_stored_hashes_are_fixed_by_the_format():
    hashes = Fingerprints(Vocabulary(pl.Series(["ann"]), np.ones(1))).hashes
    assert blended(hashes, salt("given_name")).tolist() == [6366573418499860961]
