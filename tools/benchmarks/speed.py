"""What learning and diagnosing cost on the accident reports, in CPU time of whole processes, beside search.

Exit status: 0 every target is met, 1 one is missed, 2 nothing could be measured.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from difflib import unified_diff
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks.timing import BenchmarkError, Command, Target, Timing, run_once, target_table, timing_table
from caseloop.errors import CaseloopError
from caseloop.formats.case import Case, Query
from caseloop.formats.document import dump_json_lines
from caseloop.reader.cases import read_cases

_QUERIES = 787
_ROUNDS = 5
_GROWTH = 10
_MEGABYTE = 1_000_000


class _Bench:
    """Commands run in order, since each starts from what the last one left. A name's rounds are gathered."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.times: dict[str, Timing] = {}

    def write(self, name: str, records: Sequence[object]) -> None:
        (self.folder / name).write_bytes(dump_json_lines(records))

    def run(self, name: str, line: str, prepare: Callable[[], None] = lambda: None) -> Timing:
        print(name, file=sys.stderr)
        arguments, cache = (
            (sys.executable, "-m", *line.split()),
            {"XDG_CACHE_HOME": str(self.folder / "cache")},
        )
        last = run_once(Command(name, arguments, self.folder, cache, prepare, cpu=True))
        before = self.times.get(name, Timing((), 0))
        self.times[name] = Timing(before.rounds + last.rounds, max(before.megabytes, last.megabytes))
        return self.times[name]

    def learn(self, name: str, cases: Sequence[Case], into: str) -> Timing:
        self.write(f"{into}.jsonl", cases)
        make = partial((self.folder / into).mkdir, exist_ok=True)
        return self.run(name, f"caseloop learn {into}.jsonl --out {into}/ckg.json", make)

    def disk(self, name: str) -> int:
        return sum(file.stat().st_size for file in (self.folder / name).rglob("*") if file.is_file())


def measure(data: Path, bench: _Bench) -> list[Target]:
    given = read_cases(data / "incidents/ntsb.jsonl")
    cases, folder = [Case(case.id, case.report) for case in given], bench.folder
    bench.write("queries.jsonl", [Query(case.id, case.query) for case in given[:_QUERIES]])
    (folder / "query.txt").write_text(given[0].query, encoding="utf-8")
    log = (f"{n} worker-{n % 97} {given[n % 50].query[: n % 90]}\n" for n in range(90_000))
    (folder / "log.txt").write_text("".join(log)[: 5 * _MEGABYTE], encoding="utf-8")

    few = bench.learn("learn a tenth", cases[::_GROWTH], "few")
    ask = "caseloop diagnose --ckg all/ckg.json"
    for _ in range(_ROUNDS):
        for made in ("all", "cache"):
            shutil.rmtree(folder / made, ignore_errors=True)
        learn = bench.learn("learn", cases, "all")
        size, disk = (folder / "all/ckg.json").stat().st_size, bench.disk("all")
        peer = bench.run("bm25s", "benchmarks.search_peer all.jsonl queries.jsonl").seconds
        one = bench.run("diagnose", f"{ask} query.txt").seconds
        many = bench.run("diagnose --cases", f"{ask} --cases queries.jsonl --json")
        edited = bench.learn("learn after one edit", [_edited(cases[0]), *cases[1:]], "all")
    pasted = bench.run("diagnose a 5 MB log", f"{ask} log.txt")
    long = bench.learn("learn a 2 MB report", [_long(cases)], "long")
    return [
        Target("diagnose, one query ÷ peer", one / peer, 1),
        Target(f"diagnose, {_QUERIES} queries ÷ peer", many.seconds / peer, 5),
        Target("learn ÷ peer", learn.seconds / peer, 15),
        Target("editing one case ÷ learn", edited.seconds / learn.seconds, 0.25),
        Target("graph ÷ text", size / sum(len(case.report.encode()) for case in cases), 4),
        Target("lines of a graph that one sentence changes", _changed_lines(data, bench), 100, ""),
        Target("ten times the cases, time", learn.seconds / few.seconds, 12),
        Target("ten times the cases, memory", learn.megabytes / few.megabytes, 12),
        Target("ten times the cases, disk", disk / bench.disk("few"), 12),
        Target("a 2 MB report, memory", long.megabytes, 300, " MB"),
        Target("a 5 MB log, memory", pasted.megabytes, 300, " MB"),
    ]


def _edited(case: Case) -> Case:
    return replace(case, report=case.report.replace(". ", ", as was noticed later. ", 1))


def _long(cases: Sequence[Case]) -> Case:
    text = "\n\n".join(case.report for case in cases)
    return Case("long", f"{text}\n\n{text.replace(' the ', ' that ')}"[: 2 * _MEGABYTE])


def _changed_lines(data: Path, bench: _Bench) -> int:
    cases, graphs = read_cases(min(filter(Path.is_dir, (data / "postmortems").iterdir()))), []
    for name, first in (("learn postmortems", cases[0]), ("learn them after one edit", _edited(cases[0]))):
        shutil.rmtree(bench.folder / "team", ignore_errors=True)
        bench.learn(name, [first, *cases[1:]], "team")
        graphs.append((bench.folder / "team/ckg.json").read_text(encoding="utf-8").splitlines())
    return sum(line.startswith(("+ ", "- ")) for line in unified_diff(graphs[0], graphs[1], n=0))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds incidents/ and postmortems/")
    data = parser.parse_args().data.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as scratch:
            bench = _Bench(Path(scratch))
            targets = measure(data, bench)
    except (BenchmarkError, CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    print(target_table(targets), "", timing_table(bench.times), sep="\n")
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
