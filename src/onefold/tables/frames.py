"""Take Polars, pandas and Arrow frames in, and give results back in the caller's kind."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import polars as pl

from onefold.errors import TableError
from onefold.tables.columns import unite
from onefold.tables.names import distinct_names
from onefold.tables.table import Table
from onefold.tables.text import spell_object

if TYPE_CHECKING:
    import pandas as pd


def from_frame(data: Any, name: str) -> Table:
    """Wrap a frame of any supported library."""
    if isinstance(data, pl.DataFrame):
        return Table(name, data)
    if isinstance(data, pl.LazyFrame):
        return Table(name, data.collect(), kind="lazy")
    # A caller who holds a frame has imported its library, so we never need to.
    pandas, pyarrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(data, pandas.DataFrame):
        names = distinct_names([str(label) for label in data.columns])
        frame = pl.DataFrame([_from_pandas(data.iloc[:, i]).alias(n) for i, n in enumerate(names)])
        return Table(name, frame, kind="pandas", original=data.copy(deep=False))
    if pyarrow and isinstance(data, pyarrow.Table | pyarrow.RecordBatch | pyarrow.RecordBatchReader):
        original = pyarrow.table(data)
        frame = pl.DataFrame(original.rename_columns(distinct_names(original.column_names)))
        return Table(name, frame, kind="arrow", original=original)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return Table(name, pl.DataFrame(data))
    raise TableError(
        f"a {type(data).__name__} is not a table. "
        "Pass the path of a file, a database URL, or a Polars, pandas or Arrow frame."
    )


def _from_pandas(column: "pd.Series[Any]") -> pl.Series:
    import pandas as pd

    # Arrow would coerce a column of mixed Python objects to the type of the first, so those are spelled out.
    mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    dtype = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    if find_spec("pyarrow") and not mixed and not isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return pl.from_pandas(column.rename(""))
        except (OverflowError, TypeError, ValueError, NotImplementedError):
            pass  # a type that Arrow lacks
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if missing else spell_object(value) for value, missing in values], dtype=pl.String)


def to_caller(frame: pl.DataFrame, like: Sequence[Table], *, same_rows: bool = False) -> Any:
    """Give `frame` in the kind of the first frame among `like`; Polars if there is none.

    `same_rows` says that `frame` has the rows of `like` in order. A pandas index then comes back, and so
    do the pandas or Arrow types of the columns whose values are unchanged.
    """
    kind = next((t.kind for t in like if t.kind != "polars" or not (t.path or t.database)), "polars")
    restore = same_rows and all(table.kind == kind for table in like)
    if kind == "lazy":
        return frame.lazy()
    if kind == "pandas":
        return _to_pandas(frame, like) if restore else _plain_pandas(frame)
    if kind == "arrow":
        return _to_arrow(frame, like) if restore else frame.to_arrow()
    return frame


def _unchanged(frame: pl.DataFrame, like: Sequence[Table]) -> set[str]:
    """The columns that every input has and that `frame` repeats value for value."""
    shared = set(frame.columns).intersection(*(table.frame.columns for table in like))
    before = unite(like)
    return {name for name in shared if frame[name].equals(before[name], check_dtypes=True)}


def _plain_pandas(frame: pl.DataFrame) -> "pd.DataFrame":
    import pandas as pd

    if find_spec("pyarrow"):
        return frame.to_pandas()
    return pd.DataFrame({column.name: column.to_numpy() for column in frame})


def _to_pandas(frame: pl.DataFrame, like: Sequence[Table]) -> "pd.DataFrame":
    import pandas as pd

    unchanged = _unchanged(frame, like)
    converted = _plain_pandas(pl.DataFrame([column for column in frame if column.name not in unchanged]))
    positions = [{name: i for i, name in enumerate(table.frame.columns)} for table in like]
    labels = {
        name: t.original.columns[i] for t, at in zip(like, positions, strict=True) for name, i in at.items()
    }
    columns = []
    for name in frame.columns:
        parts = [t.original.iloc[:, at[name]] for t, at in zip(like, positions, strict=True) if name in at]
        if name in unchanged and all(part.dtype == parts[0].dtype for part in parts):
            columns.append(pd.concat(parts, ignore_index=True))
        elif name in unchanged:
            columns.append(_plain_pandas(frame[name].to_frame())[name])
        else:
            columns.append(converted[name])
    result: pd.DataFrame = pd.concat(columns, axis=1)
    result.columns = pd.Index([labels.get(name, name) for name in frame.columns], tupleize_cols=False)
    first, *rest = (table.original.index for table in like)
    result.index = first.append(rest) if rest else first
    return result


def _to_arrow(frame: pl.DataFrame, like: Sequence[Table]) -> Any:
    result = frame.to_arrow()
    pyarrow = sys.modules["pyarrow"]
    for name in _unchanged(frame, like):
        found = [(table.original, table.frame.get_column_index(name)) for table in like]
        fields = [original.field(i) for original, i in found]
        if all(field == fields[0] for field in fields):
            chunks = [chunk for original, i in found for chunk in original.column(i).chunks]
            column = pyarrow.chunked_array(chunks, fields[0].type)
            result = result.set_column(frame.get_column_index(name), fields[0], column)
    return result
