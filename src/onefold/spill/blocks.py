"""Cut a file into blocks of whole rows, each of which the usual reader can read alone."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

import polars as pl

from onefold.errors import TableError
from onefold.tables import Table, read_table
from onefold.tables.content import decode, encoding_notes, find_encoding, opened
from onefold.tables.delimited import parse_delimited, read_delimited, separator_of
from onefold.tables.formats import input_format, stem
from onefold.tables.json_rows import read_json
from onefold.tables.layout import TOP_ROWS
from onefold.tables.read import parquet_scan, read_files, reading
from onefold.tables.records import Records, long_cells

Block = Callable[[], Table]
HEAD_BYTES = 1 << 18


def blocks_of_table(table: Table, rows: int) -> Iterator[Block]:
    for start in range(0, max(table.frame.height, 1), rows):
        yield partial(replace, table, frame=table.frame.slice(start, rows), original=None)


def blocks_of_files(paths: list[Path], rows: int, size: float, sheet: str | int | None) -> Iterator[Block]:
    """Files of less than `size` bytes, which is about so many `rows`, are read several at a time."""
    waiting: list[Path] = []
    held = 0
    for path in paths:
        held += (own := path.stat().st_size)
        if waiting and held > size:
            yield partial(read_files, waiting, sheet)
            waiting, held = [], own
        if own > size:
            yield from _blocks_of_file(path, rows, sheet)
            held = 0
        else:
            waiting.append(path.absolute())
    if waiting:
        yield partial(read_files, waiting, sheet)


def _blocks_of_file(path: Path, rows: int, sheet: str | int | None) -> Iterator[Block]:
    """Blocks of about so many rows. A workbook or a JSON array has to be read whole first."""
    with reading(path), opened(path) as (stream, plain):
        head = stream.read(HEAD_BYTES)
        kind = input_format(path, head)
        if kind == "parquet" and plain:
            with parquet_scan(path) as scan:
                height = scan.select(pl.len()).collect().item()
            for start in range(0, max(height, 1), rows):
                yield partial(_parquet_block, path.absolute(), start, rows)
            return
        if head and kind in ("delimited", "jsonl"):
            stream.seek(0)
            size = max(rows * len(head) // max(head.count(b"\n"), 1), 1)
            cut = _json_blocks if kind == "jsonl" else _delimited_blocks
            yield from cut(path, stream, plain, head, size)
            return
    yield from blocks_of_table(read_table(path, sheet=sheet), rows)


def _parquet_block(path: Path, start: int, rows: int) -> Table:
    with reading(path), parquet_scan(path) as scan:
        frame = scan.slice(start, rows).collect()
    return replace(read_table(frame, name=stem(path)), path=path)


def _stretch(path: Path, start: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(length)


def _cut(
    path: Path, stream: IO[bytes], plain: bool, size: int, separator: str
) -> Iterator[tuple[bytes, Callable[[], bytes], int]]:
    """Stretches that end with a row, each with a way to get it again and the number of lines before it."""
    start = lines = 0
    while content := stream.read(size) + stream.readline():
        while separator and _ends_in_quotes(content, separator):
            if not (more := stream.read(max(len(content) // 16, 1)) + stream.readline()):
                break
            content += more
        # A plain file is read again where the block is parsed, which on a cluster is another machine.
        again = partial(_stretch, path.absolute(), start, len(content)) if plain else partial(bytes, content)
        yield content, again, lines
        start, lines = start + len(content), lines + content.count(b"\n")


def _ends_in_quotes(content: bytes, separator: str) -> bool:
    """Only a quote at the start of a cell opens one, so the inch mark in `5" disk` does not.

    >>> _ends_in_quotes(b'a,"b\\n', ","), _ends_in_quotes(b'5" disk,"b ""c"" d"\\n', ",")
    (True, False)
    """
    if b'"' not in content:
        return False
    border = re.escape(separator.encode()) + rb"\r\n"
    outside = rb'(?:[^"]++|(?<=[^%b])"|"(?:[^"]++|"")*+")*+' % border
    return re.fullmatch(outside, content) is None


@contextmanager
def _counting_from(line: int) -> Iterator[str]:
    remark = f" Lines are counted from line {line:,} of the file." * (line > 1)
    try:
        yield remark
    except TableError as error:
        raise TableError(f"{error}{remark}") from error


def _json_blocks(path: Path, stream: IO[bytes], plain: bool, head: bytes, size: int) -> Iterator[Block]:
    for _, again, lines in _cut(path, stream, plain, size, ""):
        yield partial(_json_block, path, again, lines + 1)


def _json_block(path: Path, content: Callable[[], bytes], line: int) -> Table:
    with reading(path), _counting_from(line):
        frame, notes = read_json(content())
    return replace(read_table(frame, name=stem(path)), path=path, notes=tuple(notes))


def _delimited_blocks(path: Path, stream: IO[bytes], plain: bool, head: bytes, size: int) -> Iterator[Block]:
    encoding = find_encoding(head)
    head = codecs.getincrementaldecoder(encoding)("replace").decode(head).encode()
    separator = separator_of(head, path)
    with long_cells():
        records = Records(head, separator or ",")
        # Every block is read under the file's first rows, so that each finds the same header.
        top_lines = records.line - 1 if len(list(islice(records, TOP_ROWS + 1))) > TOP_ROWS else None
    if top_lines is None or head.count(b"\n") < top_lines:
        yield partial(read_table, path.absolute())
        return
    top = b"".join(io.BytesIO(head).readlines()[:top_lines])
    dialect = read_delimited(top.decode().encode(encoding, "replace"), path)[2]
    if encoding.startswith("utf") and encoding != "utf-8":
        stream, plain, encoding = _as_utf8(stream, encoding), False, "utf-8"
    undecided = encoding == "utf-8" and head.isascii()
    for content, again, lines in _cut(path, stream, plain, max(size, len(top)), separator or ","):
        if undecided and not content.isascii():
            encoding, undecided = find_encoding(content), False
            dialect = dialect if encoding == "utf-8" else replace(dialect, encoding=encoding)
        like = Table(stem(path), pl.DataFrame(), path, tuple(encoding_notes(encoding)), dialect)
        first_line = lines - top_lines + 1
        yield partial(_delimited_block, like, top if lines else b"", again, encoding, separator, first_line)


def _as_utf8(stream: IO[bytes], encoding: str) -> IO[bytes]:
    text = io.TextIOWrapper(stream, encoding, newline="")

    class Recoded:
        def read(self, size: int) -> bytes:
            return text.read(size).encode()

        def readline(self) -> bytes:
            return text.readline().encode()

    return cast(IO[bytes], Recoded())


def _delimited_block(
    like: Table, top: bytes, content: Callable[[], bytes], encoding: str, separator: str, line: int
) -> Table:
    with reading(like.path), _counting_from(line) as remark:
        utf8 = content() if encoding == "utf-8" else decode(content(), encoding).encode()
        frame, notes = parse_delimited(top + utf8, separator)
        if top:
            above, told = parse_delimited(top, separator)
            frame = frame[above.height :]
            notes = [note + remark * (" line " in note) for note in notes if note not in told]
    return replace(like, frame=read_table(frame).frame, notes=(*like.notes, *notes))
