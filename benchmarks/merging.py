"""Score households, golden records and suppression on a list of people, and time the finished output.

The folder's truth.csv needs id, entity, household, first_name and birth_date. A household with a
dot in its name is one that somebody moved to.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from accuracy import STOPWATCH
from common import Dataset, make_parser, open_datasets, print_header, print_row, read_csv

import onefold

LIFELONG = ("first_name", "birth_date")


def quality(rows: pl.DataFrame, truth: pl.DataFrame) -> dict[str, str]:
    """`truth` has a row for each of `rows`, in their order."""
    result = onefold.dedupe(rows, households=True)
    settled = ~pl.col("household").str.contains(".", literal=True).any().over("entity")
    homes = truth.with_columns(entity_id=result.records["household_id"]).filter(settled)
    scores = onefold.evaluate(homes.select("entity_id", true_entity="household"))
    firsts = result.records["entity_id"].is_first_distinct()
    judged = result.golden["entity_size"] >= 3

    def wrong(values: pl.DataFrame) -> int:
        right = truth.filter(firsts)
        faults = (values[c].str.to_lowercase().ne_missing(right[c].str.to_lowercase()) for c in LIFELONG)
        return sum((fault & judged).sum() for fault in faults)

    return {
        "Household F1": f"{scores.f1:.4f}",
        "Wrong golden values": f"{wrong(result.golden):,}",
        "Wrong in each entity's first row": f"{wrong(rows.filter(firsts)):,}",
    }


def suppression(rows: pl.DataFrame, truth: pl.DataFrame, listed: int) -> dict[str, str]:
    moved = pl.int_range(rows.height, eager=True).shuffle(seed=1) < listed
    result = onefold.dedupe(rows.filter(~moved), suppress=rows.filter(moved))
    due = truth["entity"].filter(~moved).is_in(truth["entity"].filter(moved).implode())
    taken = result.records["suppressed"]
    adds_up = all(total == sum(parts) for _, total, *parts in result.counts.rows())
    return {
        f"Rows of {listed:,} listed people taken out": f"{(due & taken).sum() / max(due.sum(), 1):.2%}",
        "Rows taken out that are someone else's": f"{(taken & ~due).sum() / max(taken.sum(), 1):.2%}",
        "The counts add up": "yes" if adds_up else "no",
    }


def cost(dataset: Dataset, command: list[str], repeats: int) -> dict[str, str]:
    """The fastest of several whole processes, with and without the extra outputs, taken in turn."""
    with TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        plain = [
            sys.executable,
            STOPWATCH,
            *command,
            "dedupe",
            *dataset.inputs,
            "-o",
            Path(scratch, "out.csv"),
        ]
        full = [*plain, "--golden", Path(scratch, "golden.csv"), "--households", "--report", report]
        runs = [
            json.loads(subprocess.run(one, capture_output=True, check=True).stdout)["seconds"]
            for one in [plain, full] * repeats
        ]
        without, with_all = min(runs[::2]), min(runs[1::2])
        return {
            "Seconds": f"{without:.2f}",
            "With golden rows, households and report": f"{with_all:.2f} ({with_all / without - 1:+.0%})",
            "Report, MB": f"{report.stat().st_size / 1e6:.2f}",
        }


def main(arguments: list[str] | None = None) -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--listed", type=int, default=2000, help="rows to move to the suppression list")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each kind; 0 for none")
    parser.add_argument("--command", default="onefold", help="how to start onefold")
    args = parser.parse_args(arguments)
    datasets = open_datasets(parser, args.folders)
    figures = []
    for dataset in datasets:
        rows = dataset.read_inputs()[0]
        truth = rows.select("id").join(read_csv(dataset.truth), on="id", maintain_order="left")
        if missing := {"household", *LIFELONG} - set(truth.columns):
            parser.error(f"{dataset.truth} lacks {', '.join(sorted(missing))}.")
        timed = cost(dataset, shlex.split(args.command), args.repeats) if args.repeats else {}
        figures.append(quality(rows, truth) | suppression(rows, truth, args.listed) | timed)
    print_header(["Figure", *(dataset.name for dataset in datasets)])
    for name in figures[0]:
        print_row([name, *(one[name] for one in figures)])


if __name__ == "__main__":
    main()
