import datetime as dt
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from onefold.tables import read_table, write_table

MOMENT = dt.datetime(1961, 9, 3, 4, 5, 6, 789012)
COMMON = pl.DataFrame(
    {
        "zip": ["02134", "", None],
        "count": [2**63 - 1, -(2**63), None],
        "share": [0.1 + 0.2, float("-inf"), None],
        "member": [True, False, None],
        "born": [dt.date(1961, 9, 3), dt.date(1, 1, 1), None],
        "seen": [MOMENT, dt.datetime(2020, 1, 1), None],
        "sent": [MOMENT.replace(tzinfo=dt.UTC), dt.datetime(2020, 1, 1, tzinfo=dt.UTC), None],
        "opens": [dt.time(9, 30, 0, 5), dt.time(), None],
        "photo": [b"\x00\xff", b"", None],
    }
)
UUID = "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"


def test_types_and_values_come_back(db):
    write_table(COMMON, db("t"))
    assert_frame_equal(read_table(db("t")).frame, COMMON, check_exact=True)
    assert db.run("SELECT zip, count FROM t") == COMMON.select("zip", "count").rows()


def test_an_empty_table_keeps_its_columns(db):
    write_table(COMMON.clear(), db("t"))
    assert read_table(db("t")).frame.drop("photo").schema == COMMON.drop("photo").schema


@pytest.mark.parametrize("engine", ["postgres", "duck"])
def test_decimals_and_lists_come_back(engine, request):
    db = request.getfixturevalue(engine)
    frame = pl.DataFrame(
        {
            "owed": pl.Series(
                [Decimal("12345678901234567890.10"), None, Decimal(0)], dtype=pl.Decimal(22, 2)
            ),
            "tags": [['a "b"', "c\\", "NULL", None, "", "{,}", "x\ny"], [], None],
            "sizes": [[1, None], [], None],
        }
    )
    write_table(frame, db("t"))
    assert_frame_equal(read_table(db("t")).frame, frame)


def test_a_type_that_the_database_lacks_keeps_its_values(db):
    frame = pl.DataFrame(
        {
            "big": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "kind": pl.Series(["a"], dtype=pl.Categorical),
            "nothing": [None],
            "place": [{"city": "Oslo"}],
            "wait": [dt.timedelta(days=1)],
        }
    )
    write_table(frame, db("t"))
    big, kind, nothing, place, wait = read_table(db("t")).text().row(0)
    assert (big, kind, nothing) == (str(2**64 - 1), "a", None)
    assert "Oslo" in place
    assert wait in ("P1D", "24:00:00", "1 day")


@settings(deadline=None, max_examples=15, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.none() | st.text('a ,"\\.\n\r\t\ufeffé#N'), max_size=6))
@example([None, None, "\\.", "", "\\N", "\r", None])
@example(["\ufeffa"])
def test_any_text_comes_back(db, values):
    write_table(pl.DataFrame({"v": values}, schema={"v": pl.String}), db("t&replace"))
    assert [value for (value,) in db.run("SELECT v FROM t")] == values
    assert read_table(db("t")).frame["v"].to_list() == values


def copy(db, cells, describe):
    """Copy a table through onefold, and expect the same declared types and values."""
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(cells))
    db.run(
        f"CREATE TABLE a ({columns})",
        f"INSERT INTO a VALUES ({', '.join(value for _, value in cells)})",
        f"INSERT INTO a VALUES ({', '.join('NULL' for _ in cells)})",
    )
    table = read_table(db("a"))
    write_table(table.frame.reverse(), db("b"), like=table)
    assert db.run(describe.format("b")) == db.run(describe.format("a"))
    texts = ", ".join(f"CAST(c{i} AS text)" for i in range(len(cells)))
    assert db.run(f"SELECT {texts} FROM b")[::-1] == db.run(f"SELECT {texts} FROM a")
    return table.text().row(0)


