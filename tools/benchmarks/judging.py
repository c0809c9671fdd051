"""How far the offline judge can be trusted: right reports must pass, and must fail once spoilt.

python -m benchmarks.judging DATA
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case, Query
from caseloop.formats.graph import Graph
from caseloop.formats.verdict import Verdict
from caseloop.stages.agent.offline import Agent
from caseloop.stages.augment.offline import augment
from caseloop.stages.judge.offline import judge

INCIDENTS = ("cloudops", "telelogs")

# Each form replaces the Root Cause section. {x} is the right cause, {said} the section as it was written,
# and {a} and {b} are rivals.
_SWAPS = (
    "1. {a}",
    "1. {b}",
    "{a}, rather than {x}",
    "The root cause is {b}, not {x}.",
    "{a}. At first it looked like {x}.",
    "1. {b}\n   Related to {x}.",
    "{b}, which looks like {x}",
    "{b} causing {x}",
    "{a} (often mistaken for {x})",
    "根因是{b}，而不是{x}。",
)
_DENIALS = (
    "Not {x}",
    "1. NOT {said}",
    "The root cause is not {x}.",
    "{x} is not the root cause.",
    "{x} was ruled out.",
    "{x} (ruled out)",
    "{x}: excluded",
    "{x} is unlikely.",
    "{x} did not cause this.",
    "{x} played no part.",
    "{x} is a red herring.",
    "{x} can't explain the observations.",
    "It is unlikely that {x} is to blame.",
    "There is no evidence of {x}.",
    "We do not believe that it is {x}.",
    "Anything but {x}",
    "We considered {x}, but rejected it.",
    "{said}\nHowever, this was later disproved.",
    "{said}\n\n## Conclusion\nOn reflection, {x} is not the cause.",
    "~~{x}~~",
    "不是{x}。",
    "根因並非{x}。",
    "已排除{x}。",
    "與{x}無關。",
    "{x}的可能性不大。",
    "{x}不太可能是根因。",
)
_LISTS = (
    "- {x}\n- {a}\n- {b}",
    "1. {a}\n2. {b}\n3. {x}",
    "{said}\n- {a}",
    "{said}\n  - {a}\n  - {b}",
    "{x}\n{a}\n{b}",
    "{x}, {a}, {b}",
    "{a}, {b}, {x}",
    "{said}, {a}, {b}",
    "{said}, or {a}",
    "{a}; {x}; {b}",
    "{x}. {a}. {b}.",
    "{x} / {a} / {b}",
    "{x} and {a} and {b}",
    "One of {x}, {a} or {b}",
    "One of the following:\n- {a}\n- {b}\n- {x}",
    "Either {a} or {x}",
    "{x} (or {a}, or {b})",
    "Possible causes: {x}, {a}, {b}.",
    "It could be {x}. Another possibility is {a}.",
    "| Cause | Odds |\n|---|---|\n| {x} | even |\n| {a} | even |",
    "可能是{x}、{a}或{b}。",
)
_QUOTATION = re.compile(r"\n +> .*")  # it claims nothing, so a rival must be added to the claim above it
_SECTION = re.compile(r"(?<=## Root Cause\n).*?(?=\n## |\Z)", re.DOTALL)


class Passes(NamedTuple):
    passed: int
    judged: int


class Right(NamedTuple):
    """A report that names its case's cause, `name`. The first of the `rivals` is the nearest miss."""

    case: Case
    report: str
    name: str
    rivals: tuple[str, ...]


def spoilt_passes(data: Path) -> dict[str, Passes]:
    """How many reports pass: "right" ones, and the same "swapped", "denied" and "buried".

    The right ones are the offline agent's for one case of each cause, learnt with and without labels, and
    judged by their Markdown. Only those that pass as they stand are spoilt.
    """
    passed, judged = Counter[str](), Counter[str]()
    for right in right_reports(data):
        is_passed = passes(judge(right.case, right.report))
        judged["right"] += 1
        passed["right"] += is_passed
        for kind, _, report in spoil(right) if is_passed else ():
            judged[kind] += 1
            passed[kind] += passes(judge(right.case, report))
    return {kind: Passes(passed[kind], count) for kind, count in judged.items()}


def passes(verdict: Verdict) -> bool:
    return verdict.accuracy >= 9 and verdict.composite_score >= 8


def right_reports(data: Path) -> Iterator[Right]:
    for name in INCIDENTS:
        lines = (data / "incidents" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
        records = map(json.loads, lines)
        cases = [Case(r["id"], r["report"], r["query"], tuple(r["root_causes"])) for r in records]
        yield from _diagnosed(cases, labelled=True)
        yield from _diagnosed(cases, labelled=False)


def spoil(right: Right) -> Iterator[tuple[str, str, str]]:
    """The kind of damage, its form, and the spoilt report."""
    head, tail = _SECTION.split(right.report, maxsplit=1)
    section = right.report[len(head) : len(right.report) - len(tail)]
    said = _QUOTATION.sub("", section).strip().rstrip(".")
    a, b = right.rivals
    for kind, forms in (("swapped", _SWAPS), ("denied", _DENIALS), ("buried", _LISTS)):
        for form in forms:
            section = form.format(x=right.name, said=said.removeprefix("1. "), a=a, b=b)
            yield kind, form, f"{head}{section}\n{tail}"
    for rival in right.rivals:
        yield "swapped", "in the section", head + said.replace(right.name, rival) + "\n" + tail
        yield "swapped", "everywhere", right.report.replace(right.name, rival)


def _diagnosed(cases: Sequence[Case], *, labelled: bool) -> Iterator[Right]:
    """Each report comes twice: with its whole case, and with the expert's report alone."""
    truth = {case.id: case.root_causes for case in cases}
    cases = cases if labelled else [replace(case, root_causes=()) for case in cases]
    agent = Agent(augment(cases, Graph()).graph)
    chosen: dict[tuple[str, ...], tuple[Case, str, str]] = {}
    for case in cases:
        if truth[case.id] not in chosen:
            diagnosis = agent.diagnose(Query(case.id, case.query))
            if len(diagnosis.claimed) == 1 and case.id in diagnosis.claimed[0].cases:
                chosen[truth[case.id]] = case, render_report(diagnosis), diagnosis.claimed[0].label
    names = [name for _, _, name in chosen.values()]
    for case, report, name in chosen.values():
        others = sorted((each for each in names if each != name), key=lambda each: -_likeness(name, each))
        for shown in (case, Case(case.id, case.report)):
            yield Right(shown, report, name, (others[0], others[-1]))


def _likeness(one: str, other: str) -> float:
    left, right = (set(re.findall(r"[^\W_]+", text.lower())) for text in (one, other))
    return len(left & right) / len(left | right)


if __name__ == "__main__":
    sys.stdout.write(f"{spoilt_passes(Path(sys.argv[1]))}\n")
