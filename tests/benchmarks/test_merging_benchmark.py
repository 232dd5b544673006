from importlib import import_module
from pathlib import Path

import pytest

PEOPLE = """id,first_name,last_name,birth_date,street,zip
1,Annn,Lee,1970-03-04,4 Mill Rd,62701
2,Ann,Lee,1970-03-04,4 Mill Road,62701
3,Ann,Lee,1970-03-04,4 Mill Rd,
4,Bo,Lee,1941-11-20,4 Mill Rd,62701
5,Cyrus,Day,1985-07-09,9 Elm St,10455
"""
TRUTH = """id,entity,household,first_name,birth_date
1,1,1,Ann,1970-03-04
2,1,1,Ann,1970-03-04
3,1,1,Ann,1970-03-04
4,2,1,Bo,1941-11-20
5,3,3,Cyrus,1985-07-09
"""


def test_it_scores_a_folder(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    (tmp_path / "a.csv").write_text(PEOPLE)
    (tmp_path / "truth.csv").write_text(TRUTH)
    import_module("merging").main([str(tmp_path), "--repeats", "0", "--listed", "1"])
    table = capsys.readouterr().out
    for row in ("Household F1 | 1.0000", "Wrong golden values | 0", "first row | 1", "add up | yes"):
        assert row in table
