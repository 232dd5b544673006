"""Measure the store: accuracy in batches, the cost of adding, and what a kill leaves.

python benchmarks/store.py SMALL LARGE [--only accuracy|speed|kills] [--batches 20] [--kills 100]

SMALL and LARGE are labelled folders of one kind, such as 100,000 and a million people.
"""

import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import polars as pl
from common import Dataset, make_parser, open_datasets, print_header, print_row

import onefold

BATCH, REPEATS = 1000, 7
COMMAND = [sys.executable, "-m", "onefold"]


def accuracy(dataset: Dataset, batches: int, folder: Path) -> None:
    rows = pl.concat(dataset.read_inputs(), how="diagonal")
    whole = dataset.score(onefold.dedupe(rows, id="id").records).f1
    size, unexplained, moved = -(-rows.height // batches), 0, 0
    with onefold.Store(folder / f"{dataset.name}-batches.db") as store:
        before = pl.DataFrame(schema={"id": pl.String, "entity_id": pl.Int64})
        for batch in rows.iter_slices(size):
            change = store.add(batch, id="id")
            after = store.export().select("id", "entity_id")
            changed = before.join(after.rename({"entity_id": "other_entity_id"}), on="id").filter(
                pl.col("entity_id") != pl.col("other_entity_id")
            )
            recorded = store.history(since=change.number - 1, rows=False)
            unexplained += changed.join(recorded, on=["entity_id", "other_entity_id"], how="anti").height
            before, moved = after, moved + changed.height
        found = dataset.score(before).f1
    print_row(
        [
            dataset.name,
            f"{whole:.4f}",
            f"{found:.4f}",
            f"{found - whole:+.4f}",
            f"{moved:,}",
            str(unexplained),
        ]
    )


def timed(work: Callable[..., object], *arguments: object, **options: object) -> tuple[float, float]:
    """Wall and processor seconds, the latter with those of child processes."""
    start, spent = time.perf_counter(), sum(os.times()[:4])
    work(*arguments, **options)
    return time.perf_counter() - start, sum(os.times()[:4]) - spent


def command(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def speed(dataset: Dataset, folder: Path) -> list[tuple[float, float]]:
    """The last rows are held back, and added a batch at a time."""
    rows, path = dataset.read_inputs()[0], folder / f"{dataset.name}.db"
    size = min(BATCH, rows.height // 100)
    held = list(rows.tail(2 * REPEATS * size).iter_slices(size))
    rows.head(-2 * REPEATS * size).write_csv(first := folder / "first.csv")
    dedupe = timed(command, "dedupe", first, "-o", folder / "out.csv")
    load = timed(command, "store", "add", path, first, "--id", "id", "--source", "s")
    cold = []
    for batch in held[:REPEATS]:
        batch.write_csv(more := folder / "more.csv")
        cold.append(timed(command, "store", "add", path, more, "--source", "s"))
    with onefold.Store(path) as store:
        store.match(held[0].row(0, named=True))
        warm = [timed(store.add, batch, source="s") for batch in held[REPEATS:]]
        one = [timed(store.match, batch.row(0, named=True)) for batch in held]
        removal = timed(store.remove, rows["id"][0])
    times = [dedupe, load, *(_median(found) for found in (cold, warm, one)), removal]
    cells = [f"{wall:.2f} ({processor:.2f})" for wall, processor in times]
    print_row([dataset.name, *cells, f"{path.stat().st_size / 1e6:,.0f}"])
    return times


def _median(times: list[tuple[float, float]]) -> tuple[float, float]:
    return statistics.median(wall for wall, _ in times), statistics.median(spent for _, spent in times)


ADDER = """
import sys, time, onefold
with onefold.Store(sys.argv[1]) as store:
    store.match(dict.fromkeys(store.columns, ""))
    print(flush=True)
    start = time.perf_counter()
    store.add(sys.argv[2], source="s")
print(time.perf_counter() - start)
"""


def kills(dataset: Dataset, count: int, folder: Path) -> None:
    """Kill a process at a random moment between the start of its `add` and the closing of the store."""
    rows = dataset.read_inputs()[0].head(24_000)
    base, path, more = folder / "base.db", folder / "killed.db", folder / "more.csv"
    rows.tail(rows.height // 6).write_csv(more)
    with onefold.Store(base) as store:
        store.add(rows.head(-(rows.height // 6)), id="id", source="s")
        none = store.export()

    def attempt(delay: float | None) -> tuple[str, pl.DataFrame]:
        shutil.copy(base, path)
        with subprocess.Popen(
            [sys.executable, "-c", ADDER, path, more], stdout=subprocess.PIPE, text=True
        ) as adder:
            adder.stdout.readline()
            if delay is not None:
                time.sleep(delay)
                adder.kill()
            said = adder.stdout.read()
        with onefold.Store(path) as store, closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            return said, store.export()

    took, everything = attempt(None)
    dice = random.Random(0)
    left = [attempt(dice.uniform(0, 1.1 * float(took)))[1] for _ in range(count)]
    counts = [sum(found.equals(wanted) for found in left) for wanted in (none, everything)]
    print_header(["Kills", "None of the batch", "All of it", "Anything else"])
    print_row([str(number) for number in (count, *counts, count - sum(counts))])


def main(arguments: list[str] | None = None) -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=["accuracy", "speed", "kills"])
    parser.add_argument("--batches", type=int, default=20)
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args(arguments)
    datasets = open_datasets(parser, options.folders)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with onefold.Store(folder / "warm.db") as store:  # so that no timing includes compiling
            store.add(datasets[0].read_inputs()[0].head(2000))
        if options.only in (None, "accuracy"):
            print_header(["Data", "F1 of dedupe", "F1 in batches", "Gap", "Ids changed", "Unrecorded"])
            for dataset in datasets if options.only else datasets[:1]:
                accuracy(dataset, options.batches, folder)
        if options.only in (None, "speed"):
            print("\nWall seconds (processor seconds)\n")
            titles = [
                "dedupe",
                "First load",
                "Add: command",
                "Add: open store",
                "Match a row",
                "Remove a row",
            ]
            print_header(["Data", *titles, "MB"])
            times = [[wall for wall, _ in speed(dataset, folder)] for dataset in datasets]
            small, large = times[0], times[-1]
            print(f"\nFirst load over dedupe: {large[1] / large[0]:.1f}.", end=" ")
            print(f"Add to an open store over dedupe: {large[3] / large[0]:.3f}.")
            print(
                f"Large over small: {large[2] / small[2]:.2f} by command, {large[3] / small[3]:.2f} open.\n"
            )
        if options.only in (None, "kills"):
            kills(datasets[0], options.kills, folder)


if __name__ == "__main__":
    main()
