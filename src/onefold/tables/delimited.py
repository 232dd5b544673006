"""CSV and its relatives, read as people save them and written back the same way."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from onefold.errors import TableError
from onefold.tables.content import decode, empty_file, encoding_notes, find_encoding
from onefold.tables.formats import extension
from onefold.tables.layout import TOP_ROWS, find_header, tidy, title_notes
from onefold.tables.limits import MAX_EXPANSION, check_columns, check_expansion
from onefold.tables.names import some
from onefold.tables.records import Records, long_cells, read_irregular, read_regular
from onefold.tables.table import Dialect, Table
from onefold.tables.text import as_cells

_SEPARATORS = ",;\t|"
_NAMED_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_SAMPLE_BYTES = 2**14
_BATCH_CELLS = 1_000_000
# These codecs read and write a byte-order mark themselves.
_MARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def read_delimited(content: bytes, path: Path) -> tuple[pl.DataFrame, list[str], Dialect]:
    """Read every column as text. An empty cell is null."""
    encoding = find_encoding(content)
    utf8 = content if encoding == "utf-8" else decode(content, encoding).encode()
    separator = separator_of(utf8, path)
    frame, notes = parse_delimited(utf8, separator)
    line_end = re.search(rb"\r\n|\r|\n", utf8[:_SAMPLE_BYTES])
    dialect = Dialect(
        separator=separator or ",",
        encoding=_MARKED.get(encoding, encoding),
        bom=encoding in _MARKED,
        line_end=line_end[0].decode() if line_end else "\n",
        sep_line=re.match(rb"sep=.[\r\n]", utf8) is not None,
        decimal_comma=separator == ";" and _has_decimal_commas(frame),
    )
    return frame, encoding_notes(encoding) + notes, dialect


def separator_of(utf8: bytes, path: Path) -> str:
    """Empty for a file of one column."""
    return _NAMED_SEPARATORS.get(extension(path)) or _find_separator(utf8)


def parse_delimited(utf8: bytes, separator: str) -> tuple[pl.DataFrame, list[str]]:
    try:
        with long_cells():
            return _parse(utf8, separator or _absent_character(utf8))
    except UnicodeDecodeError:
        decode(utf8, "utf-8")  # fails too, and names the line
        raise


def _parse(utf8: bytes, separator: str) -> tuple[pl.DataFrame, list[str]]:
    top = list(islice(Records(utf8, separator), TOP_ROWS))
    check_columns(max(map(len, top), default=0))
    header = find_header(top)
    if header is None:
        raise empty_file()
    width = len(top[header])
    _check_grid(utf8, width)
    if width == 1 and not header:
        separator = _absent_character(utf8)  # under one name, `Smith, Ann` is one value
    body, irregularities = read_regular(utf8, separator, header, width), list[str]()
    if body is None:
        body, irregularities = read_irregular(utf8, separator, header, width)
    if width > 1 and b'"' in utf8 and utf8.count(b"\n") > body.height + header:
        irregularities += _swallowed_rows(body, separator, width)
    frame, tidied = tidy(top[header], body)
    notes = title_notes(top[:header], "line") + irregularities + tidied
    if frame.width == 1 and frame.height and frame[:TOP_ROWS, 0].str.contains(f"[{_SEPARATORS}]").all():
        notes.append("Each row was read as one cell. If that is wrong, check the header and the extension.")
    return frame, notes


def _swallowed_rows(body: pl.DataFrame, separator: str, width: int) -> list[str]:
    """Two stray quotes in one column make valid CSV, in which the rows between them are one cell."""
    found = []
    for position, column in enumerate(body.get_columns()[:width]):
        cells = column.filter(column.str.contains("\n", literal=True))
        breaks, separators = (cells.str.count_matches(mark, literal=True) for mark in ("\n", separator))
        for cell in cells.filter(separators == breaks * (width - 1)):
            first, *_, last = cell.split("\n")
            if (first.count(separator), last.count(separator)) == (width - 1 - position, position):
                found.append(f'"{first.strip()[:40]}"')
    if not found:
        return []
    return [
        f"A cell seems to hold whole rows, starting at {some(found, shown=3)}. "
        "If a stray quote opens it, remove that quote."
    ]


def _find_separator(utf8: bytes) -> str:
    from clevercsv import Detector

    lines = utf8[:_SAMPLE_BYTES].splitlines()
    whole = lines[:-1] if len(utf8) > _SAMPLE_BYTES and len(lines) > 1 else lines
    sample = b"\n".join(whole[: 2 * TOP_ROWS]).decode("utf-8", "replace")
    found = Detector().detect(sample.replace("\0", " "), delimiters=_SEPARATORS)  # its parser rejects NUL
    if found is None:
        raise TableError(
            "its first lines fit more than one separator equally well. "
            "Save it again with every cell in quotes, or as a workbook."
        )
    return found.delimiter or ""


def _absent_character(utf8: bytes) -> str:
    """A separator that splits nothing, for a file of one column."""
    return next((chr(byte) for byte in range(14, 32) if byte not in utf8), ",")


def _check_grid(utf8: bytes, width: int) -> None:
    """Under a wide header even an empty line takes a whole row of memory."""
    if width > MAX_EXPANSION:
        lines = max(utf8.count(b"\n"), utf8.count(b"\r"))
        check_expansion(len(utf8), 4 * width * lines, "Remove the empty lines and unused columns.")


def _has_decimal_commas(frame: pl.DataFrame) -> bool:
    return any(column.str.contains(r"^-?\d+,\d+$").any() for column in frame.head(1000))


def output_dialect(path: Path, like: Table | None) -> Dialect:
    """The input's dialect, except where the output's extension asks for another separator."""
    dialect = like.dialect if like and like.dialect else Dialect()
    if separator := _NAMED_SEPARATORS.get(extension(path)):
        return replace(dialect, separator=separator, sep_line=False)
    if (
        extension(path) == ".csv"
        and like
        and like.path
        and extension(like.path) in {*_NAMED_SEPARATORS, ".txt"}
    ):
        return replace(dialect, separator=",", decimal_comma=False)
    return dialect


def write_delimited(frames: Iterable[pl.DataFrame], stream: IO[bytes], dialect: Dialect) -> None:
    """Write the frames as one table. They may be gone through twice."""
    if not dialect.encoding.startswith("utf") and not all(_fits(_plain(f), dialect.encoding) for f in frames):
        # Letters from another input: the mark makes spreadsheets read UTF-8.
        dialect = replace(dialect, encoding="utf-8", bom=True)
    encode = codecs.getincrementalencoder(dialect.encoding)().encode
    stream.write(
        encode("\ufeff" * dialect.bom + f"sep={dialect.separator}{dialect.line_end}" * dialect.sep_line)
    )
    # One slice goes to the disk while the next is formatted.
    with ThreadPoolExecutor(1) as disk:
        writing = disk.submit(int)
        for part in _formatted(frames, dialect):
            writing.result()
            writing = disk.submit(
                stream.write, part if dialect.encoding == "utf-8" else encode(part.decode())
            )
        writing.result()


def _formatted(frames: Iterable[pl.DataFrame], dialect: Dialect) -> Iterator[bytes]:
    for number, frame in enumerate(map(_plain, frames)):
        # Slices keep memory flat, and let Ctrl-C through between them.
        rows = max(1000, _BATCH_CELLS // max(frame.width, 1))
        for start in range(0, max(frame.height, 1), rows):
            part = io.BytesIO()
            frame.slice(start, rows).write_csv(
                part,
                include_header=number == start == 0,
                separator=dialect.separator,
                line_terminator=dialect.line_end,
                decimal_comma=dialect.decimal_comma,
            )
            yield part.getvalue()


def _plain(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column if _is_plain(column.dtype) else as_cells(column) for column in frame])


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype == pl.String or dtype.is_numeric()


def _fits(frame: pl.DataFrame, encoding: str) -> bool:
    texts = (c.filter(c.str.len_bytes() != c.str.len_chars()) for c in frame if c.dtype == pl.String)
    try:
        for text in (frame.columns, *(column.to_list() for column in texts)):
            "".join(text).encode(encoding)
    except UnicodeEncodeError:
        return False
    return True
