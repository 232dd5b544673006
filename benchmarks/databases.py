"""Time `onefold dedupe` from file to file, and from table to table in each database.

PostgreSQL is a throwaway server on loopback with default settings. Each figure is the median over whole
processes, and CPU time leaves the server out. The exit status is 1 if a database's result differs from the
file's, or if PostgreSQL takes more than twice the file's time.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import print_header, print_row
from postgres_server import find_programs, postgres_server

from onefold import read_table, write_table

LIMIT = 2.0
FILE = "File"
ENGINES = ("PostgreSQL", "SQLite", "DuckDB")


def dedupe(source: str, output: str) -> tuple[float, float]:
    """The wall and CPU seconds of one run."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "onefold", "dedupe", source, "-o", output]
    done = subprocess.run(command, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode:
        sys.exit(done.stderr)
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file to deduplicate")
    parser.add_argument("--runs", type=int, default=3, help="runs of each route")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    options = parser.parse_args(arguments)
    if not (programs := find_programs()):
        parser.error("PostgreSQL's initdb was not found. Install the server, or put it on the PATH.")

    with TemporaryDirectory() as scratch, postgres_server(programs) as server:
        bases = dict(
            zip(
                ENGINES,
                (server, f"sqlite:///{scratch}/a.sqlite", f"duckdb:///{scratch}/a.duckdb"),
                strict=True,
            )
        )
        routes = {FILE: (str(options.file), f"{scratch}/out.csv")}
        rows = read_table(options.file).frame
        for name in options.engines:
            routes[name] = f"{bases[name]}?table=given", f"{bases[name]}?table=found&replace=true"
            write_table(rows, routes[name][0])
        write_table(rows.head(2000), sample := f"{scratch}/sample.csv")
        dedupe(sample, routes[FILE][1])  # compiles the kernels
        # In turns, so that a busy spell of the machine falls on all routes alike.
        rounds = [{name: dedupe(*route) for name, route in routes.items()} for _ in range(options.runs)]
        walls = {name: median(times[name][0] for times in rounds) for name in routes}
        expected = read_table(routes[FILE][1]).frame.drop("match_probability")

        print_header(["In and out", "Rows", "Seconds", "CPU seconds", "Times the file's", "Same result"])
        passed = walls.get("PostgreSQL", 0) <= LIMIT * walls[FILE]
        for name, (_, output) in routes.items():
            same = read_table(output).text().drop("match_probability").equals(expected)
            passed &= same
            cpu = median(times[name][1] for times in rounds)
            figures = [f"{figure:.2f}" for figure in (walls[name], cpu, walls[name] / walls[FILE])]
            print_row([name, f"{len(rows):,}", *figures, "yes" if same else "no"])
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
