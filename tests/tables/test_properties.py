"""Any table comes back unchanged or gets one of our errors; no bytes give a traceback."""

import contextlib
import csv
import io

import polars as pl
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from onefold.errors import TableError
from onefold.tables import read_table, write_table
from onefold.tables.records import read_irregular, read_regular

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example overwrites the one file
)
awkward = st.sampled_from([*",;\t|\"'\\\r\n =#1aé\ufeff", "\r\n", "_x000D_", "<r>", "</r>", "NA"])
cells = st.none() | st.text() | st.lists(awkward, max_size=6).map("".join)


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(["name", "a b", "Größe", "a,b", "#"]), min_size=1, unique=True))
    assume(names != ["a,b"])  # no reader could tell this from two names
    rows = draw(st.lists(st.lists(cells, min_size=len(names), max_size=len(names)), min_size=1, max_size=6))
    return names, rows


def filled(rows):
    """Delimited text and sheets cannot tell an empty cell from none, and we leave out empty rows."""
    blank = pl.Series([cell or "" for row in rows for cell in row], dtype=pl.String).str.strip_chars() == ""
    flags = iter(blank)
    return [[cell or None for cell in row] for row in rows if sum(not next(flags) for _ in row)]


def check_comes_back(path, names, rows):
    try:
        table = read_table(path)
    except TableError:
        return
    if len(names) == 1 and "left out above it" in " ".join(table.notes):
        return  # one name over rows that all hold a separator is also a title over a table; the user is told
    assert (table.frame.columns, filled(table.frame.rows())) == (names, filled(rows))
    ends_early = path.suffix == ".xlsx"  # a sheet has no trace of empty rows at its end
    assert table.frame.height == len(rows) or "empty row" in " ".join(table.notes) or ends_early


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.xlsx", "a.jsonl", "a.parquet"])
@quick
@given(table=tables())
def test_what_we_write_comes_back(tmp_path, name, table):
    names, rows = table
    write_table(pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row"), tmp_path / name)
    check_comes_back(tmp_path / name, names, rows)


@quick
@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_others_write_comes_back(tmp_path, table, separator, quoting, encoding):
    names, rows = table
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([names, *rows])
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode(encoding))
    check_comes_back(tmp_path / "a.csv", names, rows)


@settings(quick, max_examples=300)
@given(st.lists(st.sampled_from([",", "\n", "\r\n", "\r", '"', '""', '"x"', '"\n,"', "a", " "])).map("".join))
def test_both_parsers_agree(body):
    layout = f"a,b,c\n{body}".encode(), ",", 0, 3
    if (regular := read_regular(*layout)) is not None:
        assert filled(regular.rows()) == filled(read_irregular(*layout)[0].rows())


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl", "a.parquet"])
@quick
@given(content=st.binary() | st.lists(awkward).map(lambda parts: "".join(parts).encode()))
def test_no_content_gives_a_traceback(read, name, content):
    with contextlib.suppress(TableError):
        read(content, name).text()
