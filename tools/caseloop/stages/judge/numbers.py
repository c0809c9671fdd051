"""The numbers of a diagnosis: which of the expert's it quotes, and which nobody observed."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from caseloop.formats.report_reading import Report
from caseloop.stages.judge.expert import Expert
from caseloop.text.measurements import Measure, read_measures
from caseloop.text.terms import NUMBER, Token
from caseloop.text.units import convert

_SMALL_COUNT = 10  # a bare whole number up to this counts things in the prose
_MOST_SUMMED = 40


class Numbers(NamedTuple):
    quoted: list[str]
    omitted: list[str]
    invented: list[str]


def check_numbers(expert: Expert, report: Report) -> Numbers:
    """Limits are knowledge and past fixes are history. Any other number must come from this case."""
    tokens = expert.vocabulary.tokens
    sources = {line.strip() for line in f"{expert.case.report}\n{expert.case.query}".split("\n")}
    said = report.lines("cause", "conclusion", "chain", "body", "excluded")
    named = {
        claim.text
        for claim in report.claims
        if expert.key(claim.text) in {k for c in expert.causes for k in c.keys}
    }
    named |= {claim.detail for claim in report.claims}
    own = [line for line in said if line not in sources and line not in named]
    claimed = [m for line in own for m in read_measures(line, tokens(line))[0] if _is_reading(m)]
    known = _numbers(token for line in sources for token in tokens(line)) if claimed else []
    invented = [
        measure for measure in claimed if not _is_among(measure, known) and not _is_sum(measure, known)
    ]

    key = [measure for each in expert.writeup.figures for measure in each.measures if _is_reading(measure)]
    if key and expert.case.query:  # the agent can quote only what it was shown
        shown = _numbers(tokens(expert.case.query))
        key = [measure for measure in key if _is_among(measure, shown)]
    stated = _numbers(token for line in said for token in tokens(line)) if key else []
    quoted = _texts(measure for measure in key if _is_among(measure, stated))
    return Numbers(quoted, [text for text in _texts(key) if text not in quoted], _texts(invented))


def _is_reading(measure: Measure) -> bool:
    return bool(measure.unit) or abs(measure.value) > _SMALL_COUNT or not measure.value.is_integer()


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
