"""The one writer behind every command."""

import os
import sys

import polars as pl

from onefold.tables.formats import check_format
from onefold.tables.outputs import whole_file
from onefold.tables.table import Table


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str], *, like: Table | None = None) -> None:
    """Write `frame` whole or not at all, in the format that the extension names."""
    check_format(path, rows=frame.height)
    if str(path) == "-":
        frame.write_csv(sys.stdout.buffer)
        return
    with whole_file(path) as temporary:
        if temporary.suffix == ".parquet":
            frame.write_parquet(temporary)
        else:
            frame.write_csv(temporary, compression="gzip" if temporary.suffix == ".gz" else "uncompressed")
