"""What learning and diagnosing cost, as whole processes."""

import random
import re
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks.timing import Command, Target, Timing, interleave
from caseloop.formats.case import Case
from caseloop.formats.document import dump_json_lines
from caseloop.reader.cases import read_cases

_GROWTH = 10
_SWAPPED = 0.15  # the share of a query's lines that are dropped, and that come from another case


def measure(corpus: Path, scratch: Path, rounds: int) -> tuple[dict[str, Timing], list[Target]]:
    cases, larger, query = read_cases(corpus), scratch / "larger.jsonl", scratch / "query.txt"
    larger.write_bytes(dump_json_lines(varied(cases, _GROWTH)))
    query.write_text(cases[0].query, encoding="utf-8")
    small, large = scratch / "small", scratch / "large"

    def python(name: str, *arguments: str | Path) -> Command:
        return Command(name, (sys.executable, "-m", *map(str, arguments)), scratch)

    def learn(name: str, source: Path, folder: Path) -> Command:
        arguments = python(name, "caseloop", "learn", source, "--out", folder / "ckg.json").arguments
        return Command(name, arguments, scratch, prepare=partial(shutil.rmtree, folder, ignore_errors=True))

    fit = python("scikit-learn", "benchmarks.baseline", corpus)
    peer = Command(fit.name, fit.arguments, scratch, {"OMP_NUM_THREADS": "1"})  # threads only slow it down
    times = interleave([peer, learn("learn", corpus, small), learn("learn ×10", larger, large)], rounds)
    diagnose = python("diagnose", "caseloop", "diagnose", "--ckg", small / "ckg.json", query)
    times |= interleave([python("doit --version", "doit", "--version"), diagnose], rounds * 5)
    one, ten = times["learn"], times["learn ×10"]
    return times, [
        Target("learn ÷ scikit-learn", one.seconds / times["scikit-learn"].seconds, 5),
        Target("learn, peak memory", one.megabytes, 500, " MB"),
        Target("ten times the cases, time", ten.seconds / one.seconds, 12),
        Target("ten times the cases, memory", ten.megabytes / one.megabytes, 12),
        Target("ten times the cases, disk", _bytes(large) / _bytes(small), 12),
        Target("diagnose ÷ doit --version", times["diagnose"].seconds / times["doit --version"].seconds, 3),
    ]


def varied(cases: Sequence[Case], times: int) -> list[Case]:
    """Each query trades lines with another of its cause, and gets new decimals and a name of its own."""
    chance = random.Random(0)
    alike: dict[tuple[str, ...], list[Case]] = {}
    for case in cases:
        alike.setdefault(case.root_causes, []).append(case)

    def vary(case: Case, number: int) -> Case:
        lines = [line for line in case.query.split("\n") if chance.random() > _SWAPPED]
        other = chance.choice(alike[case.root_causes]).query.split("\n")
        lines += [line for line in other if chance.random() < _SWAPPED]
        lines.append(f"Reported by {chance.randbytes(4).hex()}.")
        query = re.sub(
            r"\d+\.\d+", lambda m: f"{float(m[0]) * chance.uniform(0.8, 1.2):.2f}", "\n".join(lines)
        )
        return replace(
            case, id=f"{case.id}-{number}", query=query, report=case.report.replace(case.query, query)
        )

    return [vary(case, number) for number in range(times) for case in cases]


def _bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
