"""The limits that a case broke, named as its own query names the measure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from caseloop.matching.observations import Observations
from caseloop.text.measurements import Limit, Measure, Side, read_measures
from caseloop.text.names import Key
from caseloop.text.terms import Vocabulary
from caseloop.text.units import convert

_STRAYING = 0.25  # how far a healthy reading may be from a typical value, on the way to the faulty one


class Breach(NamedTuple):
    name: Key
    metric: str
    side: Side
    threshold: float
    unit: str


def breaches(sentence: str, seen: Observations, vocabulary: Vocabulary) -> Iterator[Breach]:
    """Yield the limits that a sentence says were broken. Settings and bare numbers state none."""
    if sentence.count("=") > 1:
        return
    asked = [measure for statement in seen.statements for measure in statement.measures]
    measures, limits = read_measures(sentence, vocabulary.tokens(sentence))
    for limit in (each for each in limits if each.faulty or each.typical or each.bound.unit):
        reading = _reading(limit, measures, asked)
        side = limit.side_of(reading) if reading else limit.faulty if limit.crossed else None
        named = reading or limit.bound
        if side and named.name:
            yield Breach(
                named.name, named.label, side, _threshold(limit, reading), limit.bound.unit or named.unit
            )


def _reading(limit: Limit, measures: Sequence[Measure], asked: Sequence[Measure]) -> Measure | None:
    """Return the reading that a limit is about. The query's name for it wins if both give that number."""
    bound = limit.bound
    fitting = [each for each in measures if convert(each.value, each.unit, bound.unit) is not None]
    stated = min(
        fitting, key=lambda each: (each.unit != bound.unit, abs(each.start - bound.start)), default=None
    )
    name = bound.name | (stated.name if stated else frozenset())
    if stated:
        linked = [each for each in asked if convert(each.value, each.unit, stated.unit) == stated.value]
        linked = [each for each in linked if each.name & name or (each.unit and len(linked) == 1)]
    else:
        linked = [each for each in asked if bool(each.unit) == bool(bound.unit) and len(each.name & name) > 1]
        linked = [each for each in linked if convert(each.value, each.unit, bound.unit) is not None]
    return max(linked, key=lambda each: len(each.name & name), default=stated)


def _threshold(limit: Limit, reading: Measure | None) -> float:
    bound = limit.bound.value
    value = convert(reading.value, reading.unit, limit.bound.unit) if reading else None
    if limit.typical and value is not None:
        bound = float(f"{bound + _STRAYING * (value - bound):.3g}")
    return int(bound) if bound == int(bound) else bound
