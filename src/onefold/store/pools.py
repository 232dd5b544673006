"""Stored rows as the tables that the stages take.

A store can have a source for each day, and each table has a fixed cost, so sources that are read
alike are pooled into one table.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from onefold.spec import Source, Spec
from onefold.store.rows import unpacked
from onefold.store.state import Origin, State
from onefold.tables import Table


@dataclass(frozen=True)
class Pools:
    rows: pl.DataFrame
    """In the order of the tables."""
    tables: list[Table]
    origins: list[list[Origin]]
    """For each table, its sources. It has the first one's name."""

    def plan(self, spec: Spec) -> Spec:
        """`spec` for these tables, with each column as the store reads it."""
        sources = {
            first.name: Source(first.id, spec.source(first.name).unique, first.columns)
            for first, *_ in self.origins
        }
        return replace(spec, id=None, columns={}, sources=sources)


def pooled(rows: pl.DataFrame, state: State, alone: Collection[str] = ()) -> Pools:
    """The sources that the spec names, and those in `alone`, each get a table of their own."""
    given = state.given
    apart = {*alone, *given.sources, *given.golden.priority}
    kinds: dict[object, list[int]] = {}
    for number in rows["source"].unique().sort():
        origin = state.origins[number]
        kind = number if origin.name in apart else (origin.id, frozenset(origin.columns.items()))
        kinds.setdefault(kind, []).append(number)
    pool_of = np.zeros(len(state.origins), np.int64)
    for pool, numbers in enumerate(kinds.values()):
        pool_of[numbers] = pool
    pools = pool_of[rows["source"].to_numpy()]
    parts = [rows.filter(pools == pool) for pool in range(len(kinds))] if len(kinds) != 1 else [rows]
    origins = [[state.origins[number] for number in numbers] for numbers in kinds.values()]
    tables = [
        Table(first.name, unpacked(part["cells"], state.columns, first.columns))
        for part, (first, *_) in zip(parts, origins, strict=True)
    ]
    return Pools(pl.concat([rows.clear(), *parts], rechunk=True), tables, origins)
