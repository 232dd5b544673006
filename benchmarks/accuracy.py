"""Print pairwise accuracy, wall time and peak memory on labelled folders, as a Markdown table."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import polars as pl
from common import Dataset, make_parser, open_datasets, print_header, print_row, read_csv

from onefold.errors import OnefoldError
from onefold.evaluation import Scores

STOPWATCH = Path(__file__).with_name("stopwatch.py")
ESTIMATE = re.compile(r"Estimated\s+precision\s+(\d+(?:\.\d+)?)")
MEASURES = ["Precision", "Recall", "F1", "Seconds", "Peak MB"]


@dataclass(frozen=True)
class Run:
    """One whole process, from start-up to the written file."""

    scores: Scores
    seconds: float
    peak_bytes: int | None
    estimated_precision: float | None


def run(dataset: Dataset, command: list[str], entity_column: str) -> Run | None:
    """Run `command OUT.csv` and score what it wrote. A failure is told on standard error."""
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out.csv")
        done = subprocess.run(
            [sys.executable, STOPWATCH, *command, out],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        problem = done.stderr[-2000:]
        if done.returncode == 0:
            try:
                found = read_csv(out, ["id", entity_column]).rename({entity_column: "entity_id"})
                estimate = ESTIMATE.search(done.stderr)
                return Run(
                    dataset.score(found),
                    estimated_precision=float(estimate[1]) if estimate else None,
                    **json.loads(done.stdout),
                )
            except (OSError, OnefoldError, pl.exceptions.PolarsError) as error:
                problem = f"Its output needs the columns id and {entity_column}, one row a record: {error}"
    print(f"{dataset.name}: `{shlex.join(command)}` failed.\n{problem}", file=sys.stderr)
    return None


def measure_cells(result: Run | None) -> list[str]:
    if result is None:
        return ["failed"] + [""] * (len(MEASURES) - 1)
    scores = result.scores
    memory = "" if result.peak_bytes is None else f"{result.peak_bytes / 1e6:,.0f}"
    return [
        f"{scores.precision:.4f}",
        f"{scores.recall:.4f}",
        f"{scores.f1:.4f}",
        f"{result.seconds:.2f}",
        memory,
    ]


def our_cells(ours: Run | None) -> list[str]:
    estimate = ours.estimated_precision if ours else None
    rows = f"{ours.scores.rows:,}" if ours else ""
    return [rows, *measure_cells(ours), "" if estimate is None else f"{estimate:.3f}"]


def peer_cells(peer: Run | None, ours: Run | None) -> list[str]:
    return [*measure_cells(peer), f"{peer.seconds / ours.seconds:.2f}" if peer and ours else ""]


def mean_f1(runs: list[Run | None]) -> str:
    """A failed run counts as 0, so that failing never raises the mean."""
    return f"{mean(result.scores.f1 if result else 0 for result in runs):.4f}"


def command_line(text: str) -> list[str]:
    """Split a command. Its program may also lie beside this Python, in an environment not activated."""
    words = shlex.split(text, posix=os.name == "posix")
    program = words and (shutil.which(words[0]) or shutil.which(words[0], path=Path(sys.executable).parent))
    if not program:
        raise argparse.ArgumentTypeError(f'cannot find the program of "{text}". Give its whole path.')
    return [program, *words[1:]]


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--command", type=command_line, default="onefold", help="how to start onefold")
    parser.add_argument(
        "--race",
        type=command_line,
        metavar="PEER",
        help="also run `PEER FOLDER OUT.csv`, which writes id,entity",
    )
    options = parser.parse_args(arguments)
    datasets = open_datasets(parser, options.folders)

    peer_titles = [
        "Peer precision",
        "Peer recall",
        "Peer F1",
        "Peer seconds",
        "Peer peak MB",
        "Times as fast",
    ]
    print_header(["Set", "Rows", *MEASURES, "Estimated precision", *(peer_titles if options.race else [])])
    ours: list[Run | None] = []
    peers: list[Run | None] = []
    for dataset in datasets:
        command = [*options.command, dataset.task, *map(str, dataset.inputs), "-o"]
        ours.append(run(dataset, command, "entity_id"))
        cells = [dataset.name, *our_cells(ours[-1])]
        if options.race:
            peers.append(run(dataset, [*options.race, str(dataset.folder)], "entity"))
            cells += peer_cells(peers[-1], ours[-1])
        print_row(cells)
    print(f"\nMean F1 {mean_f1(ours)}" + (f", peer {mean_f1(peers)}." if peers else "."))
    return int(None in ours + peers)


if __name__ == "__main__":
    sys.exit(main())
