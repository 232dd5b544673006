"""Read one sheet of an Excel or OpenDocument workbook."""

import io
import re
import warnings
import zipfile
import zlib
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from onefold.errors import TableError, suggest
from onefold.tables.layout import TOP_ROWS, find_header, tidy, title_notes
from onefold.tables.limits import check_columns, check_expansion
from onefold.tables.names import some
from onefold.tables.text import spell_object
from onefold.tables.values import column_of

# Number formats such as 00000 and 000-00-0000, with which Excel shows the leading zeros of a code.
_ZEROS = r"0[0\\ -]*0"
_STYLES = "xl/styles.xml"


def read_workbook(content: bytes, sheet: str | int | None) -> tuple[pl.DataFrame, list[str]]:
    """Read `sheet` (a name, or a number from 1), or else the first visible sheet that holds a table."""
    try:
        pads_zeros = zipfile.is_zipfile(io.BytesIO(content)) and _inspect(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name, notes = _choose(workbook, sheet)
        rows: list[list[Any]] = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise TableError(
            f"it does not open as a workbook ({error}). If it is an archive, unpack it; otherwise save it "
            "again as .xlsx or .csv, with no password and no stray cells far from the table."
        ) from error
    check_columns(len(rows[0]) if rows else 0)
    if pads_zeros:
        _pad_zeros(content, name, rows)
    top = [[spell_object(_plain(cell)) or "" for cell in row] for row in rows[:TOP_ROWS]]
    header = find_header(top)
    if header is None:
        raise TableError(f'the top of sheet "{name}" is empty. Choose another with --sheet.')
    columns = zip(*rows[header:], strict=True)
    body = pl.DataFrame([_column(str(i), cells[1:]) for i, cells in enumerate(columns)])
    frame, tidied = tidy(top[header], body)
    return frame, notes + title_notes(top[:header], "row") + tidied


def _inspect(content: bytes) -> bool:
    """Check the archive's size, and say whether any of its number formats shows leading zeros."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_expansion(len(content), size, "Save the sheet as CSV.")
        if damaged := archive.testzip():  # also proves that the stated sizes are true
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
    return re.search(f'formatCode="{_ZEROS}"'.encode(), styles) is not None


def _first_table(workbook: CalamineWorkbook, names: list[str]) -> str:
    """Pass over a cover sheet, which is empty or holds a few lines of text."""
    filled = []
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > (2 if sheet.width > 1 else 20):
            return name
        filled += [name] if sheet.height else []
    return [*filled, names[-1]][0]


def _choose(workbook: CalamineWorkbook, sheet: str | int | None) -> tuple[str, list[str]]:
    names = workbook.sheet_names
    if isinstance(sheet, str) and sheet in names:
        return sheet, []
    if sheet is not None:
        if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
            return names[int(sheet) - 1], []
        raise TableError(f'it has no sheet "{sheet}". {suggest(str(sheet), names)}')
    visible = [
        each.name
        for each in workbook.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    if not visible:
        raise TableError("it has no visible sheet. Name one with --sheet.")
    name = _first_table(workbook, visible) if len(visible) > 1 else visible[0]  # a lone sheet is parsed once
    others = [f'"{other}"' for other in visible if other != name]
    return name, [f'Read sheet "{name}", not {some(others)}; --sheet chooses another.'] if others else []


def _plain(cell: Any) -> Any:
    if type(cell) is float:
        # Excel holds every number as a float.
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell.value if type(cell) is CellError else cell


def _column(name: str, cells: tuple[Any, ...]) -> pl.Series:
    needs_care = not {float, CellError}.isdisjoint(map(type, cells))
    return column_of(name, list(map(_plain, cells)) if needs_care else cells)


def _pad_zeros(content: bytes, name: str, rows: list[list[Any]]) -> None:
    """Turn numbers shown with leading zeros into that text. Calamine does not give a cell's format."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about features that it would lose on saving
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]
        for values, cells in zip(
            rows, sheet.iter_rows(max_row=len(rows), max_col=len(rows[0])), strict=False
        ):
            for i, cell in enumerate(cells):
                number = _plain(values[i])
                if type(number) is int and number >= 0 and re.fullmatch(_ZEROS, cell.number_format or ""):
                    values[i] = _shown(number, cell.number_format)


def _shown(number: int, number_format: str) -> str:
    r"""Fill a format's zeros with digits, from the right.

    >>> _shown(12345678, r"000\-00\-0000")
    '012-34-5678'
    """
    digits = list(str(number).zfill(number_format.count("0")))
    shown = [digits.pop() if mark == "0" else mark for mark in reversed(number_format.replace("\\", ""))]
    return "".join(digits + shown[::-1])
