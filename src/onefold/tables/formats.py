"""Which format a file is in, and which one an output's name asks for."""

import os
import re
from pathlib import Path
from typing import Literal, TypeAlias

from onefold.errors import TableError
from onefold.tables.urls import as_database

Format: TypeAlias = Literal["delimited", "parquet", "workbook", "jsonl", "json"]

STANDARD_STREAM = "-"
SHEET_ROWS = 1_048_575  # Excel's limit, less the header

_TEXT: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".psv": "delimited",
    ".txt": "delimited",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
}
_WRITTEN: dict[str, Format] = {**_TEXT, ".parquet": "parquet", ".xlsx": "workbook"}
_READ: dict[str, Format] = _WRITTEN | dict.fromkeys((".xlsm", ".xlsb", ".xls", ".ods"), "workbook")
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_DATABASES = {"sqlite": rb"SQLite format 3\0", "duckdb": rb"(?s).{8}DUCK.{1,7}\0"}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _unzipped(path: Path) -> Path:
    return Path(path.stem) if is_gzipped(path) else path


def extension(path: Path) -> str:
    """The extension that names the format: ".csv" for `A.CSV.gz`."""
    return _unzipped(path).suffix.lower()


def is_table_file(path: Path) -> bool:
    return extension(path) in _READ


def stem(path: Path) -> str:
    """The file's name without its extensions: "a" for `a.csv.gz`."""
    return _unzipped(path).stem


def input_format(path: Path, content: bytes) -> Format:
    """A binary format's signature decides, then the extension. A pipe has none, so there `{` means JSON."""
    if scheme := next((name for name, mark in _DATABASES.items() if re.match(mark, content)), None):
        raise TableError(f'it is a database. Name a table in it: "{scheme}:///{path}?table=NAME".')
    for signature, signed in _SIGNATURES.items():
        if content.startswith(signature):
            return signed
    if named := _READ.get(extension(path)):
        return named
    return "json" if b"".join(content[:200].split()).startswith((b'{"', b'[{"')) else "delimited"


def output_format(path: Path) -> Format:
    if str(path) == STANDARD_STREAM:
        return "delimited"
    if named := (_TEXT if is_gzipped(path) else _WRITTEN).get(extension(path)):
        return named
    raise TableError(
        f"Cannot tell which format to write from the name {path}. "
        "End it in .csv, .tsv, .xlsx, .parquet, .jsonl or .json; text formats may add .gz. "
        "A database takes a URL, such as sqlite:///FILE?table=NAME."
    )


def check_not_a_table(path: str | os.PathLike[str], what: str) -> None:
    """Refuse to save something else under a table's name, which may be that of the input."""
    given = Path(path)
    if extension(given) == ".json" and given.is_file():  # a model is JSON too, but never a list of rows
        with given.open("rb") as file:
            is_table = is_gzipped(given) or file.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    else:
        is_table = is_table_file(given) and extension(given) != ".json"
    if is_table:
        raise TableError(
            f"Cannot save the {what} as {path}: that is a table's name. Choose another extension."
        )


def check_format(path: str | os.PathLike[str], *, rows: int = 0) -> None:
    """Refuse an output whose extension names no format, or a workbook too small for `rows`."""
    if database := as_database(path):
        if not database.table:
            raise TableError(f"Cannot write {database}: an output needs a table. End the URL in ?table=NAME.")
    elif output_format(Path(path)) == "workbook" and rows > SHEET_ROWS:
        raise TableError(
            f"Cannot write {path}: a sheet holds {SHEET_ROWS:,} rows and the result has {rows:,}. "
            "Write a .csv or .parquet file instead."
        )
