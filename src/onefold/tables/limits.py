"""The stated limits. Past one, a file is almost always damaged or not a table."""

import polars as pl

from onefold.errors import TableError

MAX_COLUMNS = 10_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_EXTRA_CELLS = 50  # in a row longer than the header; each becomes a column of the whole table
# Tables shrink 3 to 20 times. A small file may go far beyond that, as many identical rows do.
MAX_EXPANSION = 100
ALWAYS_UNPACKED = 256 * 2**20


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TableError(
            f"it has {count:,} columns or more, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is on its own line, or keep only the columns that you need."
        )


def check_cells(frame: pl.DataFrame) -> None:
    for column in frame:
        # Bytes are free to count, and there are never fewer of them than characters.
        if column.dtype == pl.String and (column.str.len_bytes() > MAX_CELL_CHARACTERS).any():
            too_long = (column.str.len_chars() > MAX_CELL_CHARACTERS).arg_true()
            if len(too_long):
                raise long_cell(f'row {too_long[0] + 1:,} of column "{column.name}"')


def long_cell(place: str) -> TableError:
    return TableError(
        f"{place} has a cell longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Look for a quote that is never closed, or shorten the value."
    )


def check_expansion(packed: int, unpacked: int, fix: str) -> None:
    limit = max(ALWAYS_UNPACKED, MAX_EXPANSION * packed)
    if unpacked > limit:
        raise TableError(
            f"it unpacks to more than {limit / 2**20:,.0f} MiB, the limit for a file of its size. {fix}"
        )
