"""The numbers of a diagnosis: which of the expert's it quotes, and which nobody observed."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from caseloop.reader.agent_report import Report
from caseloop.stages.judge.expert import Expert
from caseloop.text.measurements import Measure, read_measures
from caseloop.text.terms import NUMBER, Token
from caseloop.text.units import convert

_DIGIT = re.compile(r"(?<![A-Za-z\d])\d")
_SMALL_COUNT = 10  # a bare whole number up to this counts things in the prose
_MOST_SUMMED = 40


class Numbers(NamedTuple):
    """Without the query, a reading of something that the expert does not measure is only `unchecked`."""

    quoted: list[str]
    omitted: list[str]
    invented: list[str]
    unchecked: list[str]


def check_numbers(expert: Expert, report: Report) -> Numbers:
    """Limits are knowledge and past fixes are history. Any other number must come from this case."""
    tokens = expert.vocabulary.tokens
    sources = expert.lines
    said = report.lines("cause", "conclusion", "chain", "body", "excluded")
    named = {claim.text for claim in report.claims if expert.cause_called(claim)}
    if expert.case.root_causes:  # a label's description may come from another case
        named |= {claim.detail.partition("\n")[0] for claim in report.claims}
    own = [line for line in said if _DIGIT.search(line) and line not in named and not expert.has_said(line)]
    steps = set(report.lines("chain"))
    claimed = [
        measure
        for line in own
        for measure in read_measures(line, tokens(line))[0]
        if _is_reading(measure) and not (line in steps and _is_in_name(measure, line))
    ]
    known = _numbers(token for line in sorted(sources) for token in tokens(line)) if claimed else []
    unknown = [each for each in claimed if not _is_among(each, known) and not _is_sum(each, known)]
    invented = [each for each in unknown if expert.case.query or _is_measured(expert, each)]
    unchecked = [each for each in unknown if each not in invented]

    # The agent can quote only what it was shown.
    shown = _numbers(token for line in expert.observed if _DIGIT.search(line) for token in tokens(line))
    figures = expert.figures if shown or not expert.case.query else []
    key = [measure for each in figures for measure in each.measures if _is_reading(measure)]
    key = [measure for measure in key if not shown or _is_among(measure, shown)]
    told = said + report.lines("aside") * bool(report.claims)
    stated = _numbers(token for line in told for token in tokens(line)) if key else []
    quoted = _texts(measure for measure in key if _is_among(measure, stated))
    omitted = [text for text in _texts(key) if text not in quoted]
    return Numbers(quoted, omitted, _texts(invented), _texts(unchecked))


def _is_measured(expert: Expert, measure: Measure) -> bool:
    """Whether the expert gives a reading of the same thing."""
    return any(
        convert(own.value, own.unit, measure.unit) is not None
        and (not measure.name or not measure.name.isdisjoint(own.name))
        for each in expert.figures
        for own in each.measures
    )


def _is_reading(measure: Measure) -> bool:
    return bool(measure.unit) or abs(measure.value) > _SMALL_COUNT or not measure.value.is_integer()


def _is_in_name(measure: Measure, line: str) -> bool:
    """A step may have a number in its name, such as a port or an error code."""
    return not measure.unit and line[measure.start : measure.end].strip().isdigit()


def _numbers(tokens: Iterable[Token]) -> list[tuple[float, str]]:
    return list(dict.fromkeys((float(token.raw), token.unit) for token in tokens if token.kind == NUMBER))


def _is_among(measure: Measure, numbers: Iterable[tuple[float, str]]) -> bool:
    """Equal, or equal once rounded as the measure is, if that moves it by little."""
    decimals = min(len(f"{measure.value:.10g}".partition(".")[2]), 6)
    slack = max(min(0.5 * 10**-decimals, 0.02 * abs(measure.value)), 1e-6)
    values = (convert(value, unit, measure.unit) for value, unit in numbers)
    return any(value is not None and abs(value - measure.value) <= slack for value in values)


def _is_sum(measure: Measure, numbers: Sequence[tuple[float, str]]) -> bool:
    alike = [value for value, unit in numbers if unit and unit == measure.unit.lower()][:_MOST_SUMMED]
    return any(abs(one + other - measure.value) < 1e-6 for one, other in combinations(alike, 2))


def _texts(measures: Iterable[Measure]) -> list[str]:
    return list(
        dict.fromkeys(f"{m.value:.10g}{'' if m.unit == '%' else ' '}{m.unit}".strip() for m in measures)
    )
