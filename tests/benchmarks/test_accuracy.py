import shlex
import sys
from importlib import import_module
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="commands are quoted for a POSIX shell")

OURS = """
import sys
assert sys.argv[1] == "link" and len(sys.argv) == 6
open(sys.argv[-1], "w").write("id,entity_id\\na1,1\\nb1,1\\na3,2\\na4,2\\n")
print("Estimated precision 0.987, recall 0.962.", file=sys.stderr)
"""
PEER = "import shutil, sys; print('chatter'); shutil.copy(sys.argv[1] + '/truth.csv', sys.argv[2])"


def python(script: str) -> str:
    return shlex.join([sys.executable, "-c", script])


def accuracy(*arguments: object) -> int:
    return import_module("accuracy").main([str(argument) for argument in arguments])


def test_a_race_scores_both_sides(shops: Path, capsys: pytest.CaptureFixture[str]) -> None:
    assert accuracy(shops, "--command", python(OURS), "--race", python(PEER)) == 0
    titles, _, cells = (line[2:-2].split(" | ") for line in capsys.readouterr().out.splitlines()[:3])
    row = dict(zip(titles, cells, strict=True))
    assert (row["Set"], row["Precision"], row["Recall"]) == ("shops", "1.0000", "0.5000")
    assert (row["Estimated precision"], row["Peer F1"]) == ("0.987", "1.0000")


@pytest.mark.parametrize(
    ("script", "told"), [("exit('no luck')", "\nno luck"), ("pass", "needs the columns")]
)
def test_a_failure_is_shown(script: str, told: str, shops: Path, capsys: pytest.CaptureFixture[str]) -> None:
    assert accuracy(shops, "--command", python(script)) == 1
    printed = capsys.readouterr()
    assert "failed" in printed.out
    assert told in printed.err


def test_folders_are_checked_before_any_run(shops: Path, capsys: pytest.CaptureFixture[str]) -> None:
    (shops / "truth.csv").unlink()
    with pytest.raises(SystemExit, match="2"):
        accuracy(shops, "--command", python(OURS))
    assert "has no truth.csv" in capsys.readouterr().err
