import os

import polars as pl
import pytest

from onefold.errors import TableError
from onefold.tables import check_format, check_outputs, whole_file, write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), whole_file(old) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


@posix
def test_writing_keeps_a_link_and_the_mode(old):
    old.chmod(0o600)
    link = old.with_name("link.csv")
    link.symlink_to(old)
    write_table(pl.DataFrame({"a": [1]}), link)
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "a\n1\n", 0o600)


@posix
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_output_that_is_an_input_is_refused(old, link):
    other = old.with_name("other.csv")
    getattr(other, link)(old)
    with pytest.raises(TableError, match="would overwrite the input"):
        check_outputs([other], [old])


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["a.csv", "./a.csv"], "its own file"),
        (["-", "-"], "its own file"),
        (["no/a.csv"], "Create it"),
        (["."], "folder"),
    ],
)
def test_outputs_that_cannot_work_are_refused(tmp_path, monkeypatch, outputs, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TableError, match=cause):
        check_outputs(outputs, [])


def test_streams_frames_and_absent_options_pass(old):
    check_outputs(["-", None, old], ["-", None, pl.DataFrame()])


@pytest.mark.parametrize("name", ["out", "out.xls", "out.xlsx.gz", "out.gz"])
def test_an_unknown_extension_is_refused(name):
    with pytest.raises(TableError, match=r"End it in \.csv"):
        check_format(name)


def test_the_same_table_gives_the_same_gzip_bytes(tmp_path):
    for name in ("a.csv.gz", "b.csv.gz"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / name)
    assert (tmp_path / "a.csv.gz").read_bytes() == (tmp_path / "b.csv.gz").read_bytes()
