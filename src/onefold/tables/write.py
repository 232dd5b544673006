"""The one writer behind every command."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from onefold.tables.delimited import output_dialect, write_delimited
from onefold.tables.formats import STANDARD_STREAM, check_format, is_gzipped, output_format
from onefold.tables.json_rows import write_json
from onefold.tables.outputs import whole_file
from onefold.tables.table import Table
from onefold.tables.text import as_text


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str], *, like: Table | None = None) -> None:
    """Write `frame` whole or not at all, in the format that the extension names ("-" is standard output).

    Delimited text repeats the separator, encoding and line ends of `like`, so it opens as that input did.
    """
    path = Path(path)
    check_format(path, rows=frame.height)
    match output_format(path):
        case "delimited":
            with _open(path) as stream:
                write_delimited(frame, stream, output_dialect(path, like))
        case "json" | "jsonl" as kind:
            with _open(path) as stream:
                write_json(frame, stream, lines=kind == "jsonl")
        case "parquet":
            packed = io.BytesIO()  # Polars would report a full disk as a fault in the data
            pl.DataFrame([as_text(c) if c.dtype == pl.Object else c for c in frame]).write_parquet(packed)
            with _open(path) as stream:
                stream.write(packed.getbuffer())
        case "workbook":
            from onefold.tables.workbook_write import write_workbook

            with whole_file(path) as temporary:
                write_workbook(frame, temporary)


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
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
