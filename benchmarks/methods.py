"""Print F1, pairs compared and time for each classic method, as Markdown tables.

methods.toml holds the keys and rules for the tables that it knows.
"""

import shlex
import sys
import time
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import accuracy
from common import Dataset, make_parser, open_datasets, print_header, print_row

import onefold
from onefold.candidates.plan import plan_passes
from onefold.resolve.job import plan
from onefold.rules import Terms
from onefold.spec import load_spec
from onefold.tables import read_tables

HERE = Path(__file__).parent
NEIGHBOURS = 9
WINDOWS = (2, 3, 5, 10, 20, 50)
"""In rows, as the literature counts them: each row meets one fewer."""
Recipes = dict[str, Any]


def recipes_for(dataset: Dataset) -> Recipes | None:
    headers = set(dataset.read_inputs()[0].columns)
    known = tomllib.loads((HERE / "methods.toml").read_text(encoding="utf-8"))["tables"]
    return next((recipes for recipes in known if headers >= set(recipes["columns"])), None)


def windows(recipes: Recipes, count: int, neighbours: int = NEIGHBOURS) -> dict[str, Any]:
    passes = [{"method": "sorted", "key": key, "window": neighbours} for key in recipes["keys"][:count]]
    return {"rules": recipes["rules"], "decision": {"method": "rules"}, "passes": passes}


def clusters(recipes: Recipes) -> dict[str, Any]:
    return windows(recipes, 0) | {"passes": [{"method": "clusters", **recipes["artificial"]}]}


def methods(recipes: Recipes) -> Iterator[tuple[str, dict[str, Any]]]:
    alone, three = windows(recipes, 0), windows(recipes, 3)
    equal = " and ".join(f"same({name})" for name in recipes["hash"])
    unvetoed = "\n".join(line for line in recipes["rules"].splitlines() if not line.startswith("never"))
    dynamic = {"method": "dynamic", "window": 2, "widest": 30, "distance": 0.25}
    tokens = {"method": "sorted", "key": recipes["tokens"], "window": NEIGHBOURS}
    yield "automatic plan", {}
    yield "automatic plan, transitive closure", {"clustering": "closure"}
    yield "automatic plan with rules", {"rules": recipes["rules"]}
    yield "hash-merge", {"rules": f"match when {equal} otherwise no match"}
    yield "rules alone, their own passes", alone
    yield "sorted neighbourhood, one pass", windows(recipes, 1)
    yield "one pass, repeated", windows(recipes, 1) | {"repeat": True}
    yield "token-sorted key", alone | {"passes": [tokens]}
    yield "three passes", three
    yield "three passes, skipping (no `never`)", three | {"rules": unvetoed, "skip_connected": True}
    yield "three dynamic windows", alone | {"passes": [one | dynamic for one in three["passes"]]}
    yield "artificial keys", clusters(recipes)
    weighted = {"method": "similarity", "weights": recipes["weights"], "threshold": 0.8}
    yield "weighted similarity, three passes", {"passes": three["passes"], "decision": weighted}
    yield "certainty factors, three passes", {"passes": three["passes"], "decision": {"method": "certainty"}}


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    return work(*arguments, **options), time.perf_counter() - wall, time.process_time() - cpu


def dedupe(dataset: Dataset, spec: dict[str, Any]) -> tuple[Any, int]:
    result = onefold.dedupe(*dataset.inputs, spec=spec)
    return result.records, result.run.matcher.compared


def print_methods(dataset: Dataset, recipes: Recipes) -> None:
    print(f"\n### {dataset.name}\n")
    print_header(["Method", "Precision", "Recall", "F1", "Pairs compared", "Seconds", "CPU seconds"])
    for name, spec in methods(recipes):
        try:
            onefold.dedupe(dataset.read_inputs()[0].head(200), spec=spec)  # loads the kernels
            (records, pairs), wall, cpu = timed(dedupe, dataset, spec)
        except onefold.OnefoldError as error:
            print(f"{dataset.name}, {name}: {error}", file=sys.stderr)
            print_row([name, "refused", *[""] * 5])
            continue
        scores = dataset.score(records)
        shares = (f"{share:.3f}" for share in (scores.precision, scores.recall, scores.f1))
        print_row([name, *shares, f"{pairs:,}", f"{wall:.2f}", f"{cpu:.2f}"])


