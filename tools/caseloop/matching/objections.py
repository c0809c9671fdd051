"""What a query says against a cause: it was ruled out, a sign is absent, or a reading is as usual."""

from collections.abc import Iterable, Iterator, Sequence

from caseloop.formats.reading import OBSERVED
from caseloop.matching.denials import Dismissal, dismissals
from caseloop.matching.observations import DENIED, Observations, Observer, Statement
from caseloop.matching.topology import Topology
from caseloop.text.measurements import Measure
from caseloop.text.names import opposite_words
from caseloop.text.terms import has_digit
from caseloop.text.units import convert

_MOST_SIGNS = 40  # sentences of a write-up; it tells what was seen early on
_NAMES = 0.6  # the share of a dismissal's terms that a cause's wording must have
_RESTATES = 0.75  # the share that a sign must have
_SPECIFIC = 3  # terms; a shorter dismissal must also be a good part of the sign
_GOOD_PART = 0.4
_FAR = 2.0  # times
_NEARER = 0.5  # a reading is usual if it is less than this far from the usual value to the incident's


class Objections:
    def __init__(self, topology: Topology, observer: Observer) -> None:
        self._topology, self._observer = topology, observer
        self._signs: dict[tuple[str, bool], list[Statement]] = {}

    def acquitting(self, cause: str, seen: Observations) -> list[Statement]:
        """Return the statements that name the cause, and say that it is not to blame."""
        return [
            said
            for said in seen.statements
            if any(each.acquits and self._names(each, cause) for each in dismissals(said))
        ]

    def against(self, causes: Sequence[str], seen: Observations) -> dict[str, list[Statement]]:
        """Return the statements that contradict each cause's signs. One's usual values hold for all."""
        measured = (each for cause in causes for each in self.signs(cause, measured=True))
        usual = list(_usual(measured)) if seen.readings else []
        return {
            cause: [said for said in seen.statements if self._contradicts(said, cause, usual)]
            for cause in causes
        }

    def signs(self, cause: str, *, measured: bool = False) -> list[Statement]:
        """Return what was seen when the cause struck. With `measured`, text without a number is not read."""
        if (key := (cause, measured)) not in self._signs:
            records = self._topology.records_of(cause)
            texts = [node.label for node in self._topology.sources(cause, "CONFIRMS")]
            told = (each for record in records for each in record.sentences if each.role in OBSERVED)
            texts += [each.text for each in sorted(told, key=lambda each: each.role != "symptom")]
            texts = [text for text in texts[:_MOST_SIGNS] if not measured or has_digit(text)]
            self._signs[key] = [each for text in texts for each in self._observer.statements(text)]
        return self._signs[key]

    def _contradicts(self, said: Statement, cause: str, usual: Sequence[Measure]) -> bool:
        readings = said.measures if usual else ()
        return (
            any(_denies(each, self.signs(cause)) for each in dismissals(said))
            or (not said.terms.isdisjoint(("high", "low")) and _reverses(said, self.signs(cause)))
            or any(_is_usual(each, self.signs(cause, measured=True), usual) for each in readings)
        )

    def _names(self, dismissal: Dismissal, cause: str) -> bool:
        entity, terms = self._topology.entities[cause], self._observer.vocabulary.terms
        named = dismissal.terms.intersection(terms(entity.label))
        quoted = dismissal.terms.intersection(terms(entity.source_text or ""))
        return bool(named) and len(named | quoted) >= _NAMES * len(dismissal.terms)


def _denies(dismissal: Dismissal, signs: Sequence[Statement]) -> bool:
    """Return whether a sign asserts what is dismissed, and none dismisses it too."""
    denied = {DENIED + term for term in dismissal.terms}
    needed = _RESTATES * len(denied)
    if not dismissal.acquits and any(len(denied & sign.terms) >= needed for sign in signs):
        return False
    for sign in signs:
        whole = {word.term.removeprefix(DENIED) if dismissal.acquits else word.term for word in sign.words}
        shared = len(dismissal.terms & whole)
        if shared >= needed and (shared >= _SPECIFIC or shared >= _GOOD_PART * len(whole)):
            return not dismissals(sign)
    return False


def _reverses(said: Statement, signs: Sequence[Statement]) -> bool:
    """Return whether the signs call high what the statement calls low, or the other way round."""
    alike = [sign for sign in signs if len(sign.terms ^ said.terms) <= 2 < len(sign.terms | said.terms)]
    return bool(alike) and all(opposite_words(sign.terms, said.terms) for sign in alike)


def _usual(signs: Iterable[Statement]) -> Iterator[Measure]:
    for sign in signs:
        yield from (limit.bound for limit in sign.limits if limit.typical)
        yield from sign.measures if _is_normal(sign) else ()


def _is_normal(sign: Statement) -> bool:
    is_habit = not sign.limits and " as usual" in sign.text
    return len(sign.measures) == 1 and (is_habit or any(not each.acquits for each in dismissals(sign)))


def _is_usual(reading: Measure, signs: Sequence[Statement], usual: Sequence[Measure]) -> bool:
    """Return whether the reading is near a usual value, which each of the incident's own was far from."""
    struck = _values_like(reading, (each for sign in signs for each in sign.measures))
    return bool(struck) and any(
        all(abs(reading.value - norm) < _NEARER * abs(value - norm) > 0.1 * abs(norm) for value in struck)
        for norm in _values_like(reading, usual)
    )


def reads_unlike(said: Statement, signs: Sequence[Statement]) -> bool:
    """Return whether each reading in the statement is far from all of the incident's of the same thing."""
    struck = [each for sign in signs for each in sign.measures]
    pairs = [sorted((abs(r.value), abs(value))) for r in said.measures for value in _values_like(r, struck)]
    return bool(pairs) and all(large > _FAR * small for small, large in pairs)


def _values_like(reading: Measure, measures: Iterable[Measure]) -> list[float]:
    """Return the values of the measures of the same thing, in the reading's unit."""
    named = (each for each in measures if each.name and reading.name and _same_name(each, reading))
    return [value for each in named if (value := convert(each.value, each.unit, reading.unit)) is not None]


def _same_name(one: Measure, other: Measure) -> bool:
    return one.name <= other.name or other.name <= one.name
