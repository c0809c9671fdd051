"""What learning and diagnosing cost on the accident reports, in CPU time of whole processes, beside search.

Exit status: 0 every target is met, 1 one is missed, 2 nothing could be measured.
"""

import argparse
import csv
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from difflib import unified_diff
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks.encoding import default_encoder
from benchmarks.timing import BenchmarkError, Command, Target, Timing, run_once, target_table, timing_table
from caseloop.build.history import stored_bytes
from caseloop.errors import CaseloopError
from caseloop.formats.case import Case, Query
from caseloop.formats.document import dump_json_lines
from caseloop.reader.cases import read_cases

_QUERIES = 787
_EDITS = 20
_TICKETS = 2000
_GROWTH = 10
_MEGABYTE = 1_000_000


class _Bench:
    """Commands run in order, since each starts from what the last one left. A name's rounds are gathered."""

    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder, self.rounds, self.encoder = folder, rounds, "none"
        self.times: dict[str, Timing] = {}

    def write(self, name: str, records: Sequence[object]) -> None:
        (self.folder / name).write_bytes(dump_json_lines(records))

    def run(self, name: str, line: str, prepare: Callable[[], None] = lambda: None) -> Timing:
        print(name, file=sys.stderr)
        models = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")
        variables = {"XDG_CACHE_HOME": str(self.folder / "cache"), "CASELOOP_ENCODER": self.encoder}
        variables["HF_HOME"] = os.environ.get("HF_HOME", str(models))  # the model is not downloaded anew
        arguments = (sys.executable, "-m", *line.split())
        last = run_once(Command(name, arguments, self.folder, variables, prepare, cpu=True))
        before = self.times.get(name, Timing((), 0))
        self.times[name] = Timing(before.rounds + last.rounds, max(before.megabytes, last.megabytes))
        return self.times[name]

    def learn(self, name: str, cases: Sequence[Case], into: str) -> Timing:
        self.write(f"{into}.jsonl", cases)
        make = partial((self.folder / into).mkdir, exist_ok=True)
        return self.run(name, f"caseloop learn {into}.jsonl --out {into}/ckg.json", make)

    def disk(self, name: str) -> int:
        return stored_bytes([self.folder / name])


def _accidents(data: Path, bench: _Bench) -> list[Case]:
    """Return the bare reports, and write the queries."""
    given = read_cases(data / "incidents/ntsb.jsonl")
    bench.write("queries.jsonl", [Query(case.id, case.query) for case in given[:_QUERIES]])
    (bench.folder / "query.txt").write_text(given[0].query, encoding="utf-8")
    return [Case(case.id, case.report) for case in given]


def _words(data: Path, bench: _Bench) -> list[Target]:
    cases, folder = _accidents(data, bench), bench.folder
    log = (f"{n} worker-{n % 97} {cases[n % 50].report[: n % 90]!r}\n" for n in range(90_000))
    (folder / "log.txt").write_text("".join(log)[: 5 * _MEGABYTE], encoding="utf-8")

    few = bench.learn("learn a tenth", cases[::_GROWTH], "few")
    ask = "caseloop diagnose --ckg all/ckg.json"
    for _ in range(bench.rounds):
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
        Target("learn ÷ peer", learn.seconds / peer, 10),
        Target("learn after one edit ÷ peer", edited.seconds / peer, 4),
        Target("graph ÷ text", size / sum(len(case.report.encode()) for case in cases), 4),
        Target("lines of a graph that one sentence changes", _changed_lines(data, bench), 100, ""),
        Target("ten times the cases, time", learn.seconds / few.seconds, 12),
        Target("ten times the cases, memory", learn.megabytes / few.megabytes, 12),
        Target("ten times the cases, disk", disk / bench.disk("few"), 12),
        Target("a 2 MB report, memory", long.megabytes, 300, " MB"),
        Target("a 5 MB log, memory", pasted.megabytes, 300, " MB"),
    ]


def _meaning(data: Path, bench: _Bench) -> list[Target]:
    """Encoding takes minutes, so each command is run once."""
    cases = _accidents(data, bench)
    default_encoder()
    bench.encoder = "auto"
    shutil.rmtree(bench.folder / "cache", ignore_errors=True)
    cold = bench.learn("learn with the encoder", cases, "meant").seconds
    peer = bench.run("bm25s and the encoder", "benchmarks.search_peer meant.jsonl queries.jsonl --encode")
    edited = bench.learn("learn with it after one edit", [_edited(cases[0]), *cases[1:]], "meant").seconds
    bench.encoder = "none"
    return [
        Target("learn with the encoder ÷ peer with it", cold / peer.seconds, 1.3),
        Target("learn with it after one edit ÷ cold", edited / cold, 0.1),
    ]


def _tracker(data: Path, bench: _Bench) -> list[Target]:
    seconds = []
    for count in (_TICKETS, _GROWTH * _TICKETS):
        with (bench.folder / f"t{count}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("Issue key", "Summary", "Description"), *map(_ticket, range(count))])
        line = f"caseloop learn t{count}.csv --out t{count}.json"
        seconds.append(bench.run(f"learn {count:,} tickets", line).seconds)
    return [Target("ten times the repetitive tickets, time", seconds[1] / seconds[0], 12)]


def _ticket(number: int) -> tuple[str, str, str]:
    """Return a row as a monitor files them: a few wordings, which differ in a name and a number."""
    choose = random.Random(number).choice
    part, host = choose(("queue", "cache", "gateway", "scheduler")), f"node-{number % 500}"
    sign = choose(("stopped answering", "was slow", "restarted twice", "dropped requests"))
    cause = choose(("a full disk", "an expired certificate", "a memory leak", f"a bad setting on {host}"))
    text = f"The {part} on {host} {sign} for {number % 59 + 2} minutes. It was caused by {cause}."
    return f"OPS-{number}", f"The {part} {sign}", f"{text} We restarted the {part}."


def _history(data: Path, bench: _Bench) -> list[Target]:
    first, *rest = _accidents(data, bench)[::_GROWTH]
    bench.learn("learn before the edits", [first, *rest], "edited")
    size = bench.disk("edited/.caseloop")
    for _ in range(_EDITS):
        bench.learn("learn after each edit", [first := _edited(first), *rest], "edited")
    return [Target(f".caseloop/ after {_EDITS} edits", bench.disk("edited/.caseloop") / size, 2)]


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


_PARTS = {"words": _words, "meaning": _meaning, "tracker": _tracker, "history": _history}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds incidents/ and postmortems/")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="the parts to measure")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=5, help="of the part `words`")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as scratch:
            bench = _Bench(Path(scratch), options.rounds)
            targets = [each for part in options.only for each in _PARTS[part](options.data.resolve(), bench)]
    except (BenchmarkError, CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    print(target_table(targets), "", timing_table(bench.times), sep="\n")
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
