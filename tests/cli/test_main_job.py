import os
import subprocess
import sys

import polars as pl
import pytest

import onefold
from onefold.cli import run


@pytest.fixture
def folder(customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers.write_csv("in.csv")
    return tmp_path


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_command_gives_what_python_gives(folder, capsys):
    assert (
        run(["dedupe", "in.csv", "-o", "out.parquet", "--pairs", "pairs.csv", "--save-model", "m.json"]) == 0
    )
    expected = onefold.dedupe("in.csv")
    assert pl.read_parquet("out.parquet").equals(expected.records)
    assert pl.read_csv("pairs.csv").height == expected.pairs.height
    printed = capsys.readouterr()
    assert not printed.out
    assert "customer_id (a row id)" in printed.err
    assert run(["dedupe", "in.csv", "-o", "again.parquet", "--model", "m.json"]) == 0
    assert pl.read_parquet("again.parquet").equals(expected.records)


def test_generate_profile_link_and_evaluate(folder, capsys):
    assert run(["generate", "-o", "more.csv.gz", "--rows", "300", "--seed", "2"]) == 0
    assert run(["profile", "in.csv", "more.csv.gz", "--link", "-o", "spec.toml"]) == 0
    assert "given_name by name" in capsys.readouterr().out
    assert run(["link", "in.csv", "more.csv.gz", "-o", "out.csv", "--spec", "spec.toml"]) == 0
    assert set(pl.read_csv("out.csv", infer_schema=False)["source"]) == {"in", "more"}
    assert run(["dedupe", "more.csv.gz", "-o", "out.csv"]) == run(["evaluate", "out.csv"]) == 0
    assert "B-cubed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv", "-o", "out.csv"], "absent.csv"),
        (["empty.csv", "-o", "out.csv"], "empty"),
        (["in.csv", "-o", "in.csv"], "overwrite"),
        (["in.csv", "-o", "out.csv", "--spec", "absent.toml"], "absent.toml"),
        (["in.csv", "-o", "out.csv", "--id", "key"], "no id column"),
    ],
)
def test_a_user_error_is_one_line_and_status_2(folder, capsys, arguments, cause):
    (folder / "empty.csv").touch()
    assert run(["dedupe", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (folder / "out.csv").exists()


def test_a_header_without_rows_gives_an_empty_result(folder):
    (folder / "none.csv").write_text("name,email\n")
    assert run(["dedupe", "none.csv", "-o", "out.csv"]) == 0
    assert (folder / "out.csv").read_text() == "name,email,entity_id,entity_size,match_probability\n"


def test_help_loads_neither_polars_nor_numba():
    done = python("-X", "importtime", "-m", "onefold", "--help")
    assert "dedupe" in done.stdout
    assert "polars" not in done.stderr
    assert "numba" not in done.stderr


def test_later_runs_compile_nothing_and_agree_at_any_thread_count(folder, customers):
    onefold.dedupe(customers.head(5))
    customers.select(company=pl.col("last_name") + " Ltd", town="city").write_csv("firms.csv")
    for inputs in (["dedupe", "in.csv"], ["link", "firms.csv", "firms.csv"]):
        outputs = []
        for threads in "13":
            done = python(
                "-m", "onefold", *inputs, "-o", "out.csv", POLARS_MAX_THREADS=threads, NUMBA_DEBUG_CACHE="1"
            )
            assert "data loaded" in done.stdout
            assert "data saved" not in done.stdout
            outputs.append((folder / "out.csv").read_bytes())
        assert outputs[0] == outputs[1]
