"""Time every command, Python verb and HTTP route on a small and a large generated table.

python benchmarks/speed.py [--rows 1000 200000]
"""

import argparse
import contextlib
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2
import polars as pl
from common import print_header, print_row

import onefold

ONEFOLD = [sys.executable, "-m", "onefold"]
BATCH = 100
COMMANDS = [
    "generate -o made.csv --rows {rows}",
    "profile all.csv",
    "clean all.csv -o clean.csv",
    "dedupe all.csv -o out.csv",
    "dedupe all.csv -o x.csv --golden g.csv --mailing m.csv --report r.html",
    "dedupe all.csv -o x.csv --suppress batch.csv",
    "dedupe all.csv -o x.csv --previous out.csv",
    "link left.csv right.csv -o x.csv",
    "explain all.csv --rows {first} {second}",
    "evaluate out.csv",
    "index left.csv -o left.index",
    "lookup left.index right.csv -o x.csv",
    "store add people.db all.csv --id customer_id",
    "store add people.db batch.csv --id customer_id",
    "store export people.db -o x.csv",
    "store history people.db",
    "store remove people.db all:{first}",
    "store refit people.db",
]
Laps = Iterator[tuple[str, float]]


def seconds(work: Callable[[], object], times: int = 1) -> float:
    laps = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        laps.append(time.perf_counter() - start)
    return median(laps)


def commands(table: pl.DataFrame) -> Laps:
    first, second = table["customer_id"][:2]
    for command in COMMANDS:
        words = [*ONEFOLD, *shlex.split(command.format(rows=len(table), first=first, second=second))]
        took = seconds(lambda words=words: subprocess.run(words, check=True, capture_output=True))
        yield f"`onefold {command.format(rows='N', first='A', second='B')}`", took


def verbs(table: pl.DataFrame, row: dict[str, str]) -> Laps:
    left, right = table[::2], table[1::2]
    result, index = onefold.dedupe(table), onefold.Index.open("left.index")
    with onefold.Store("people.db") as store:
        jobs = {
            "generate": lambda: onefold.generate(len(table)),
            "profile": lambda: onefold.profile(table),
            "clean": lambda: onefold.clean(table).records,
            "dedupe": lambda: onefold.dedupe(table).records,
            "link": lambda: onefold.link(left, right).records,
            "Result.golden": lambda: result.golden,
            "Result.pairs": lambda: result.pairs,
            "Result.explain": lambda: result.explain(*table["customer_id"][:2]),
            "evaluate": lambda: onefold.evaluate(result.records),
            "lookup": lambda: onefold.lookup(left, right),
        }
        yield from ((f"Python `{name}`", seconds(job)) for name, job in jobs.items())
        yield "Python `Index.lookup`, one row", seconds(lambda: index.lookup(row), 21)
        yield "Python `Store.match`, one row", seconds(lambda: store.match(row), 21)


@contextlib.contextmanager
def served(*arguments: str) -> Iterator[httpx2.Client]:
    command = [*ONEFOLD, *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stderr if (found := re.search(r"http://[\w.]+:\d+", line))
            )
            with httpx2.Client(base_url=address, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.terminate()


def routes(row: dict[str, str]) -> Laps:
    for target, requests in {
        "left.index": [("GET", "/health"), ("POST", "/lookup")],
        "people.db": [("POST", "/match"), ("GET", "/entities/2"), ("POST", "/rows")],
    }.items():
        with served("serve", target) as client:
            for method, path in requests:
                ids = iter(range(100))

                def ask(method=method, path=path, ids=ids, client=client):
                    body = row | {"customer_id": f"H{next(ids)}"} if method == "POST" else None
                    client.request(method, path, json=body).raise_for_status()

                yield f"HTTP `{method} {path}`, one row", seconds(ask, 21)


def measure(rows: int) -> dict[str, float]:
    made = onefold.generate(rows + BATCH, seed=2027)
    table, batch = made.head(rows), made.tail(BATCH)
    row = batch.drop("true_entity").drop_nulls(["last_name", "street"]).row(0, named=True)
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, frame in {"all": table, "left": table[::2], "right": table[1::2], "batch": batch}.items():
            frame.write_csv(Path(f"{name}.csv"))
        return dict([*commands(table), *verbs(table, row), *routes(row)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 200_000])
    sizes = parser.parse_args().rows
    measure(200)  # compiles and loads everything
    columns = [measure(rows) for rows in sizes]
    print_header(["Job", *(f"{rows:,} rows" for rows in sizes)])
    for job in columns[0]:
        print_row(
            [job, *(f"{c[job]:.2f} s" if c[job] >= 0.1 else f"{c[job] * 1000:.1f} ms" for c in columns)]
        )


if __name__ == "__main__":
    main()
