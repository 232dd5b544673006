"""Spell a column of any type as text."""

import json

import polars as pl

_EXACT_INTEGERS = 2.0**63


def as_text(column: pl.Series) -> pl.Series:
    """Spell values as a person would type them: ISO dates, whole floats without ".0", lists joined by "; ".

    >>> as_text(pl.Series([1.0, 1.5, float("nan")])).to_list()
    ['1', '1.5', None]
    """
    return _spell(column).alias(column.name)


def _spell(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return _spell(column.ext.storage())
    if dtype.is_float():
        column = column.fill_nan(None)
        whole = (column == column.floor()) & (column.abs() < _EXACT_INTEGERS)
        return column.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, column.cast(pl.String))
    if isinstance(dtype, pl.Datetime):
        if dtype.time_zone:
            return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
        # Spreadsheets and pandas hold a date as a midnight.
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if isinstance(dtype, pl.Array):
        return _spell(column.arr.to_list())
    if isinstance(dtype, pl.Map):
        return _spell(column.map.entries())
    if isinstance(dtype, pl.List):
        return _join(column)
    if isinstance(dtype, pl.Struct):
        return _join_fields(column)
    if dtype in (pl.Binary, pl.Object):
        return pl.Series([spell_object(value) for value in column], dtype=pl.String)
    return column.cast(pl.String)


def _join(lists: pl.Series) -> pl.Series:
    items = pl.DataFrame({"item": lists}).with_row_index("row").filter(pl.col("item").list.len() > 0)
    items = items.explode("item")
    joined = (
        items.with_columns(item=_spell(items["item"]))
        .drop_nulls("item")
        .group_by("row", maintain_order=True)
        .agg(pl.col("item").str.join("; "))
    )
    rows = pl.DataFrame({"row": pl.int_range(len(lists), dtype=pl.get_index_type(), eager=True)})
    return rows.join(joined, on="row", how="left", maintain_order="left")["item"]


def _join_fields(structs: pl.Series) -> pl.Series:
    fields = [_spell(structs.struct[name]) for name in structs.struct.fields]
    if not fields:
        return pl.repeat(None, len(structs), dtype=pl.String, eager=True)
    return pl.select(pl.concat_str(fields, separator="; ", ignore_nulls=True).replace("", None)).to_series()


def spell_object(value: object) -> str | None:
    """Spell one Python value of a column that has no single type."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, list | tuple):
        return "; ".join(text for item in value if (text := spell_object(item)) is not None) or None
    if isinstance(value, dict):
        return spell_object(list(value.values()))
    if isinstance(value, bool):
        return json.dumps(value)
    return str(value).removesuffix(" 00:00:00")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=spell_object)


def as_cells(column: pl.Series) -> pl.Series:
    """Spell a column for output. Unlike `as_text` this keeps the shape of nested values, as JSON."""
    if not column.dtype.is_nested():
        return as_text(column)
    cells = [None if value is None else as_json(value) for value in column.to_list()]
    return pl.Series(column.name, cells, dtype=pl.String)
