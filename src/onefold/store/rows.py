"""Stored rows as a frame: `row`, `source`, `key`, `entity`, `chance`, and their values as JSON in `cells`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl

from onefold.arrays import Array
from onefold.store.database import AMONG, ROW_INDEXES, Connection, listed, select, tuples
from onefold.store.state import State

ROW = {
    "row": pl.Int64,
    "source": pl.Int64,
    "key": pl.String,
    "entity": pl.Int64,
    "chance": pl.Float64,
    "cells": pl.String,
}


def packed(text: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row as a JSON list. Trailing nulls are left off, so that a later column changes no row.

    >>> packed(pl.DataFrame({"b": ["x", None]}), ["a", "b", "c"]).to_list()
    ['[null,"x"]', '[null]']
    """
    cells = [text.get_column(name, default=pl.Series(dtype=pl.String).clear(text.height)) for name in columns]
    lists = pl.DataFrame({str(place): cell for place, cell in enumerate(cells)}).select(
        pl.struct(v=pl.concat_list(pl.all())).struct.json_encode()
    )
    return lists.to_series().str.slice(len('{"v":')).str.replace(r"(?:,null)*\]\}$", "]").alias("cells")


def unpacked(cells: pl.Series, columns: Sequence[str], wanted: Collection[str] | None = None) -> pl.DataFrame:
    lists = cells.str.json_decode(pl.List(pl.String))
    names = columns if wanted is None else wanted
    return pl.DataFrame([lists.list.get(columns.index(name), null_on_oob=True).alias(name) for name in names])


def read_rows(connection: Connection, where: str = "1", *parameters: Any) -> pl.DataFrame:
    return select(connection, ROW, f"SELECT * FROM rows WHERE {where}", *parameters).sort("row")


def rows_by_key(connection: Connection, source: int, keys: pl.Series) -> pl.DataFrame:
    return read_rows(connection, f"source = ? AND key {AMONG}", source, listed(keys))


def members(connection: Connection, entities: Array | pl.Series) -> pl.DataFrame:
    return read_rows(connection, f"entity {AMONG}", listed(entities))


def with_their_entities(connection: Connection, rows: Array | pl.Series) -> pl.DataFrame:
    return read_rows(connection, f"entity IN (SELECT entity FROM rows WHERE id {AMONG})", listed(rows))


def write_rows(connection: Connection, rows: pl.DataFrame, state: State) -> None:
    """Insert or replace. For a load larger than the store, indexes are quicker to build afterwards."""
    rebuilt: Iterable[str] = ROW_INDEXES if 2 * rows.height > state.rows else ()
    for name in rebuilt:
        connection.execute(f"DROP INDEX {name}")
    connection.executemany("REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)", tuples(rows.select(*ROW)))
    for name in rebuilt:
        connection.execute(ROW_INDEXES[name])
