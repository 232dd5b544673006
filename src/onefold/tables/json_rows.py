"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from onefold.errors import TableError
from onefold.tables.content import decode, empty_file, encoding_notes, find_encoding
from onefold.tables.limits import check_columns, check_expansion
from onefold.tables.names import distinct_names, header_notes
from onefold.tables.text import as_text
from onefold.tables.values import column_of

_SHAPE = 'Give one object a line, such as {"name": "Ann"}, or one array of objects.'
_SPARSE = "Each key makes a column, so check that the objects share their keys."
_CELL_BYTES = 8
_BATCH_ROWS = 50_000
_VALUE = re.compile(r"\S")


def read_json(content: bytes) -> tuple[pl.DataFrame, list[str]]:
    """One row for each object, one column for each key that any of them has."""
    # Not Polars' reader: it rounds long ids in a column with a float, and gives no line for a fault.
    encoding = find_encoding(content)
    columns: dict[str, list[Any]] = {}
    for count, row in enumerate(_objects(decode(content, encoding))):
        if row.keys() != columns.keys():
            new = [key for key in row if key not in columns]
            check_columns(len(columns) + len(new))
            check_expansion(len(content), _CELL_BYTES * count * (len(columns) + len(new)), _SPARSE)
            columns.update({key: [None] * count for key in new})
        for key, values in columns.items():
            values.append(row.get(key))
    if not columns:
        raise empty_file()
    names = distinct_names(list(columns))
    try:
        frame = pl.DataFrame([column_of(*pair) for pair in zip(names, columns.values(), strict=True)])
    except UnicodeEncodeError as error:
        raise TableError(
            "it holds half of an escaped character, such as \\ud83d. Export it again."
        ) from error
    return frame, encoding_notes(encoding) + header_notes(list(columns), names)


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_keep_repeats)
    end = 0
    while found := _VALUE.search(text, end):
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line = _line(text, getattr(error, "pos", start))
            raise TableError(f"line {line:,} is not valid JSON. {_SHAPE}") from error
        for row in value if isinstance(value, list) else [value]:
            if not isinstance(row, dict):
                raise TableError(f"line {_line(text, start):,} holds something other than objects. {_SHAPE}")
            yield row


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) == len(pairs):
        return row
    keys, values = zip(*pairs, strict=True)
    return dict(zip(distinct_names(keys), values, strict=True))


def write_json(frame: pl.DataFrame, stream: IO[bytes], *, lines: bool) -> None:
    frame = pl.DataFrame([as_text(c) if c.dtype in (pl.Binary, pl.Object) else c for c in frame])
    if not lines:
        stream.write(frame.write_json().encode())
        return
    for part in frame.iter_slices(_BATCH_ROWS):
        stream.write(part.write_ndjson().encode())
