"""A sorted list of (key, number) entries in the file, which costs the same to add to however long it is.

An index of SQLite's own would rewrite a page for each new entry. Here each batch becomes a sorted *run*,
cut into chunks, and runs of like size are merged now and then: a log-structured merge tree.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onefold.arrays import Array, order_of, sorted_distinct
from onefold.store.database import AMONG, Connection, listed

ENTRY = np.dtype([("key", "<u8"), ("number", "<i4")])
CHUNK = 80
"""Entries in a chunk; four chunks fill a page."""
GROWTH = 4
"""Each run is at least so many times as long as the next."""


def entries_of(keys: Array, numbers: Array) -> Array:
    entries = np.empty(len(keys), ENTRY)
    entries["key"], entries["number"] = keys, numbers
    return entries


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every place from each start up to its stop, after the position of its range.

    >>> [part.tolist() for part in spread(np.array([5, 0, 2]), np.array([7, 0, 3]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    sizes = stops - starts
    ranges = np.repeat(np.arange(len(sizes)), sizes)
    return ranges, np.arange(len(ranges)) + (starts - np.cumsum(sizes) + sizes)[ranges]


@dataclass(frozen=True)
class Found:
    asked: Array
    """For each entry found, the position of the key that it was found for."""
    entries: Array


class _Run:
    """Reads a chunk when it is first needed. `fences` has each chunk's first key."""

    def __init__(self, connection: Connection, first_chunk: int, size: int, fences: bytes) -> None:
        self.connection, self.first_chunk, self.size = connection, first_chunk, size
        self.fences = np.frombuffer(fences, "<u8")
        self._slots = np.full(len(self.fences), -1)
        self._bytes = bytearray()

    def at(self, places: Array) -> Array:
        held = self._load(places // CHUNK) + places % CHUNK
        entries: Array = self._held.take(held)
        return entries

    def _load(self, chunks: Array) -> Array:
        """Where each chunk starts among the entries held."""
        if len(missing := sorted_distinct(chunks[self._slots[chunks] < 0])):
            self._slots[missing] = len(self._held) // CHUNK + np.arange(len(missing))
            query = f"SELECT entries FROM chunks WHERE id {AMONG} ORDER BY id"
            for (blob,) in self.connection.execute(query, [listed(missing + self.first_chunk)]):
                self._bytes += blob
        starts: Array = self._slots[chunks] * CHUNK
        return starts

    @property
    def _held(self) -> Array:
        """A passing view, since bytes that are looked at cannot grow."""
        return np.frombuffer(self._bytes, ENTRY)

    def place_after(self, keys: Array) -> Array:
        """The place of the first entry above each key."""
        chunks = np.maximum(np.searchsorted(self.fences, keys, "right") - 1, 0)
        low = starts = self._load(chunks)
        last, held = starts + np.minimum(CHUNK, self.size - chunks * CHUNK) - 1, self._held["key"]
        for bit in reversed(range(CHUNK.bit_length())):
            tried = low + (1 << bit) - 1
            low = np.where((tried <= last) & (held[np.minimum(tried, last)] <= keys), tried + 1, low)
        places: Array = chunks * CHUNK + low - starts
        return places


class Shelf:
    """With `summed`, entries of one key are added up when runs merge."""

    def __init__(self, connection: Connection, name: str, *, summed: bool = False) -> None:
        self.connection, self.name, self.summed = connection, name, summed
        self._opened: list[_Run] | None = None

    def _runs(self) -> list[_Run]:
        if self._opened is None:
            query = "SELECT first_chunk, size, fences FROM runs WHERE shelf = ?"
            self._opened = [
                _Run(self.connection, *run) for run in self.connection.execute(query, [self.name])
            ]
        return self._opened

    def around(self, keys: Array, reach: Array | int, most: int) -> Found:
        """In each run, the last `most` entries equal to each key, and `reach` more on either side."""
        asked, entries = [np.empty(0, np.int64)], [np.empty(0, ENTRY)]
        for run in self._runs():
            stops = run.place_after(keys)
            starts = np.maximum(run.place_after(keys - np.uint64(1)), stops - most)
            ranges, places = spread(np.maximum(starts - reach, 0), np.minimum(stops + reach, run.size))
            asked.append(ranges)
            entries.append(run.at(places))
        return Found(np.concatenate(asked), np.concatenate(entries))

    def totals(self, keys: Array) -> Array:
        """The sum of each key's numbers, on a `summed` shelf."""
        totals = np.zeros(len(keys), np.int64)
        for run in self._runs():
            found = run.at(np.maximum(run.place_after(keys) - 1, 0))
            totals += found["number"] * (found["key"] == keys)
        return np.maximum(totals, 0)

    def add(self, entries: Array) -> None:
        parts, size = [entries], len(entries)
        for number, length in self._sizes()[::-1]:
            if length >= GROWTH * size:
                break
            parts.insert(0, self._taken(number))
            size += length
        self._write(self._sorted(np.concatenate(parts)))

    def keep(self, wanted: Callable[[Array], Array]) -> None:
        """Merge all runs into one, of only the entries that `wanted` picks."""
        parts = [np.empty(0, ENTRY), *(self._taken(number) for number, _ in self._sizes())]
        entries = self._sorted(np.concatenate(parts))
        self._write(entries[wanted(entries)])

    def clear(self) -> None:
        for number, _ in self._sizes():
            self._drop(number)

    def _sizes(self) -> list[tuple[int, int]]:
        query = "SELECT id, size FROM runs WHERE shelf = ? ORDER BY id"
        return self.connection.execute(query, [self.name]).fetchall()

    def _span(self, number: int) -> tuple[int, int, int]:
        query = "SELECT first_chunk, size FROM runs WHERE id = ?"
        first, size = self.connection.execute(query, [number]).fetchone()
        return first, first + (size - 1) // CHUNK, size

    def _taken(self, number: int) -> Array:
        *span, size = self._span(number)
        blobs = self.connection.execute(
            "SELECT entries FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id", span
        )
        entries = np.frombuffer(b"".join(blob for (blob,) in blobs), ENTRY)[:size]
        self._drop(number)
        return entries

    def _drop(self, number: int) -> None:
        self._opened = None
        self.connection.execute("DELETE FROM chunks WHERE id BETWEEN ? AND ?", self._span(number)[:2])
        self.connection.execute("DELETE FROM runs WHERE id = ?", [number])

    def _sorted(self, entries: Array) -> Array:
        entries = entries.take(order_of(np.ascontiguousarray(entries["key"])))
        if not self.summed or not len(entries):
            return entries
        firsts = np.flatnonzero(np.append(True, entries["key"][1:] != entries["key"][:-1]))
        sums = np.add.reduceat(entries["number"], firsts)
        return entries_of(entries["key"][firsts], sums).compress(sums != 0)

    def _write(self, entries: Array) -> None:
        if not len(entries):
            return
        self._opened = None
        (first,) = self.connection.execute("SELECT coalesce(max(id), 0) + 1 FROM chunks").fetchone()
        self.connection.execute(
            "INSERT INTO runs (shelf, first_chunk, size, fences) VALUES (?, ?, ?, ?)",
            (self.name, first, len(entries), entries["key"][::CHUNK].tobytes()),
        )
        raw, step = entries.view(np.uint8).data, CHUNK * ENTRY.itemsize
        chunks = (bytes(raw[start : start + step]).ljust(step, b"\0") for start in range(0, len(raw), step))
        self.connection.executemany("INSERT INTO chunks VALUES (?, ?)", enumerate(chunks, first))
