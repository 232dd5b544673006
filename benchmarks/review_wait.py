"""Time how long `onefold review` takes from an answer to the next pair, while it refits in the background."""

import re
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
from common import Dataset, make_parser, open_datasets, print_header, print_row
from labels import true_entities


def measure(dataset: Dataset, answers: int, pause: float) -> list[str]:
    truth, waits = true_entities(dataset), []
    command = [sys.executable, "-m", "onefold", "review", *dataset.inputs, "--no-browser"]
    command += ["--link"] * (dataset.task == "link")
    start = time.perf_counter()
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, "--labels", f"{folder}/labels.csv"], stderr=subprocess.PIPE, text=True
        ) as server,
    ):
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            client = httpx2.Client(base_url=f"{address}/api/", timeout=600, trust_env=False)
            state = client.get("state").json()
            ready = time.perf_counter() - start
            while len(waits) < answers and (question := state["question"]):
                time.sleep(pause)
                a, b, start = question["a"], question["b"], time.perf_counter()
                body = {"a": a, "b": b, "answer": "same" if truth[a] == truth[b] else "different"}
                state = client.post("answer", json=body).raise_for_status().json()
                while not state["question"] and state["progress"]["stale"]:
                    time.sleep(0.05)
                    state = client.get("state").json()
                waits.append(1000 * (time.perf_counter() - start))
        finally:
            server.terminate()
    return [
        f"{len(truth):,}",
        f"{ready:.1f}",
        *(f"{wait:.0f}" for wait in np.percentile(waits, [50, 95, 100])),
    ]


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pause", type=float, default=0.5, help="seconds between a pair and its answer")
    options = parser.parse_args(arguments)
    datasets = open_datasets(parser, options.folders)
    print_header(["Set", "Rows", "Seconds to first pair", "Median ms", "95th percentile ms", "Longest ms"])
    for dataset in datasets:
        print_row([dataset.name, *measure(dataset, options.answers, options.pause)])
    return 0


if __name__ == "__main__":
    sys.exit(main())
