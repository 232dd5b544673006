"""The one writer behind every command."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from onefold.tables.databases import write_database
from onefold.tables.delimited import output_dialect, write_delimited
from onefold.tables.formats import STANDARD_STREAM, check_format, is_gzipped, output_format
from onefold.tables.json_rows import write_json
from onefold.tables.outputs import whole_file
from onefold.tables.read import read_table
from onefold.tables.table import Table, TableLike
from onefold.tables.text import as_text
from onefold.tables.urls import as_database


def write_table(
    table: TableLike, path: str | os.PathLike[str], *, like: Table | Sequence[Table] | None = None
) -> None:
    """Write a frame whole or not at all: to a database URL, or in the format that the extension names.

    "-" is standard output. `like` is the input or inputs. Delimited text repeats the first one's separator,
    encoding and line ends, so it opens as that did; a database table repeats their columns' declared types.
    """
    inputs = [like] if isinstance(like, Table) else like or []
    frame = table if isinstance(table, pl.DataFrame) else read_table(table).frame
    check_format(path, rows=frame.height)
    if database := as_database(path):
        write_database(frame, database, inputs)
    else:
        _write_file(frame, Path(path), inputs[0] if inputs else None)


def _write_file(frame: pl.DataFrame, path: Path, like: Table | None) -> None:
    match output_format(path):
        case "delimited":
            with open_output(path) as stream:
                write_delimited([frame], stream, output_dialect(path, like))
        case "json" | "jsonl" as kind:
            with open_output(path) as stream:
                write_json(frame, stream, lines=kind == "jsonl")
        case "parquet":
            packed = io.BytesIO()  # Polars would report a full disk as a fault in the data
            pl.DataFrame([as_text(c) if c.dtype == pl.Object else c for c in frame]).write_parquet(packed)
            with open_output(path) as stream:
                stream.write(packed.getbuffer())
        case "workbook":
            from onefold.tables.workbook_write import write_workbook

            with whole_file(path) as temporary:
                write_workbook(frame, temporary)


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    if str(path) == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with whole_file(path) as temporary, temporary.open("wb") as stream:
        if not is_gzipped(path):
            yield stream
            return
        from isal import igzip

        # No name and no time in the header: the same table gives the same bytes.
        with igzip.IGzipFile("", "wb", fileobj=stream, mtime=0) as packed:  # type: ignore[no-untyped-call]
            yield cast(IO[bytes], packed)
