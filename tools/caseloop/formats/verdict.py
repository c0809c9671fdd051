"""A judge's verdict on one diagnosis. An unreadable score is an error, never a number."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Annotated

import msgspec

from caseloop.errors import InputError
from caseloop.formats.document import convert, read_json, without_nulls
from caseloop.text.inert import markdown_line

ACCURACY = "Root Cause Accuracy"
CHAIN = "Causal Chain Completeness"
METRICS = "Metric Precision"
REASONING = "Reasoning Quality"
ACTIONABILITY = "Actionability"
WEIGHTS = {ACCURACY: 0.5, CHAIN: 0.2, METRICS: 0.15, REASONING: 0.1, ACTIONABILITY: 0.05}

_GRADES = ((9, "A+"), (8, "A"), (7, "B"), (6, "C"), (5, "D"))

Score = Annotated[float, msgspec.Meta(ge=0, le=10)]


class Dimension(msgspec.Struct, frozen=True):
    name: str
    score: Score
    weight: float = 0
    explanation: str = ""
    matched_elements: tuple[str, ...] = ()
    missing_elements: tuple[str, ...] = ()
    weighted_score: float = 0


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """A judge's scores. `wrong_causes` are the claimed causes that the expert's report does not support."""

    case_name: str = ""
    composite_score: Score
    grade: str = ""
    summary: str = ""
    dimensions: Annotated[tuple[Dimension, ...], msgspec.Meta(min_length=1)]
    wrong_causes: tuple[str, ...] = ()
    human_report_path: str = ""
    agent_report_path: str = ""
    timestamp: str = ""

    def dimension(self, name: str) -> Dimension | None:
        return next((each for each in self.dimensions if _key(each.name) == _key(name)), None)

    @property
    def accuracy(self) -> float:
        return (self.dimension(ACCURACY) or self.dimensions[0]).score

    @property
    def chain(self) -> float | None:
        """None when the judge did not score the chain."""
        found = self.dimension(CHAIN)
        return found.score if found else None


def dimension(
    name: str, score: float, explanation: str, matched: Sequence[str] = (), missing: Sequence[str] = ()
) -> Dimension:
    weight = WEIGHTS[name]
    return Dimension(name, score, weight, explanation, (*matched,), (*missing,), round(score * weight, 3))


def composite(dimensions: Sequence[Dimension]) -> float:
    """Return the weighted mean, to two decimals."""
    weights = [Decimal(str(each.weight)) for each in dimensions]
    total = sum(Decimal(str(each.score)) * weight for each, weight in zip(dimensions, weights, strict=True))
    return float((total / sum(weights, Decimal(0))).quantize(Decimal("0.01"), ROUND_HALF_UP))


def grade(score: float) -> str:
    return next((name for floor, name in _GRADES if score >= floor), "F")


def read_verdict(path: Path) -> Verdict:
    return parse_verdict(read_json(path), str(path))


def parse_verdict(raw: object, source: str) -> Verdict:
    verdict = convert(without_nulls(raw), Verdict, source)
    first = verdict.dimensions[0].name
    if not verdict.dimension(ACCURACY) and _key(first) in map(_key, WEIGHTS):
        raise InputError(f'{source}: no score for "{ACCURACY}". Add it to "dimensions".')
    return verdict


def render_comments(verdict: Verdict) -> str:
    """Return the verdict in full, as Markdown."""
    score = verdict.composite_score
    lines = [f"# Judge's comments: {markdown_line(verdict.case_name)}".rstrip(": "), ""]
    lines += _paragraph(f"Composite {score:g} ({verdict.grade or grade(score)}). {verdict.summary}")
    for each in verdict.dimensions:
        lines += ["", f"## {markdown_line(each.name)}: {each.score:g}"]
        lines += ["", *_paragraph(each.explanation)] if each.explanation else []
        elements = [f"- Matched: {markdown_line(element)}" for element in each.matched_elements]
        elements += [f"- Missing: {markdown_line(element)}" for element in each.missing_elements]
        lines += ["", *elements] if elements else []
    return "\n".join(lines) + "\n"


def _paragraph(text: str) -> list[str]:
    return list(map(markdown_line, text.strip().splitlines()))


def _key(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()
