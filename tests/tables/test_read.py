import gzip
import io
import json
import zipfile

import polars as pl
import pytest

from onefold.errors import TableError
from onefold.tables import limits, read_table, read_tables


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"\xef\xbb\xbf", "empty"),
        ("a.csv", b" \n\n", "empty"),
        ("a.jsonl", b"\n", "empty"),
        ("a.csv.gz", gzip.compress(b""), "empty"),
        ("a.csv.gz", gzip.compress(b"name\nAnn\n")[:-5], "incomplete gzip"),
        ("a.csv", bytes(range(256)) * 4, "not look like text"),
        ("a.parquet", b"name\nAnn\n", "not a Parquet file"),
        ("a.xlsx", b"PK\x03\x04 cut short", "not open as a workbook"),
    ],
)
def test_a_bad_file_gets_one_message(read, name, content, cause):
    with pytest.raises(TableError, match=f"Cannot read .*{name}: .*{cause}"):
        read(content, name)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(TableError, match="no such file"):
        read_table(tmp_path / "a.csv")
    with pytest.raises(TableError, match="folder holds no"):
        read_table(tmp_path)


def test_a_name_is_not_a_pattern(read):
    assert read(gzip.compress(b"name\nAnn\n"), "list [1].CSV.gz").name == "list [1]"


def test_sources_get_distinct_names(tmp_path):
    paths = [tmp_path / "old" / "a.csv", tmp_path / "new" / "a.csv", tmp_path / "new" / "b.csv"]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("name\nAnn\n")
    assert [table.name for table in read_tables([*paths, paths[2]])] == ["old/a", "new/a", "b", "b_2"]
    assert [table.name for table in read_tables(paths, names=["x", "y", "z"])] == ["x", "y", "z"]
    with pytest.raises(TableError, match="one name for each input"):
        read_tables(paths, names=["x", "y", "x"])


@pytest.mark.parametrize("rows_above", [0, 200])
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_the_limit_on_a_cell(read, rows_above, line_end):
    text = "name,note\n" + "Ann,x\n" * rows_above + "Bob," + "é" * limits.MAX_CELL_CHARACTERS
    text = text.replace("\n", line_end)
    assert read(text).frame.height == rows_above + 1
    with pytest.raises(TableError, match="limit of 1,000,000 characters"):
        read(text + "é")


def test_the_limit_on_columns(read):
    names = [f"c{i}" for i in range(limits.MAX_COLUMNS + 1)]
    for content, name in [(",".join(names), "a.csv"), (json.dumps(dict.fromkeys(names)), "a.jsonl")]:
        with pytest.raises(TableError, match="limit is 10,000"):
            read(content, name)


def test_the_limit_on_extra_cells(read):
    with pytest.raises(TableError, match="line 202 has 60 cells"):
        read("name,city\n" + "Ann,York\n" * 200 + ",".join("x" * 60))


def test_the_limit_on_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**16)
    text = b"a\n" * 2**20
    archive, parquet = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("xl/worksheets/sheet1.xml", text)
    pl.select(a=pl.repeat(0, 2**20)).write_parquet(parquet)
    files = {
        "a.csv.gz": gzip.compress(text),
        "a.xlsx": archive.getvalue(),
        "a.parquet": parquet.getvalue(),
        "a.csv": ",".join(f"c{i}" for i in range(500)) + "\n" * 5000,
        "a.jsonl": "".join(f'{{"k{i}": 1}}\n' for i in range(1000)),
    }
    for name, content in files.items():
        with pytest.raises(TableError, match="unpacks to more than"):
            read(content, name)
