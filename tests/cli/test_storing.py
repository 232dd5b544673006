from pathlib import Path

import polars as pl
import pytest

from onefold import Store
from onefold.cli import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id,name,born\n1,Robert Ashgrove,1961-09-03\n2,Greta Lindqvist,1975-06-14\n")
    Path("b.csv").write_text("id,name,born\n3,Bob Ashgrove,3 Sep 1961\n2,Greta Lindquist,1975-06-14\n")
    assert command("store add s.db a.csv --id id --source crm") == 0


def command(line):
    return run(line.split())


def test_the_commands_do_what_python_does(capsys):
    assert command("store add s.db b.csv --source crm") == 0
    assert "1 added, 1 updated" in capsys.readouterr().err
    assert command("store export s.db -o out.parquet --golden golden.parquet --since 1") == 0
    with Store("s.db") as store:
        assert pl.read_parquet("out.parquet").equals(store.export(since=1))
        assert pl.read_parquet("golden.parquet").equals(store.export(since=1, golden=True))
    assert command("store history s.db --entity 2") == 0
    assert "crm:2 changed in name; it was" in capsys.readouterr().out
    for line in ("remove s.db 2", "refit s.db --threshold 0.6", "history s.db -o events.csv", "history s.db"):
        assert command(f"store {line}") == 0
    assert "entity 2 has no rows left" in capsys.readouterr().out
    assert "Lindq" not in Path("events.csv").read_text()
    assert not list(Path().glob("s.db-*"))


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("add a.csv b.csv", "not a onefold store"),
        ("add s.db", "No table"),
        ("add nowhere/s.db a.csv", "folder"),
        ("remove s.db", "--rows"),
        ("export s.db -o s.db", "would overwrite"),
        ("export t.db -o out.csv", "no store t.db"),
        ("history s.db --entity 9", "last id is 2"),
    ],
)
def test_mistakes_name_their_fix(line, fix, capsys):
    assert command(f"store {line}") == 2
    assert fix in capsys.readouterr().err
