"""Make a column from Python values whose types may differ, without changing any."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import polars as pl

from onefold.tables.text import as_json, spell_object

_TYPES: dict[type, pl.DataType] = {
    str: pl.String(),
    bool: pl.Boolean(),
    float: pl.Float64(),
    dt.date: pl.Date(),
    dt.time: pl.Time(),
    dt.datetime: pl.Datetime(),
    dt.timedelta: pl.Duration(),
}


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """A typed column if one type holds every value exactly, and otherwise text.

    >>> column_of("zip", [10001, "02134", None]).to_list()
    ['10001', '02134', None]
    """
    types = set(map(type, values)) - {type(None)}
    if len(types) == 1 and (only := next(iter(types))) in _TYPES:
        return pl.Series(name, values, dtype=_TYPES[only])
    if types == {dt.date, dt.datetime}:
        midnights = [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
        return pl.Series(name, midnights, dtype=pl.Datetime())
    if types in ({int}, {int, float}):
        dtype, bound = (pl.Int64(), 2**63) if types == {int} else (pl.Float64(), 2**53)
        if all(-bound <= value < bound for value in values if type(value) is int):
            return pl.Series(name, values, dtype=dtype)
    if types in ({list}, {dict}) and (nested := _nested(name, values)) is not None:
        return nested
    texts = [as_json(value) if isinstance(value, list | dict) else spell_object(value) for value in values]
    return pl.Series(name, texts, dtype=pl.String)


def _nested(name: str, values: Sequence[Any]) -> pl.Series | None:
    """Lists of one plain type, or objects with the same keys. Polars would coerce or drop other parts."""
    present = [value for value in values if value is not None]
    if isinstance(present[0], list):
        items = [item for value in present for item in value]
        dtype = _exact(items)
        return None if dtype is None else pl.Series(name, values, dtype=pl.List(dtype))
    keys = present[0].keys()
    if not keys or any(value.keys() != keys for value in present):
        return None
    fields = {key: dtype for key in keys if (dtype := _exact([value[key] for value in present])) is not None}
    return pl.Series(name, values, dtype=pl.Struct(fields)) if len(fields) == len(keys) else None


def _exact(items: list[Any]) -> pl.DataType | None:
    types = set(map(type, items)) - {type(None)}
    if types <= {str}:
        return pl.String()
    if types & {list, dict}:
        return None
    dtype = column_of("", items).dtype
    return None if dtype == pl.String else dtype
