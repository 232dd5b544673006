"""PostgreSQL's types and their text forms, to and from Polars'."""

import re

import polars as pl

from onefold.tables.text import as_cells

_READ: dict[str, pl.DataType] = {
    "smallint": pl.Int16(),
    "integer": pl.Int32(),
    "bigint": pl.Int64(),
    "real": pl.Float32(),
    "double precision": pl.Float64(),
    "boolean": pl.Boolean(),
    "bytea": pl.Binary(),
    "date": pl.Date(),
    "time without time zone": pl.Time(),
    "timestamp without time zone": pl.Datetime("us"),
    "timestamp with time zone": pl.Datetime("us", "UTC"),
    "text": pl.String(),
}
_WRITTEN: dict[pl.DataType, str] = {dtype: kind for kind, dtype in _READ.items()} | {
    pl.Int8(): "smallint",
    pl.UInt8(): "smallint",
    pl.UInt16(): "integer",
    pl.UInt32(): "bigint",
}
_DECIMAL_DIGITS = 38
_ITEM = r'"(?:[^"\\]|\\.)*"|[^",{}]+'


def from_text(texts: pl.Series, kind: str) -> pl.Series:
    """Parse a column. It stays text if Polars lacks its type or any of its values, such as `infinity`.

    >>> from_text(pl.Series(['{a,"b c",NULL}']), "text[]").to_list()
    [['a', 'b c', None]]
    """
    if kind.endswith("[]"):
        return _from_arrays(texts, kind.removesuffix("[]"))
    parsed = _parse(texts, _dtype(kind))
    return parsed if parsed.null_count() == texts.null_count() else texts


def _dtype(kind: str) -> pl.DataType:
    if size := re.fullmatch(r"numeric\((\d+),(\d+)\)", kind):
        digits, scale = int(size[1]), int(size[2])
        return pl.Decimal(digits, scale) if scale <= digits <= _DECIMAL_DIGITS else pl.String()
    return _READ.get(re.sub(r"\(\d+\)", "", kind), pl.String())


def _parse(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Boolean:
        return texts == "t"
    if dtype == pl.Binary:
        return texts.str.slice(2).str.decode("hex")
    if dtype == pl.Date:
        return texts.str.to_date("%Y-%m-%d", strict=False)
    if dtype == pl.Time:
        return texts.str.to_time("%H:%M:%S%.f", strict=False)
    if isinstance(dtype, pl.Datetime):
        layout = "%Y-%m-%d %H:%M:%S%.f" + ("%#z" if dtype.time_zone else "")
        return texts.str.to_datetime(layout, time_unit="us", time_zone=dtype.time_zone, strict=False)
    return texts.cast(dtype, strict=False)


def _from_arrays(texts: pl.Series, item_kind: str) -> pl.Series:
    dtype = _dtype(item_kind)
    is_plain = dtype.is_integer() or dtype.is_float() or item_kind.startswith(("text", "character varying"))
    if not is_plain or not texts.str.contains(rf"^\{{(?:{_ITEM}|,)*\}}$").all():
        return texts
    item = pl.element()
    unquoted = item.str.strip_prefix('"').str.strip_suffix('"').str.replace_all(r"\\(.)", "$1")
    return texts.str.extract_all(_ITEM).list.eval(pl.when(item != "NULL").then(unquoted)).cast(pl.List(dtype))


def _is_array(dtype: pl.DataType) -> bool:
    if not isinstance(dtype, pl.List):
        return False
    return dtype.inner == pl.String or (dtype.inner.is_numeric() and dtype.inner in _WRITTEN)


def type_of(column: pl.Series) -> str:
    dtype = column.dtype
    if isinstance(dtype, pl.List) and _is_array(dtype):
        return type_of(pl.Series(dtype=dtype.inner)) + "[]"
    if dtype.is_nested():
        return "json"
    if isinstance(dtype, pl.Decimal):
        return f"numeric({dtype.precision},{dtype.scale})"
    if isinstance(dtype, pl.Datetime):
        return "timestamptz" if dtype.time_zone else "timestamp"
    if dtype == pl.Duration:
        return "interval"
    return _WRITTEN.get(dtype, "numeric" if dtype.is_numeric() else "text")


def to_text(column: pl.Series) -> pl.Series:
    """Spell a column as the server reads its `type_of`."""
    dtype = column.dtype
    if _is_array(dtype):
        escaped = pl.element().cast(pl.String).str.replace_all(r'["\\]', r"\$0")
        return ("{" + column.list.eval(('"' + escaped + '"').fill_null("NULL")).list.join(",") + "}").alias(
            column.name
        )
    if dtype == pl.Binary:
        return ("\\x" + column.bin.encode("hex")).alias(column.name)
    if dtype == pl.Duration:
        return column.dt.total_microseconds().cast(pl.String) + " microseconds"
    return column.cast(pl.String) if dtype.is_float() else as_cells(column)
