"""Carry entity ids over from an earlier output, with no store."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.arrays import Array
from onefold.errors import TableError
from onefold.labels import content_keys
from onefold.resolve.lineage import NO_ID, Lineage, carry_ids
from onefold.resolve.run import Run
from onefold.spec import Spec
from onefold.tables import Table, TableLike, read_table

HIGHEST = "highest_entity_id"
TRUSTED = 0.9
"""An id column that was only detected must stay the same in this share of the unchanged rows."""


@dataclass(frozen=True)
class Previous:
    name: str
    values: pl.DataFrame
    """The columns that were that run's input, as text."""
    ids: Array
    sources: pl.Series | None
    highest: int


@dataclass(frozen=True)
class Carried:
    lineage: Lineage
    before: Array
    """For each row, the id that it had, or `NO_ID`."""
    origin: str

    def columns(self) -> dict[str, pl.Series]:
        columns = {"previous_entity_id": pl.Series(self.before).replace(NO_ID, None)}
        # With no store, the output is the only place to remember an id that must not come back.
        if self.lineage.highest > self.lineage.ids.max(initial=0):
            columns[HIGHEST] = pl.Series(np.full(len(self.before), self.lineage.highest))
        return columns

    def note(self) -> str:
        found, lineage = np.count_nonzero(self.before), self.lineage
        return (
            f"Rows found again in {self.origin}: {found:,} of {len(self.before):,}. "
            f"Entities merged: {lineage.merges.height:,}; split off: {lineage.splits.height:,}."
        )


def read_previous(given: TableLike) -> Previous:
    """Our columns stand last, also when they took a suffix to spare a user's."""
    table = read_table(given)
    text = table.text()

    def last(name: str, start: int = 0) -> pl.Series | None:
        found = [column for column in text[:, start:] if re.fullmatch(rf"{name}(?:_\d+)?", column.name)]
        return found[-1] if found else None

    if (written := last("entity_id")) is None:
        raise TableError(
            f"{table.name} has no column entity_id. Give --previous the output of an earlier run."
        )
    start, ids = text.columns.index(written.name), written.cast(pl.Int64, strict=False).fill_null(NO_ID)
    if len(wrong := (ids < 1).arg_true()):
        raise TableError(
            f"Row {wrong[0] + 1} of {table.name} has no whole number from 1 in {written.name}. "
            "Give --previous an output as it was written."
        )
    marks = [ids, *(column for column in [last(HIGHEST, start)] if column is not None)]
    highest = max(
        int(mark.cast(pl.Int64, strict=False).fill_null(0).to_numpy().max(initial=0)) for mark in marks
    )
    return Previous(table.name, text[:, :start], ids.to_numpy(), last("source", start), highest)


def with_previous(run: Run, previous: Previous, stated: Spec) -> Run:
    """`stated` is the spec as the user gave it."""
    tables = run.prepared.tables
    before = np.concatenate([_ids_before(table, tables, previous, run.spec, stated) for table in tables])
    return replace(
        run, carried=Carried(carry_ids(before, run.entity_ids, previous.highest), before, previous.name)
    )


def _ids_before(
    table: Table, tables: tuple[Table, ...], previous: Previous, spec: Spec, stated: Spec
) -> Array:
    text, sources = table.text(), previous.sources
    if not any(name in previous.values for name in text.columns):
        return np.full(text.height, NO_ID, np.int64)
    # A file may have been renamed, but then only the values can vouch for its rows.
    if sources is None:
        own, is_known = np.ones(len(previous.ids), np.bool_), len(tables) == 1
    elif is_known := table.name in sources:
        own = (sources == table.name).fill_null(False).to_numpy()
    else:
        own = ~sources.is_in([other.name for other in tables]).fill_null(False).to_numpy()
    old, ids = previous.values.filter(own), np.append(previous.ids[own], NO_ID)
    key = spec.id_of(table.name)
    by_key = _rows_of(_numbered(text[key]), _numbered(old[key])) if key and key in old else None
    if by_key is not None and is_known and stated.id_of(table.name):
        return ids.take(by_key)
    shared = [name for name in text.columns if name in old and name != key]
    if not shared:
        return ids.take(np.full(text.height, -1))
    rows = _rows_of(*(content_keys(pl.DataFrame([frame[name] for name in shared])) for frame in (text, old)))
    # Ids that merely count the rows start anew in each export.
    same = rows >= 0
    if by_key is not None and same.any() and (ids[by_key] == ids[rows])[same].mean() >= TRUSTED:
        rows = np.where(by_key >= 0, by_key, rows)
    return ids.take(rows)


def _numbered(keys: pl.Series) -> pl.Series:
    """Of rows that share a key, each finds the one that had its place among them."""
    if keys.n_unique() == len(keys):
        return keys
    turn = pl.int_range(pl.len()).over("key")
    marked = pl.when(turn > 0).then(pl.format("{}\x1f{}", "key", turn)).otherwise("key")
    return keys.to_frame("key").select(marked).to_series()


def _rows_of(keys: pl.Series, among: pl.Series) -> Array:
    """Where each key is `among` the others, or -1."""
    found = keys.to_frame("key").join(
        among.to_frame("key").with_row_index("row"), "key", "left", maintain_order="left"
    )
    return found["row"].cast(pl.Int64).fill_null(-1).to_numpy()
