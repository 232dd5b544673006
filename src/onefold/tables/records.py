"""Split delimited text into cells: Polars where the text follows RFC 4180, the `csv` module elsewhere."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from onefold.errors import TableError
from onefold.tables.limits import MAX_CELL_CHARACTERS, MAX_EXTRA_CELLS, long_cell
from onefold.tables.names import some

_QUOTE, _CR, _LF = b'"\r\n'
_BLOCK = 2**20
_BATCH_CELLS = 200_000


@dataclass
class Records:
    """The records of UTF-8 text, one by one. It remembers where it is and what was irregular."""

    content: bytes
    separator: str
    line: int = 0  # on which the latest record began
    stray_quotes: list[int] = field(default_factory=list)

    def __iter__(self) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8", newline="")
        taken: list[str] = []
        again: list[str] = []

        def feed() -> Iterator[str]:
            while line := again.pop() if again else lines.readline():
                taken.append(line)
                yield line

        reader = csv.reader(feed(), delimiter=self.separator, strict=True)
        next_line, retries = 1, 0
        while True:
            self.line = next_line
            try:
                cells = next(reader, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise long_cell(f"line {self.line:,}") from error
                # A lenient parser would drop the quotes of `"Bob" Smith`, or let `"Bob` swallow later rows.
                retries += len(taken)
                if retries > len(self.content):  # keeps the cost linear
                    raise _bad_quote(self.line) from error
                again.extend(reversed(taken[1:]))
                del taken[1:]
                cells = taken[0].rstrip("\r\n").split(self.separator)
                self.stray_quotes.append(self.line)
                reader = csv.reader(feed(), delimiter=self.separator, strict=True)
            if cells is None:
                return
            next_line += len(taken)
            taken.clear()
            yield cells


def _bad_quote(line: int) -> TableError:
    return TableError(
        f"line {line:,} has a quote that does not enclose a whole cell. "
        'Put the cell in quotes and double the quotes inside it, as in "5"" disk".'
    )


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the `csv` module's limit on a cell, which is global, to ours for a while."""
    before = csv.field_size_limit(max(MAX_CELL_CHARACTERS, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_regular(content: bytes, separator: str, header: int, width: int) -> pl.DataFrame | None:
    """The records below record number `header`, or None if the text is too irregular for Polars."""
    if not _follows_rfc(content, separator):
        return None
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        # The header is read as a record, so that it sets the width whatever the next record holds.
        return pl.read_csv(
            content, has_header=False, separator=separator, skip_rows=header, schema=schema, null_values=""
        )[1:]
    except pl.exceptions.PolarsError:
        return None


def _follows_rfc(content: bytes, separator: str) -> bool:
    """Whether quotes only enclose whole cells and no CR stands alone. Polars misreads other text silently."""
    has_quotes, has_returns = _QUOTE in content, _CR in content
    if not has_quotes and not has_returns:
        return True
    data = np.frombuffer(content, np.uint8)
    borders = np.zeros(256, bool)
    borders[[_QUOTE, _CR, _LF, ord(separator)]] = True
    inside = 0
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK]
        if has_returns and (data.take(np.flatnonzero(block == _CR) + start + 1, mode="clip") != _LF).any():
            return False
        if has_quotes:
            quotes = np.flatnonzero(block == _QUOTE) + start
            # At either end of the text, clipping makes a quote its own neighbour, which passes.
            before_opening = data.take(quotes[inside::2] - 1, mode="clip")
            after_closing = data.take(quotes[1 - inside :: 2] + 1, mode="clip")
            if not (borders[before_opening].all() and borders[after_closing].all()):
                return False
            inside ^= len(quotes) % 2
    return not inside


def read_irregular(content: bytes, separator: str, header: int, width: int) -> tuple[pl.DataFrame, list[str]]:
    """The records below record number `header`. Cells beyond `width` are kept, in further columns."""
    records = Records(content, separator)
    frames = [pl.DataFrame(schema=dict.fromkeys(map(str, range(width)), pl.String))]
    batch: list[list[str]] = []
    overlong = []
    for cells in islice(records, header + 1, None):
        if records.stray_quotes[-1:] == [records.line] and len(cells) != width:
            raise _bad_quote(records.line)
        if len(cells) > width:
            if not any(cell.strip() for cell in cells[width:]):
                del cells[width:]
            elif len(cells) > width + MAX_EXTRA_CELLS:
                raise TableError(
                    f"line {records.line:,} has {len(cells):,} cells, and the header only {width:,}. "
                    "Put a value that holds the separator in quotes."
                )
            else:
                overlong.append(records.line)
        batch.append(cells or [""])
        if len(batch) * width >= _BATCH_CELLS:
            frames.append(_frame(batch))
            batch.clear()
    if batch:
        frames.append(_frame(batch))
    notes = []
    if overlong:
        notes.append(
            f"More cells than the header has on line {some(overlong)}: they are kept in extra columns. "
            "If a value there holds the separator, put it in quotes."
        )
    if records.stray_quotes:
        notes.append(f"Quotes do not pair up on line {some(records.stray_quotes)}: they are kept as text.")
    return pl.concat(frames, how="diagonal"), notes


def _frame(rows: list[list[str]]) -> pl.DataFrame:
    columns = [pl.Series(str(i), cells, dtype=pl.String) for i, cells in enumerate(zip_longest(*rows))]
    return pl.DataFrame(columns).select(pl.when(pl.all() != "").then(pl.all()))
