"""The one reader behind every command."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from onefold.errors import TableError
from onefold.tables.frames import from_frame
from onefold.tables.names import distinct_names
from onefold.tables.table import Table, TableLike


def read_table(data: TableLike, *, name: str | None = None, sheet: str | int | None = None) -> Table:
    """Read a file ("-" is standard input) or wrap a frame."""
    if isinstance(data, Table):
        return replace(data, name=name or data.name)
    if not isinstance(data, str | os.PathLike):
        return from_frame(data, name or "table")
    path = Path(data)
    try:
        source = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        frame = (
            pl.read_parquet(source) if path.suffix == ".parquet" else pl.read_csv(source, infer_schema=False)
        )
    except (OSError, pl.exceptions.PolarsError) as error:
        raise TableError(f"Cannot read {path}: {error}") from error
    return Table(name or Path(path.name.removesuffix(".gz")).stem, frame, path)


def read_tables(
    datas: Sequence[TableLike], *, names: Sequence[str] | None = None, sheet: str | int | None = None
) -> list[Table]:
    """Read several tables and give them distinct names."""
    tables = [read_table(data, sheet=sheet) for data in datas]
    wanted = distinct_names(names or [table.name for table in tables])
    return [replace(table, name=name) for table, name in zip(tables, wanted, strict=True)]
