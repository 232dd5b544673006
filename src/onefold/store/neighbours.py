"""Find, through stored keys, the few stored rows that a new row may match."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from onefold.arrays import Array, lookup, sorted_distinct, unpack_pairs
from onefold.candidates import least_bits
from onefold.candidates.sketches import RARE, sketch, value_sketches
from onefold.kernel import in_parallel, slices
from onefold.resolve.matcher import Matcher
from onefold.spec import Pass, to_data
from onefold.store.database import AMONG, Connection, listed
from onefold.store.keys import ORDER, KeyMaker, Keys
from onefold.store.shelf import ENTRY, Shelf, entries_of
from onefold.store.state import Sieve, State

SHEET = 256
"""So many rows' sketches are stored together."""
MOST_TIED, MOST_TIED_STATED, MOST_HOLDERS = 48, 2000, 100
"""Of stored rows with the very same key, so many are met: in a window, a stated pass, or by a word."""
MOST_NEIGHBOURS = 24
"""Windows give a row at most so many, the most promising first."""
PAIR = {"asked": pl.Int64, "row": pl.Int64, "promise": pl.Float32}


class Neighbours:
    def __init__(self, connection: Connection, state: State) -> None:
        self.connection, self.state = connection, state
        self.shelf = Shelf(connection, "keys")

    def learn(self, matcher: Matcher, rows: Array) -> None:
        """Start anew from all the store's records, whose numbers are `rows`."""
        state, records = self.state, matcher.records
        passes = [one.recipe for one in matcher.plan]
        state.passes, state.sieve = [to_data(one) for one in passes], None
        self.shelf.clear()
        self.connection.execute("DELETE FROM sketches")
        if any(one.method == "window" for one in passes):
            sketches = sketch(records, matcher.parents, 0)
            names = [records.fields[f].name for f in sketches.fields]
            state.sieve = Sieve(names, sketches.reaches.tolist(), least_bits(records))
            evidence = sketches.evidence.astype("<f4").tobytes()
            self.connection.execute("REPLACE INTO state VALUES ('evidence', ?)", [evidence])
        self.add(KeyMaker(records, matcher.terms), rows)

    def add(self, maker: KeyMaker, rows: Array) -> None:
        """The keys of an updated row's earlier values stay until a refit; they only cost a comparison."""
        passes = [pair for pair in enumerate(self.state.keyed) if pair[1].method != "all"]
        if self.state.sieve:
            self._write_sketches(rows, self._sketches(maker))
        made = in_parallel(lambda pair: maker.of(*pair), passes)
        self.shelf.add(
            np.concatenate([np.empty(0, ENTRY), *(entries_of(k.keys, rows[k.rows]) for k in made)])
        )

    def erase(self, rows: Array) -> None:
        self.shelf.keep(lambda entries: ~np.isin(entries["number"], rows))
        if self.state.sieve:
            self._write_sketches(rows, np.zeros((len(rows), len(self.state.sieve.fields)), np.uint32))

    def of(self, maker: KeyMaker) -> pl.DataFrame:
        """Pairs of the position of a row `asked` about, and a stored `row`."""
        found, windows = [pl.DataFrame(schema=PAIR)], []
        for number, one in enumerate(self.state.keyed):
            if one.method == "window":
                windows.append((one, maker.of(number, one)))
            elif one.method == "tokens":
                found.append(self._by_words(maker.of(number, one), one.window))
            elif one.method != "all":
                found += self._in_blocks([(one, maker.of(number, one))], MOST_TIED_STATED)
        if windows:
            own = self._sketches(maker)
            sifted = [self._sifted(pairs, own) for pairs in self._in_blocks(windows, MOST_TIED)]
            found.append(_best(pl.concat([found[0], *sifted]).unique(["asked", "row"]), MOST_NEIGHBOURS))
        return pl.concat(found).select("asked", "row").unique()

    def _in_blocks(self, passes: list[tuple[Pass, Keys]], most: int) -> Iterator[pl.DataFrame]:
        keys = np.concatenate([made.keys for _, made in passes])
        rows = np.concatenate([made.rows for _, made in passes])
        reaches = [0 if one.method == "hash" else one.widest or one.window for one, _ in passes]
        reach = np.repeat(reaches, [len(made.keys) for _, made in passes])
        for part in slices(len(keys)):
            found = self.shelf.around(keys[part], reach[part], most)
            same = found.entries["key"] >> ORDER == keys[part][found.asked] >> ORDER
            pairs = {
                "asked": rows[part][found.asked[same]],
                "row": found.entries["number"][same],
                "promise": 0,
            }
            yield pl.DataFrame(pairs).cast(pl.Schema(PAIR))

    def _by_words(self, made: Keys, count: int) -> pl.DataFrame:
        """For each row, the `count` that share most of its rare words."""
        words, codes = np.unique(made.keys, return_inverse=True)
        found = self.shelf.around(words, 0, MOST_HOLDERS)
        sizes = np.bincount(found.asked)[found.asked]
        rarity = np.log((self.state.rows + 20) / sizes)
        holders = pl.DataFrame({"word": found.asked, "row": found.entries["number"], "promise": rarity})
        shared = pl.DataFrame({"asked": made.rows, "word": codes}).join(
            holders.filter(sizes < MOST_HOLDERS), on="word"
        )
        promise = pl.col("promise").sum().round(3)
        return _best(shared.group_by("asked", "row").agg(promise).cast(pl.Schema(PAIR)), count)

    def _sifted(self, pairs: pl.DataFrame, own: Array) -> pl.DataFrame:
        """The test of `candidates.window`, on stored sketches."""
        sieve = self.state.sieve
        assert sieve
        (table,) = self.connection.execute("SELECT value FROM state WHERE name = 'evidence'").fetchone()
        evidence = np.frombuffer(table, "<f4").reshape(3, -1)
        rows, asked = unpack_pairs(sorted_distinct(pairs["row"].to_numpy() << 32 | pairs["asked"].to_numpy()))
        a, b = own.take(asked, axis=0), np.empty((len(rows), len(sieve.fields)), np.uint32)
        # A few sheets at a time stay in the cache.
        for part in slices(len(rows), 1024):
            _, sheets, places = self._read_sketches(rows[part])
            b[part] = sheets.take(places, axis=0)
        both = (a != 0) & (b != 0)
        is_near = np.bitwise_count((a ^ b) >> 8) <= np.array(sieve.reaches, np.uint8)
        bits = 1 << np.arange(len(sieve.fields), dtype=np.int16)
        near, equal, far = ((both & mask) @ bits for mask in (is_near, a == b, ~is_near))
        promise = evidence[0, near] + evidence[1, equal] + evidence[2, far]
        kept = (promise >= sieve.least_bits) | (equal == near | far)
        return pl.DataFrame({"asked": asked[kept], "row": rows[kept], "promise": promise[kept]}, PAIR)

    def _sketches(self, maker: KeyMaker) -> Array:
        """For each row. The low byte, which in a run comes from the value's code, is from its hash."""
        assert self.state.sieve
        records, lanes = maker.records, []
        for f in map(records.position, self.state.sieve.fields):
            field = records.fields[f]
            low = (maker.prints(field.vocabulary).hashes >> np.uint64(56)).astype(np.uint32) | RARE
            lanes.append(lookup(value_sketches(field, 0) >> 8 << 8 | low, records.codes[:, f], 0))
        return np.column_stack(lanes).take(records.of_row, axis=0)

    def _read_sketches(self, rows: Array) -> tuple[Array, Array, Array]:
        """The numbers of the sheets that hold `rows`, their sketches, and each row's place among those."""
        assert self.state.sieve
        numbers, width = sorted_distinct(rows // SHEET), len(self.state.sieve.fields)
        stored = dict(self.connection.execute(f"SELECT * FROM sketches WHERE id {AMONG}", [listed(numbers)]))
        blank = bytes(SHEET * width * 4)
        sheets = np.frombuffer(bytearray().join(stored.get(n, blank) for n in numbers.tolist()), "<u4")
        return (
            numbers,
            sheets.reshape(-1, width),
            np.searchsorted(numbers, rows // SHEET) * SHEET + rows % SHEET,
        )

    def _write_sketches(self, rows: Array, sketches: Array) -> None:
        numbers, sheets, places = self._read_sketches(rows)
        sheets[places] = sketches
        blobs = (sheets[start : start + SHEET].tobytes() for start in range(0, len(sheets), SHEET))
        self.connection.executemany(
            "REPLACE INTO sketches VALUES (?, ?)", zip(numbers.tolist(), blobs, strict=True)
        )


def _best(pairs: pl.DataFrame, count: int) -> pl.DataFrame:
    ranked = pairs.sort("promise", "row", descending=True)
    return ranked.filter(pl.int_range(pl.len()).over("asked") < count)
