from pathlib import Path

import polars as pl
import pytest

import onefold
from onefold.cli import run

TABLES = ("golden", "origins", "kept", "removed", "mailing")


@pytest.fixture(autouse=True)
def lists(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    rows = onefold.generate(400, seed=2)
    for name, part in (("a", rows[:200]), ("b", rows[200:380]), ("stop", rows[380:])):
        part.write_csv(f"{name}.csv")


def test_the_files_are_the_librarys_tables(capsys: pytest.CaptureFixture[str]) -> None:
    files = " ".join(f"--{name} {name}.parquet" for name in TABLES)
    command = f"dedupe a.csv b.csv -o out.csv {files} --priority b.csv,a --suppress stop.csv --report r.html"
    assert run(command.split()) == 0
    result = onefold.dedupe("a.csv", "b.csv", households=True, priority=["b", "a"], suppress="stop.csv")
    for name in TABLES:
        assert pl.read_parquet(f"{name}.parquet").equals(getattr(result, name))
    assert result.summary.suppressed
    said = capsys.readouterr().err
    assert all(
        words in said for words in ("a: 200 input", "All lists: 380 input", "on both a and b", "households")
    )
    assert "Overlap" in Path("r.html").read_text(encoding="utf-8")


def test_a_link_can_be_joined() -> None:
    assert run(["link", "a.csv", "b.csv", "-o", "o.csv", "--joined", "j.csv", "--join", "inner"]) == 0
    joined = pl.read_csv("j.csv")
    assert (joined["true_entity"] == joined["true_entity_b"]).mean() > 0.9


def test_explain_prints_the_librarys_words(capsys: pytest.CaptureFixture[str]) -> None:
    assert run(["explain", "a.csv", "--rows", "C000001", "C000002"]) == 0
    assert capsys.readouterr().out.strip() == str(onefold.dedupe("a.csv").explain("C000001", "C000002"))


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ("--suppress stop.csv --kept stop.csv", "overwrite"),
        ("--joined j.csv", "two or more"),
        ("b.csv --joined j.csv --join full", "left, inner, outer"),
        ("--join inner", "--joined"),
        ("--report r.pdf", ".html"),
    ],
)
def test_mistakes_write_nothing(options: str, fix: str, capsys: pytest.CaptureFixture[str]) -> None:
    assert run(f"dedupe a.csv {options} -o out.csv".split()) == 2
    assert fix in capsys.readouterr().err
    assert not Path("out.csv").exists()
