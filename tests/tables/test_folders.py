import polars as pl
import pytest

from onefold.errors import TableError
from onefold.tables import check_outputs, read_table


@pytest.fixture
def export(tmp_path):
    folder = tmp_path / "export"
    (folder / "_temporary").mkdir(parents=True)
    (folder / "crm-10.csv").write_text("name,city\nCy,Ely\n")
    (folder / "crm-2.csv").write_text("name\nBo\n")
    pl.DataFrame({"name": ["Ann"]}).write_parquet(folder / "a.parquet")
    for other in ("_SUCCESS", ".a.parquet.crc", "notes.md", "_temporary/x.csv"):
        (folder / other).write_text("name\nnobody\n")
    return folder


def test_a_folder_is_one_table(export):
    table = read_table(export)
    assert (table.name, table.frame.rows()) == ("export", [("Ann", None), ("Bo", None), ("Cy", "Ely")])


def test_a_pattern_is_one_table(export):
    table = read_table(export / "crm-*.csv")
    assert (table.name, table.frame["name"].to_list()) == ("crm", ["Bo", "Cy"])
    with pytest.raises(TableError, match="no such file"):
        read_table(export / "web-*.csv")


def test_a_file_whose_name_looks_like_a_pattern(tmp_path):
    (tmp_path / "list[1].csv").write_text("name\nAnn\n")
    assert read_table(tmp_path / "list[1].csv").frame.height == 1


def test_no_file_of_a_folder_is_overwritten(export):
    with pytest.raises(TableError, match="would overwrite the input"):
        check_outputs([export / "crm-2.csv"], [export])
