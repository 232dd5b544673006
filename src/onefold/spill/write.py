"""Write a table that comes in parts, without holding more than a few."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from onefold.spill.tables import Parted
from onefold.tables import Table, is_url, write_table
from onefold.tables.delimited import output_dialect, write_delimited
from onefold.tables.formats import output_format
from onefold.tables.json_rows import write_json
from onefold.tables.write import open_output


def write_parts(table: Parted, path: str | os.PathLike[str], like: Sequence[Table]) -> None:
    """Like `write_table`. A workbook, a JSON array or a database table is put together in memory first."""
    kind = None if is_url(path) else output_format(Path(path))
    if kind not in ("delimited", "jsonl", "parquet"):
        write_table(pl.concat(table), path, like=like)
        return
    with open_output(Path(path)) as stream:
        if kind == "delimited":
            write_delimited(table, stream, output_dialect(Path(path), like[0]))
        elif kind == "parquet":
            table.lazy().sink_parquet(stream)
        else:
            for frame in table:
                write_json(frame, stream, lines=True)
