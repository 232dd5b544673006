import datetime as dt
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from onefold.errors import TableError
from onefold.tables import read_table, read_tables, to_caller, unite, with_columns, write_table

TYPED = pl.DataFrame(
    {
        "n": [1, None],
        "x": [2.0, float("nan")],
        "day": [dt.date(2020, 1, 2), None],
        "at": [dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 2, 3, 4, 5)],
        "span": [dt.timedelta(days=1), None],
        "kind": pl.Series(["a", None], dtype=pl.Categorical),
        "tags": [["a", None, "b"], []],
        "home": [{"city": "York", "floor": 2.0}, None],
        "raw": [b"ab", None],
        "paid": [Decimal("1.50"), None],
        "none": [None, None],
    }
)


def through(*frames):
    tables = read_tables(frames)
    rows = sum(table.text().height for table in tables)
    return to_caller(with_columns(tables, pl.DataFrame({"entity": range(rows)}))[0], tables, same_rows=True)


def test_every_type_has_a_text():
    assert read_table(TYPED).text().rows() == [
        ("1", "2", "2020-01-02", "2020-01-02", "P1D", "a", "a; b", "York; 2", "ab", "1.50", None),
        (None, None, None, "2020-01-02 03:04:05", *[None] * 7),
    ]


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.jsonl.gz", "a.xlsx", "a.parquet", "a.json"])
def test_every_type_can_be_written(tmp_path, name, rows):
    write_table(TYPED.head(rows), tmp_path / name)
    if rows or "json" not in name:
        assert read_table(tmp_path / name).text().shape == (rows, TYPED.width)


def test_polars_comes_back():
    assert through(TYPED)[:, :-1].equals(TYPED)
    assert through(TYPED.lazy()).collect()[:, :-1].equals(TYPED)


def test_arrow_comes_back():
    table = pa.table({"a": ["x", None], "b": pa.array(["u", "u"]).dictionary_encode(), "c": [[1], None]})
    assert through(table).drop_columns("entity").equals(table)


def test_pandas_comes_back():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], dtype="Int32"),
            "x": [1.5, float("nan")],
            "kind": pd.Categorical(["b", "a"], categories=["b", "a", "c"], ordered=True),
            "at": pd.to_datetime(["2020-01-02", None], utc=True),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "band": pd.cut([1, 5], 2),
            "mixed": ["02134", 10001],
            "tags": [["a", "b"], None],
            7: [True, False],
        }
    ).set_axis(pd.MultiIndex.from_tuples([("k", 2), ("k", 2)], names=["key", None]))
    pd.testing.assert_frame_equal(through(frame).drop(columns="entity"), frame)
    assert read_table(frame).text().select("mixed", "tags").rows() == [("02134", "a; b"), ("10001", None)]


def test_pandas_keeps_repeated_labels():
    assert list(through(pd.DataFrame([[1, 2]], columns=["a", "a"])).columns) == ["a", "a", "entity"]


def test_several_pandas_frames_keep_their_indexes_and_whole_numbers():
    a = pd.DataFrame({"name": ["Ann"], "id": [2**60 + 1]}, index=["x"])
    result = through(a, pd.DataFrame({"name": ["Bob"]}, index=["y"]))
    assert (list(result.index), list(result["name"]), result["id"]["x"]) == (
        ["x", "y"],
        ["Ann", "Bob"],
        2**60 + 1,
    )


def test_a_changed_column_is_not_restored():
    table = read_table(pd.DataFrame({"name": ["ann"]}))
    assert list(to_caller(pl.DataFrame({"name": ["Ann"]}), [table], same_rows=True)["name"]) == ["Ann"]


@pytest.mark.parametrize(
    ("a", "b", "united"),
    [
        ([2**60 + 1], [0.5], [str(2**60 + 1), "0.5"]),
        (pl.Series([1], dtype=pl.UInt8), [-1], [1, -1]),
        ([None], [dt.date(2020, 1, 2)], [None, dt.date(2020, 1, 2)]),
        ([["a"]], ["b"], ['["a"]', "b"]),
    ],
)
def test_uniting_loses_nothing(a, b, united):
    assert unite(read_tables([pl.DataFrame({"v": a}), pl.DataFrame({"v": b})]))["v"].to_list() == united


def test_an_added_column_avoids_every_other_name():
    frame, renamed = with_columns(
        [read_table(pl.DataFrame({"a": [1]}))], pl.DataFrame({"a": [2], "a_2": [3]})
    )
    assert (frame.to_dicts(), renamed) == ([{"a": 1, "a_3": 2, "a_2": 3}], {"a": "a_3"})


@pytest.mark.parametrize("thing", [[1], None, pd.Series([1])])
def test_something_else_is_refused(thing):
    with pytest.raises(TableError, match="Pass the path of a file"):
        read_table(thing)


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, polars as pl
from onefold.tables import read_table, to_caller
frame = pd.DataFrame({"name": ["Ann", None], "n": pd.array([1, None], dtype="Int64")}, index=[5, 6])
table = read_table(frame)
assert table.text().rows() == [("Ann", "1"), (None, None)]
result = to_caller(table.frame.with_columns(source=pl.lit("a")), [table], same_rows=True)
pd.testing.assert_frame_equal(result.drop(columns="source"), frame)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pandas_with_no_rows():
    assert through(pd.DataFrame({"name": []})).shape == (0, 2)
