"""The one reader behind every command."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from onefold.errors import TableError
from onefold.tables.columns import unite
from onefold.tables.content import load
from onefold.tables.databases import database_batches, read_database
from onefold.tables.databases.session import BATCH_ROWS
from onefold.tables.delimited import read_delimited
from onefold.tables.folders import common_name, files_in
from onefold.tables.formats import STANDARD_STREAM, input_format, stem
from onefold.tables.frames import from_frame
from onefold.tables.json_rows import read_json
from onefold.tables.limits import check_cells, check_columns, check_expansion
from onefold.tables.names import distinct_names, header_notes
from onefold.tables.table import Dialect, Table, TableLike
from onefold.tables.urls import as_database, hide_passwords


def read_table(data: TableLike, *, name: str | None = None, sheet: str | int | None = None) -> Table:
    """Read a file ("-" is standard input) or a database URL, or wrap a Polars, pandas or Arrow frame.

    A folder or a pattern such as `parts/*.csv` is one table: its files, under one another by name.
    `sheet` is a name or a number from 1, and matters only for a workbook.

    >>> read_table(pl.DataFrame({"name": ["Ann"]})).name
    'table'
    """
    if isinstance(data, Table):
        return replace(data, name=name or data.name)
    if database := as_database(data):
        with reading(str(database)):
            table = _checked(read_database(database))
    elif isinstance(data, str | os.PathLike) and (files := files_in(data)):
        table = replace(read_files(files, sheet), name=common_name(data))
    elif isinstance(data, str | os.PathLike):
        path = Path(data)
        with reading("standard input" if str(path) == STANDARD_STREAM else hide_passwords(str(path))):
            table = _checked(_read_file(path, sheet))
    else:
        with reading(name or "the table"):
            table = _checked(from_frame(data, "table"))
    return replace(table, name=name or table.name)


def read_files(paths: Sequence[Path], sheet: str | int | None) -> Table:
    """The files under one another, with their columns united by name."""
    parts = [read_table(path, sheet=sheet) for path in paths]
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    return replace(parts[0], frame=unite(parts), notes=notes)


def read_batches(data: TableLike, *, rows: int = BATCH_ROWS) -> Iterator[Table]:
    """Give a table in order, in one or more parts of up to `rows` rows.

    A database is streamed from one snapshot, so only a part is in memory; anything else is read whole first.
    A column is text in a part where a value does not fit its type; `unite` settles that.

    >>> [len(part.frame) for part in read_batches(pl.DataFrame({"n": [1, 2, 3]}), rows=2)]
    [2, 1]
    """
    if database := as_database(data):
        with reading(str(database)), closing(database_batches(database, rows)) as batches:
            yield from map(_checked, batches)
    else:
        table = read_table(data)
        for start in range(0, table.frame.height or 1, rows):
            yield replace(table, frame=table.frame.slice(start, rows), kind="polars", original=None)


def _checked(table: Table) -> Table:
    if not table.frame.width:
        raise TableError("it has no columns. Check the step that made it.")
    check_columns(table.frame.width)
    table = _with_usable_names(table)
    check_cells(table.frame)
    return table


@contextmanager
def reading(place: object) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        # The parts below give the cause and the fix; the place is known only here.
        raise TableError(f"Cannot read {place}: {error}") from error.__cause__
    except FileNotFoundError:
        raise TableError(
            f"Cannot read {place}: there is no such file. Check the name and the folder."
        ) from None  # the cause repeats the path, which may be a mistyped URL
    except OSError as error:
        raise TableError(
            f"Cannot read {place}: {error.strerror}. Check the path and its permissions."
        ) from error


def _with_usable_names(table: Table) -> Table:
    names = distinct_names(table.frame.columns)
    if notes := header_notes(table.frame.columns, names):
        frame = pl.DataFrame([column.alias(name) for column, name in zip(table.frame, names, strict=True)])
        return replace(table, frame=frame, notes=(*table.notes, *notes))
    return table


def _read_file(path: Path, sheet: str | int | None) -> Table:
    content = load(path)
    dialect = None
    match input_format(path, content):
        case "delimited":
            frame, notes, dialect = read_delimited(content, path)
        case "parquet":
            frame, notes = _read_parquet(content), []
        case "json" | "jsonl":
            frame, notes = read_json(content)
        case "workbook":
            from onefold.tables.workbook_read import read_workbook

            frame, notes = read_workbook(content, sheet)
            dialect = Dialect(bom=True)  # without the mark, Excel would misread the accents of a CSV result
    return Table("stdin" if str(path) == STANDARD_STREAM else stem(path), frame, path, tuple(notes), dialect)


@contextmanager
def parquet_scan(source: bytes | Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(source, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise TableError("it is damaged, or not a Parquet file. Copy or export it again.") from error


def _read_parquet(content: bytes) -> pl.DataFrame:
    with parquet_scan(content) as scan:
        width = len(scan.collect_schema())
        check_columns(width)
        cells = width * scan.select(pl.len()).collect().item()  # from the footer; each takes a byte or more
        check_expansion(len(content), cells, "If that is right, pass it from Python as a frame.")
        return scan.collect()


def read_tables(
    datas: Sequence[TableLike], *, names: Sequence[str] | None = None, sheet: str | int | None = None
) -> list[Table]:
    """Read several tables under distinct names: `names`, or else their own.

    Files of one name are told apart by their folders (`2024/a`, `2025/a`), database tables by their
    schemas or databases, and anything else by a suffix.

    >>> frame = pl.DataFrame({"name": ["Ann"]})
    >>> [table.name for table in read_tables([frame, frame])]
    ['table', 'table_2']
    """
    if names and not len(datas) == len(names) == len(set(names)):
        raise TableError(
            f"The source names ({', '.join(names)}) do not fit the {len(datas)} input(s). "
            "Give one name for each input, all different."
        )
    if sum(isinstance(data, str | os.PathLike) and str(data) == STANDARD_STREAM for data in datas) > 1:
        raise TableError('Standard input ("-") can be read only once. Give the other inputs as files.')
    tables = [read_table(data, sheet=sheet) for data in datas]
    return [replace(table, name=name) for table, name in zip(tables, names or _names(tables), strict=True)]


def _folder(table: Table) -> str:
    if table.database:
        return table.database.container
    return table.path.absolute().parent.name if table.path else ""


def _names(tables: list[Table]) -> list[str]:
    folders = [_folder(table) for table in tables]
    places = Counter(
        name for name, _ in {(t.name, folder) for t, folder in zip(tables, folders, strict=True)}
    )
    return distinct_names(
        [
            f"{folder}/{table.name}" if folder and places[table.name] > 1 else table.name
            for table, folder in zip(tables, folders, strict=True)
        ]
    )