def plot_windows(known: Sequence[tuple[Dataset, Recipes]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.6 * len(known), 3.4), layout="constrained")
    panels = figure.subplots(1, len(known), sharey=True, squeeze=False)[0]
    for axes, (dataset, recipes) in zip(panels, known, strict=True):
        for count, label in enumerate(("one pass", "two passes", "three passes"), 1):
            found = (dedupe(dataset, windows(recipes, count, size - 1))[0] for size in WINDOWS)
            axes.plot(
                WINDOWS, [dataset.score(one).recall for one in found], marker="os^"[count - 1], label=label
            )
        axes.set(title=dataset.name, xscale="log", xlabel="rows in the window")
        axes.set_xticks(WINDOWS, map(str, WINDOWS))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("recall")
    panels[0].legend()
    figure.savefig(path, dpi=110)


def print_race(dataset: Dataset, recipes: Recipes, peer: str | None) -> None:
    """Whole processes, from start-up to the written file; the best of three, but one run of the peer."""
    print(f"\n### {dataset.name}, whole processes\n")
    print_header(["Job", *accuracy.MEASURES])
    with TemporaryDirectory() as scratch:
        load_spec(windows(recipes, 3)).save(spec := Path(scratch, "spec.toml"))
        ours = [sys.executable, "-m", "onefold", "dedupe", str(dataset.inputs[0])]
        jobs = {"automatic plan": [*ours, "-o"], "three passes, rules": [*ours, "--spec", str(spec), "-o"]}
        rounds = [[accuracy.run(dataset, job, "entity_id") for job in jobs.values()] for _ in range(3)]
    for name, runs in zip(jobs, zip(*rounds, strict=True), strict=True):
        best = min(filter(None, runs), key=lambda run: run.seconds, default=None)
        print_row([name, *accuracy.measure_cells(best)])
    if peer:
        job = [*shlex.split(peer), str(HERE / "methods_recordlinkage.py"), str(dataset.inputs[0])]
        print_row(["recordlinkage", *accuracy.measure_cells(accuracy.run(dataset, job, "entity_id"))])


def print_clustering(known: Sequence[tuple[Dataset, Recipes]]) -> None:
    print("\n### Artificial keys: making and clustering them, best of three\n")
    print_header(["Table", "Rows", "Pairs in clusters", "Seconds", "CPU seconds"])
    for dataset, recipes in known:
        spec = load_spec(clusters(recipes))
        records = plan(read_tables(dataset.inputs), spec, across=False)[1].records
        runs = [
            timed(plan_passes, spec.passes, Terms(records), None, records.in_input_order) for _ in range(3)
        ]
        (planned,), wall, cpu = min(runs, key=lambda run: run[1])
        counts = (f"{count:,}" for count in (len(records.of_row), planned.pair_count))
        print_row([dataset.name, *counts, f"{wall:.3f}", f"{cpu:.3f}"])


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw recall against window size instead")
    parser.add_argument("--race", action="store_true", help="time whole processes and key clustering instead")
    parser.add_argument(
        "--recordlinkage", metavar="PYTHON", help="with --race: a Python that has the package"
    )
    options = parser.parse_args()
    known = []
    for dataset in open_datasets(parser, options.folders):
        if not (recipes := recipes_for(dataset)):
            parser.error(f"methods.toml has no keys and rules for the columns of {dataset.name}. Add them.")
        known.append((dataset, recipes))
    for place, (dataset, recipes) in enumerate(known):
        if options.race:
            print_race(dataset, recipes, None if place else options.recordlinkage)
        elif not options.plot:
            print_methods(dataset, recipes)
    if options.race:
        print_clustering(known)
    if options.plot:
        plot_windows(known, options.plot)
    return 0


if __name__ == "__main__":
    sys.exit(main())
