"""What Dask workers gain on a stage that waits, and what each task costs.

python -m benchmarks.scale [--cases N] [--rounds N]
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

from benchmarks.cluster import Cluster
from benchmarks.timing import BenchmarkError, Command, Target, markdown, run_once, target_table
from caseloop.build.receipts import read_receipt
from caseloop.parallel.cluster import Dask
from caseloop.parallel.executors import Executor
from caseloop.parallel.pool import Processes

_WAIT, _WORKERS, _THREADS = 0.2, 2, 4
_SHARE = 0.8  # of the ideal speed-up
_EMPTY_TASKS = 500
_VERDICT = {"composite_score": 9, "dimensions": [{"name": "Root Cause Accuracy", "score": 9}]}


def judge_seconds(folder: Path, cases: int, executor: str, concurrency: int) -> float:
    """From the receipt of a judge that waits, in a whole `caseloop learn` whose agent ran there too."""
    folder.mkdir()
    records = (
        {"id": f"c{n}", "report": f"Root cause: fault {n % 4}.", "query": f"Lamp {n % 4} is lit in bay {n}."}
        for n in range(cases)
    )
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    (folder / "judge.sh").write_text(f"sleep {_WAIT}; echo '{json.dumps(_VERDICT)}' > \"$1\"\n")
    judge = {"command": ["sh", "judge.sh", "{judge_result}"], "deps": ["judge.sh"]}
    settings = {"executor": executor, "stages": {"judge": judge | {"concurrency": concurrency}}}
    (folder / "loopconf.yaml").write_text(json.dumps(settings))
    learn = (sys.executable, "-m", "caseloop", "learn", "cases.jsonl", "--out", "ckg.json")
    run_once(Command(executor, learn, folder))
    (path,) = folder.glob(".caseloop/*/*/iterations/iter_0001/.receipts/judge*")
    if (receipt := read_receipt(path)) is None:
        raise BenchmarkError(f"{path}: not a receipt")
    return receipt.spend.seconds


def task_seconds(executor: Executor) -> float:
    """For each task that does nothing, once the first is back."""
    start: Callable[[], Callable[[int], int]] = partial(attrgetter, "real")
    times = [time.perf_counter() for _ in executor.map(start, range(_EMPTY_TASKS + 1))]
    return (times[-1] - times[0]) / _EMPTY_TASKS


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--cases", type=int, default=160)
    parser.add_argument("--rounds", type=int, default=3)
    options, threads = parser.parse_args(), _WORKERS * _THREADS
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch, "cluster")) as cluster:
        cluster.add_workers(_WORKERS, _THREADS)
        places = {
            "In place, one at a time": ("local", 1, 1),
            f"{threads} local threads": ("local", threads, options.rounds),
            f"Dask, {_WORKERS} workers of {_THREADS} threads": (cluster.address, threads, options.rounds),
        }
        seconds = {
            name: statistics.median(
                judge_seconds(Path(scratch, f"{name} {number}"), options.cases, executor, concurrency)
                for number in range(rounds)
            )
            for name, (executor, concurrency, rounds) in places.items()
        }
        executors: dict[str, Executor] = {
            "Dask, one at a time": Dask(cluster.address, 1),
            f"Dask, {threads} at a time": Dask(cluster.address),
            "A local process": Processes(1),
        }
        overheads = {
            name: statistics.median(task_seconds(executor) for _ in range(options.rounds))
            for name, executor in executors.items()
        }
    serial, *_, dask = seconds.values()
    rows = [(name, f"{each:.2f} s", f"{serial / each:.2f}×") for name, each in seconds.items()]
    print(
        markdown([(f"{options.cases} cases of {_WAIT * 1000:g} ms", "Stage", "Speed-up"), *rows]), end="\n\n"
    )
    costs = [(name, f"{each * 1000:.2f} ms") for name, each in overheads.items()]
    print(markdown([("A task that does nothing", "Each"), *costs]), end="\n\n")
    target = Target("Dask ÷ the waits shared evenly", dask / (options.cases * _WAIT / threads), 1 / _SHARE)
    print(target_table([target]))
    return int(not target.met)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
