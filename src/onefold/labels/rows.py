"""Name rows for labels, and find them again after the input has been reordered, edited or added to."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate

import polars as pl

from onefold.labels.label import WITHDRAWN, Label, LabelError, RowRef
from onefold.tables import Table

NOT_CONTENT = (
    "entity_id",
    "entity_size",
    "match_probability",
    "household_id",
    "previous_entity_id",
    "highest_entity_id",
)


def content_hashes(text: pl.DataFrame, leave_out: Collection[str | None] = ()) -> list[str]:
    """A hash of each row's values, whatever the order of the columns, that no release may change.

    >>> content_hashes(pl.DataFrame({"name": ["Ann"], "town": [None], "id": ["7"]}), ["id"])
    ['h99c009c773d26bb2']
    """
    cells = [
        pl.lit(name + "\x1e") + text[name].cast(pl.String).str.strip_chars().replace("", None)
        for name in sorted(text.columns)
        if name not in leave_out and name not in NOT_CONTENT
    ]
    blank = pl.repeat(None, text.height, dtype=pl.String)
    joined = pl.select(pl.concat_str(blank, *cells, separator="\x1f", ignore_nulls=True).cast(pl.Binary))
    # The letter keeps a spreadsheet from reading a hash as a number.
    return ["h" + blake2b(row, digest_size=8).hexdigest() for row in joined.to_series()]


def content_keys(text: pl.DataFrame, leave_out: Collection[str | None] = ()) -> pl.Series:
    """Each row's hash, then `#2` for the second row with those values, and so on."""
    hashes = pl.DataFrame({"hash": content_hashes(text, leave_out)}, {"hash": pl.String})
    turn = pl.int_range(1, pl.len() + 1).over("hash")
    return hashes.select(
        pl.when(turn > 1).then(pl.format("{}#{}", "hash", turn)).otherwise("hash")
    ).to_series()


@dataclass(frozen=True)
class Placed:
    """A label and its two rows, counted from 0 through all the tables."""

    a: int
    b: int
    label: Label


class RowFinder:
    """`ids` gives each table's id column, by the table's name."""

    def __init__(self, tables: Sequence[Table], ids: Mapping[str, str | None]) -> None:
        self._names = [table.name for table in tables]
        self._texts = [table.text() for table in tables]
        self._ids = [ids.get(name) for name in self._names]
        self._starts = [0, *accumulate(text.height for text in self._texts)]
        self._contents: dict[int, pl.Series] = {}
        self._found: dict[tuple[RowRef, int], int | None] = {}

    def prepare(self) -> None:
        """Hash the tables without ids now, so that `name` never has to wait."""
        for table, column in enumerate(self._ids):
            if not column or self._texts[table][column].has_nulls():
                self._all_contents(table)

    def name(self, row: int) -> RowRef:
        table = bisect_right(self._starts, row) - 1
        number, column = row - self._starts[table], self._ids[table]
        key = (self._texts[table][column][number] or "") if column else ""
        content = self._content(table, [number])[0] if key else self._all_contents(table)[number]
        ref = RowRef(self._names[table], key, content)
        self._found[ref, 0] = self._found[ref, 1] = row
        return ref

    def place(self, labels: Iterable[Label]) -> tuple[list[Placed], list[Label]]:
        """The last answer on each pair of rows, oldest first; and the labels whose rows are not here."""
        labels = list(labels)
        self._find({(ref, side) for one in labels for side, ref in enumerate((one.a, one.b))})
        last: dict[frozenset[int], Placed] = {}
        lost = []
        for label in labels:
            a, b = self._found[label.a, 0], self._found[label.b, 1]
            if a is None or b is None:
                lost.append(label)
            elif a != b:
                last.pop(frozenset((a, b)), None)
                last[frozenset((a, b))] = Placed(a, b, label)
        return [one for one in last.values() if one.label.answer != WITHDRAWN], lost

    def _content(self, table: int, numbers: list[int]) -> list[str]:
        return content_hashes(self._texts[table][numbers], [self._ids[table]])

    def _all_contents(self, table: int) -> pl.Series:
        if table not in self._contents:
            self._contents[table] = content_keys(self._texts[table], [self._ids[table]])
        return self._contents[table]

    def _find(self, wanted: set[tuple[RowRef, int]]) -> None:
        wanted -= self._found.keys()
        refs = {ref for ref, _ in wanted}
        found = [self._in_table(table, refs) for table in range(len(self._names))] if refs else []
        for ref, side in wanted:
            tables = [table for table, rows in enumerate(found) if ref in rows]
            if len(tables) > 1 and not ref.content and len(found) > 2:
                raise LabelError(
                    f'Several inputs have a row "{ref}". Give the labels the columns source_a and source_b.'
                )
            # Of two inputs that both have an id, the first column means the first.
            table = tables[-side] if tables else None
            self._found[ref, side] = None if table is None else self._starts[table] + found[table][ref]

    def _in_table(self, table: int, refs: set[RowRef]) -> dict[RowRef, int]:
        name, text, column = self._names[table], self._texts[table], self._ids[table]
        # A file may have been renamed, but then only the values can vouch for a row.
        refs = {r for r in refs if r.source in (name, "") or (r.content and r.source not in self._names)}
        keys = text[column] if column else pl.int_range(1, text.height + 1, eager=True).cast(pl.String)
        by_key = _positions(keys, {ref.key for ref in refs if column or not ref.content})
        numbers = [number for rows in by_key.values() for number in rows]
        contents = dict(zip(numbers, self._content(table, numbers), strict=True))
        found = {}
        for ref in refs:
            rows = by_key.get(ref.key, [])
            if len(rows) > 1 and not ref.content:
                raise LabelError(
                    f'{len(rows):,} rows have the labelled id "{ref}". '
                    "Name a column of distinct values with --id."
                )
            if unchanged := [row for row in rows if ref.content in ("", contents[row])]:
                found[ref] = unchanged[0]
        if moved := {ref for ref in refs - found.keys() if ref.content}:
            by_content = _positions(self._all_contents(table), {ref.content for ref in moved})
            for ref in moved:
                edited = by_key.get(ref.key, []) if ref.source == name else []
                if len(rows := by_content.get(ref.content, edited)) == 1:
                    found[ref] = rows[0]
        return found


def _positions(values: pl.Series, wanted: set[str]) -> dict[str, list[int]]:
    rows = values.is_in(list(wanted - {""})).arg_true()
    positions: dict[str, list[int]] = {}
    for value, row in zip(values.gather(rows), rows, strict=True):
        positions.setdefault(value, []).append(row)
    return positions
