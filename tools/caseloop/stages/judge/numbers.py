"""The readings in a diagnosis: which of the expert's it quotes, and which nobody observed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from caseloop.stages.judge.answer import Answer
from caseloop.stages.judge.expert import Expert
from caseloop.text.measurements import read_measures
from caseloop.text.terms import NUMBER
from caseloop.text.units import convert

_SMALL_COUNT = 10  # a bare whole number up to this counts things in the prose
_ROUNDING = 0.02  # the most by which rounding may move a reading

_Quantity = tuple[float, str]


class Numbers(NamedTuple):
    quoted: list[str]
    omitted: list[str]
    invented: list[str]


def check_numbers(expert: Expert, answer: Answer) -> Numbers:
    """Return how the answer uses readings. Without the query, only a contradicted one counts as invented."""
    case = expert.case
    measured = _readings(expert, case.report.splitlines())
    if case.query:  # the agent can quote only what it was shown
        shown = _numbers(expert, expert.observed)
        measured = [each for each in measured if _is_among(each, shown)]
    stated = _numbers(expert, (*answer.claims, *answer.chain, *answer.reasons)) if measured else []
    own = _readings(expert, (line for line in answer.prose if not expert.is_quoted(line)))
    known = _numbers(expert, (*case.report.splitlines(), *expert.observed)) if own else []
    units = {unit for _, unit in measured if unit}
    return Numbers(
        [_text(each) for each in measured if _is_among(each, stated)],
        [_text(each) for each in measured if not _is_among(each, stated)],
        [_text(each) for each in own if not _is_among(each, known) and (case.query or each[1] in units)],
    )


def _readings(expert: Expert, lines: Iterable[str]) -> list[_Quantity]:
    """Return the measurements in the lines, without limits, times and small counts."""
    found = (
        (each.value, each.unit)
        for line in lines
        if any(map(str.isdigit, line))
        for each in read_measures(line, expert.vocabulary.tokens(line))[0]
        if each.unit or abs(each.value) > _SMALL_COUNT or not each.value.is_integer()
    )
    return list(dict.fromkeys(found))


def _numbers(expert: Expert, lines: Iterable[str]) -> list[_Quantity]:
    tokens = (
        token for line in lines if any(map(str.isdigit, line)) for token in expert.vocabulary.tokens(line)
    )
    return list(dict.fromkeys((float(token.raw), token.unit) for token in tokens if token.kind == NUMBER))


def _is_among(reading: _Quantity, numbers: Sequence[_Quantity]) -> bool:
    """Tell whether one of the numbers is the reading, in any unit, once it is rounded as the reading is."""
    value, unit = reading
    decimals = min(len(f"{value:.10g}".partition(".")[2]), 6)
    slack = max(min(0.5 * 10**-decimals, _ROUNDING * abs(value)), 1e-6)
    converted = (convert(*each, unit) for each in numbers)
    return any(each is not None and abs(each - value) <= slack for each in converted)


def _text(reading: _Quantity) -> str:
    value, unit = reading
    return f"{value:.10g}{'' if unit == '%' else ' '}{unit}".strip()