def test_postgresql_types_survive(postgres):
    postgres.run("CREATE TYPE mood AS ENUM ('ok')")
    cells = [
        ("uuid", UUID),
        ("inet", "'10.0.0.1'"),
        ("varchar(5)", "'ab'"),
        ("char(3)", "'a'"),
        ("mood", "'ok'"),
        ("jsonb", """'{"a": [1]}'"""),
        ("numeric", "1.500"),
        ("numeric(5,2)", "'NaN'"),
        ("money", "3"),
        ("real", "0.1"),
        ("float8", "'NaN'"),
        ("date", "'infinity'"),
        ("date", "'0044-03-15 BC'"),
        ("time", "'24:00'"),
        ("timestamp(0)", "'2020-01-01'"),
        ("timestamptz", "'2020-01-01 10:00+05:30'"),
        ("interval", "'1 mon 2 days'"),
        ("integer[]", "'{{1,2},{3,4}}'"),
        ("varchar(3)[]", "'{a,b}'"),
        ("point", "'(1,2)'"),
    ]
    describe = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{}'::regclass"
    assert copy(postgres, cells, describe + " ORDER BY attnum")[:2] == (UUID.strip("'"), "10.0.0.1")


def test_duckdb_types_survive(duck):
    cells = [
        ("uuid", UUID),
        ("hugeint", str(2**126 + 1)),
        ("enum('ok', 'it''s')", "'ok'"),
        ("json", """'{"a": [1]}'"""),
        ("date", "'infinity'"),
        ("interval", "'1 month 2 days'"),
        ("map(text, int)", "map {'a, b': 1}"),
        ("struct(a int, b text[])", "{'a': 1, 'b': ['x']}"),
        ("int[2]", "[1, 2]"),
        ("timestamp_ns", "'2020-01-01 00:00:00.123456789'"),
        ("timetz", "'10:00:00+01'"),
        ("utinyint", "255"),
    ]
    assert copy(duck, cells, "DESCRIBE {}")[0] == UUID.strip("'")


def test_sqlite_types_survive(sqlite):
    cells = [("VARCHAR(5)", "'007'"), ("DECIMAL(8,2)", "5"), ("DATE", "'3 Sep 1961'"), ("BOOLEAN", "2")]
    assert copy(sqlite, cells, "PRAGMA table_info({})") == ("007", "5", "3 Sep 1961", "2")


def test_a_sqlite_column_may_mix_types(sqlite):
    sqlite.run("CREATE TABLE a (zip INTEGER)", "INSERT INTO a VALUES (10001), ('n/a')")
    table = read_table(sqlite("a"))
    assert table.frame["zip"].to_list() == ["10001", "n/a"]
    write_table(table.frame, sqlite("b"), like=table)
    assert sqlite.run("SELECT zip FROM b") == [(10001,), ("n/a",)]


def test_a_changed_value_is_not_forced_into_its_old_type(postgres):
    postgres.run("CREATE TABLE a AS SELECT 'NY'::varchar(2) AS state")
    write_table(pl.DataFrame({"state": ["New York"]}), postgres("b"), like=read_table(postgres("a")))
    assert postgres.run("SELECT state FROM b") == [("New York",)]


def test_a_uuid_crosses_engines(postgres, duck):
    postgres.run(f"CREATE TABLE a AS SELECT {UUID}::uuid AS id, '10.0.0.1'::inet AS host")
    table = read_table(postgres("a"))
    write_table(table.frame, duck("b"), like=table)
    assert duck.run("SELECT typeof(id), typeof(host) FROM b") == [("UUID", "VARCHAR")]


def test_the_servers_date_style_and_zone_do_not_matter(postgres):
    write_table(COMMON.select("born", "sent"), postgres("t"))
    odd = postgres("t&options=-c DateStyle=German -c TimeZone=Asia/Kolkata")
    assert_frame_equal(read_table(odd).frame, COMMON.select("born", "sent"))
