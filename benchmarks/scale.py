"""Time, memory and accuracy of large runs: in memory, in parts on disk, and on a Spark cluster.

    python benchmarks/scale.py people-1m people-5m people-20m --engines memory parts
    python benchmarks/scale.py people-1m people-5m --engines spark spark-killed

Each folder has a.csv and truth.csv. `memory` and `spark-killed` run on the first folder only. There
`parts` gets --least-memory, so that it has to spill. Spark is a standalone master with two workers
of one core each on this machine's loopback; `spark-killed` loses one of them in mid-run.
"""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl
import psutil
from common import Dataset, make_parser, open_datasets, print_header, print_row

ENGINES = ("memory", "parts", "spark", "spark-killed")
LOOPBACK = "127.0.0.1"
KILL_AFTER_SHUFFLES = 8
"""A worker is killed once it holds a piece of so many shuffles, which is while pairs are being found."""


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def kill(process: psutil.Process) -> None:
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def cluster(folder: Path) -> Iterator[tuple[str, list[psutil.Process]]]:
    """The master's address, and the processes of master and workers."""
    import pyspark

    with socket.socket() as free:
        free.bind((LOOPBACK, 0))
        port = free.getsockname()[1]
    master, processes = f"spark://{LOOPBACK}:{port}", list[psutil.Process]()

    def start(name: str, role: str, *arguments: str) -> None:
        launcher = Path(pyspark.__file__).parent / "bin" / "spark-class"
        command = [launcher, f"org.apache.spark.deploy.{role}", "--host", LOOPBACK, "--webui-port", "0"]
        with (folder / f"{name}.log").open("wb") as log:
            own = os.environ | {"SPARK_LOCAL_DIRS": str(folder / name)}
            processes.append(psutil.Popen([*command, *arguments], env=own, stdout=log, stderr=log))

    try:
        start("master", "master.Master", "--port", str(port))
        while not listens(port):
            if processes[0].status() == psutil.STATUS_ZOMBIE:
                raise SystemExit((folder / "master.log").read_text())
            time.sleep(0.2)
        for name in ("worker-1", "worker-2"):
            start(name, "worker.Worker", "--cores", "1", "--work-dir", str(folder / f"{name}-work"), master)
        while (folder / "master.log").read_text().count("Registering worker") < 2:
            time.sleep(0.2)
        yield master, processes
    finally:
        for process in processes:
            kill(process)


def watch(command: list[str], others: Sequence[psutil.Process], folder: Path, lose: bool) -> list[float]:
    """Wall and CPU seconds, peak bytes in memory and on disk. All but the first are sampled."""
    idle = {one.pid: sum(one.cpu_times()[:2]) for one in others}
    start, process = time.perf_counter(), psutil.Popen(command)
    seconds: dict[int, float] = {}
    memory = disk = turn = 0
    while process.poll() is None:
        held, turn = 0, turn + 1
        for member in (member for root in (process, *others) for member in family(root)):
            with suppress(psutil.NoSuchProcess):
                seconds[member.pid] = sum(member.cpu_times()[:2]) - idle.get(member.pid, 0)
                held += member.memory_info().rss
        memory = max(memory, held)
        if turn % 10 == 0:
            with suppress(FileNotFoundError):
                files = [file for file in folder.glob("*/**/*") if file.is_file()]
                disk = max(disk, sum(file.stat().st_size for file in files))
                shuffles = {f.name.split("_")[1] for f in folder.glob("worker-2/**/shuffle_*.data")}
                if lose and len(shuffles) >= KILL_AFTER_SHUFFLES:
                    kill(others[-1])
                    lose = False
        time.sleep(0.1)
    if process.returncode or lose:
        raise SystemExit("The run failed." if process.returncode else "The run ended before the kill.")
    return [time.perf_counter() - start, sum(seconds.values()), memory, disk]


def f1(dataset: Dataset, output: Path) -> tuple[int, float]:
    """The rows and the pairwise F1, streamed, since the tables may not fit in memory."""
    truth, found = (pl.scan_csv(path, infer_schema=False) for path in (dataset.truth, output))
    both = found.select("id", "entity_id").join(truth.select("id", "entity"), on="id")
    both = both.select(pl.col("entity_id", "entity").hash()).collect(engine="streaming")
    sizes = (both.group_by(by).len()["len"].cast(pl.Int64) for by in (both.columns, *both.columns))
    right, *all_pairs = ((size * (size - 1)).sum() for size in sizes)
    return both.height, 2 * right / sum(all_pairs)


def measure(dataset: Dataset, engine: str, memory: str) -> list[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["ONEFOLD_SPILL"] = str(folder)
        options, others = ["--memory", "1000GB" if engine == "memory" else memory], list[psutil.Process]()
        if engine.startswith("spark"):
            master, others = stack.enter_context(cluster(folder))
            options = ["--spark", master]
        output = folder / "out.csv"
        command = [
            sys.executable,
            "-m",
            "onefold",
            dataset.task,
            *map(str, dataset.inputs),
            "-o",
            str(output),
        ]
        wall, cpu, peak, disk = watch([*command, *options], others, folder, engine == "spark-killed")
        rows, score = f1(dataset, output)
    name = f"parts, {memory}" if engine == "parts" else engine
    figures = f"{wall:.1f}", f"{cpu:.1f}", f"{peak / 1e9:.2f}", f"{disk / 1e9:.2f}", f"{score:.4f}"
    return [dataset.name, f"{rows:,}", name, *figures]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES[:2])
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--least-memory", default="1GB")
    arguments = parser.parse_args()
    first, *rest = open_datasets(parser, arguments.folders)
    os.environ |= {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    print_header(["Data", "Rows", "Engine", "Wall s", "CPU s", "Memory GB", "Disk GB", "F1"])
    for engine in arguments.engines:
        print_row(measure(first, engine, arguments.least_memory))
        for dataset in rest if engine in ("parts", "spark") else ():
            print_row(measure(dataset, engine, arguments.memory))


if __name__ == "__main__":
    main()
