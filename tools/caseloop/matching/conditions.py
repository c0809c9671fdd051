"""Conditions: what a node asks of the observations, as its label and attributes say."""

import operator
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from caseloop.errors import InputError
from caseloop.formats.graph import Entity, Relation
from caseloop.matching.observations import (
    DENIED,
    LONGEST_PHRASE,
    Observations,
    Observer,
    StatedMeasure,
    Statement,
    compare,
)
from caseloop.text.names import Key, opposed
from caseloop.text.quantities import NUMBER_WORDS, SUFFIXES
from caseloop.text.terms import has_digit
from caseloop.text.units import UNITS, convert, implied_unit

SIGNS = {"gt": ">", "ge": "≥", "gte": "≥", "lt": "<", "le": "≤", "lte": "≤", "eq": "="}

_TESTS: dict[str, Callable[[float, float], bool]] = {
    ">": operator.gt, "≥": operator.ge, "<": operator.lt, "≤": operator.le, "=": operator.eq,
}  # fmt: skip
_SAME_READING = 1.3  # a quoted observation holds again for readings within this factor
_SIGN_SHARE = 0.75

_T = TypeVar("_T")


class ConditionResult(NamedTuple):
    """Whether a condition `holds`, or None if the query does not say, and the `statement` that decided."""

    holds: bool | None
    statement: Statement | None = None


_SILENT = ConditionResult(None)


class Condition:
    """A phrase, its absence, a threshold on a measure, or else the node's label as an observation."""

    def __init__(self, entity: Entity, observer: Observer) -> None:
        self.entity, self._observer = entity, observer
        attributes, terms = entity.attributes, observer.vocabulary.terms
        prefix = DENIED if attributes.get("negated") else ""
        self._phrase = tuple(prefix + term for term in terms(str(attributes.get("phrase") or "")))
        self._key = " ".join(self._phrase)
        self.absent = bool(attributes.get("absent"))
        self.metric: Key = frozenset()
        if attributes.get("metric") and attributes.get("threshold") is not None:
            self.metric = metric_key(str(attributes["metric"]), observer)
            self._threshold = number_in(entity, "threshold", 0)
            self._unit = str(attributes.get("unit") or "")
            if self._unit in ("M", "G"):  # a reading of "2M" is 2000000
                self._threshold, self._unit = self._threshold * 10 ** SUFFIXES[self._unit], ""
            # Some graphs have the unit in the name: "height feet".
            words = str(attributes["metric"]).split()
            named = [word for word in words[1:][-2:] if word in NUMBER_WORDS["nouns"]]
            self._written = self.metric
            if named and not self._unit:
                self._unit, self.metric = named[0], self.metric.difference(terms(named[0])) or self.metric
            side = attributes.get("threshold_type") or "gt"
            if not isinstance(side, str) or side not in SIGNS:
                raise InputError(f'entity "{entity.id}": threshold_type must be one of {", ".join(SIGNS)}.')
            self._test = _TESTS[SIGNS[side]]

    def check(self, seen: Observations, metrics: Container[Key]) -> ConditionResult:
        """Test the condition. A reading of one of the graph's other `metrics` is never taken for this one."""
        if self._phrase:
            found = seen.phrases.get(self._key) if len(self._phrase) <= LONGEST_PHRASE else self._find(seen)
            return (
                ConditionResult(found is None, found)
                if self.absent
                else ConditionResult(True, found)
                if found
                else _SILENT
            )
        required, excluding = self._signals
        if not all(_signal(key, seen) for key in required) or any(_signal(key, seen) for key in excluding):
            return _SILENT
        if self.metric:
            return self._measure(seen, metrics)
        return ConditionResult(True, _signal(required[0], seen)) if required else self._quote(seen)

    def triggers(self) -> Iterable[str] | None:
        """Return phrases of which a query must have one to bear on the condition, or None if all do."""
        if self._phrase:
            is_short = len(self._phrase) <= LONGEST_PHRASE
            return None if self.absent else [self._key if is_short else self._phrase[0]]
        if required := self._signals[0]:
            return required[0]
        if self.metric:
            return self.metric
        terms = [term for known in self._observer.statements(self.entity.label)[:1] for term in known.terms]
        # Most must be there, so one of any few is. Long terms are the rarer ones.
        return sorted(terms, key=lambda term: (-len(term), term))[: int((1 - _SIGN_SHARE) * len(terms)) + 1]

    def _find(self, seen: Observations) -> Statement | None:
        return next(
            (s for s in seen.statements if {word.term for word in s.words} >= set(self._phrase)), None
        )

    def _measure(self, seen: Observations, metrics: Container[Key]) -> ConditionResult:
        outcome = _SILENT
        named = seen.readings.get(self._written) or seen.readings.get(self.metric)
        for measure, statement in named or _readings_like(self.metric, seen, metrics):
            unit = self._unit or implied_unit(self._threshold, measure.unit)
            value = convert(measure.value, measure.unit, unit)
            # Beside a bare threshold, "1.2m" may be millions, thousandths, metres or minutes.
            is_unclear = not unit and measure.unit == "m" and statement.text[measure.end - 2] != " "
            if value is not None and not is_unclear:
                outcome = ConditionResult(self._test(value, self._threshold), statement)
                if outcome.holds:
                    break
        return outcome

    def _quote(self, seen: Observations) -> ConditionResult:
        for known in self._observer.statements(self.entity.label)[:1]:
            needed = frozenset(filter(has_digit, known.terms))
            for statement in seen.statements:
                shared = len(known.terms & statement.terms)
                if shared < _SIGN_SHARE * len(known.terms) or not shared or not needed <= statement.terms:
                    continue
                agrees = compare(known, statement, tolerance=_SAME_READING)
                if agrees or (
                    agrees is None and not known.measures and not opposed(known.terms, statement.terms)
                ):
                    return ConditionResult(True, statement)
        return _SILENT

    @cached_property
    def _signals(self) -> tuple[list[Key], list[Key]]:
        attributes, terms = self.entity.attributes, self._observer.vocabulary.terms
        excluding = attributes.get("exclude_when")
        if isinstance(excluding, Mapping):
            excluding = excluding.get("trigger_text") or excluding.get("condition")
        required, excluded = (
            [frozenset(terms(str(text))) for text in (value if isinstance(value, list) else [value]) if text]
            for value in (attributes.get("requires_signal"), excluding)
        )
        return required, excluded


class Checklist(Generic[_T]):
    """Conditions, each with what follows from it. A query is checked only against those that it touches."""

    def __init__(self, items: Iterable[tuple[Condition, _T]]) -> None:
        self.items = list(items)
        self._always: list[int] = []
        self._by_trigger: dict[str, list[int]] = {}
        for number, (condition, _) in enumerate(self.items):
            if (triggers := condition.triggers()) is None:
                self._always.append(number)
            for trigger in triggers or ():
                self._by_trigger.setdefault(trigger, []).append(number)
        self._long = [frozenset(trigger.split(" ")) for trigger in self._by_trigger if " " in trigger]

    def touched_by(self, seen: Observations) -> Iterator[tuple[Condition, _T]]:
        numbers = set(self._always)
        may_have_long = any(map(seen.terms.issuperset, self._long))  # listing a query's phrases is slow
        present = seen.phrases.keys() if may_have_long else seen.terms
        for trigger in (self._by_trigger.keys() & present).union(*seen.readings):
            numbers.update(self._by_trigger.get(trigger, ()))
        return map(self.items.__getitem__, sorted(numbers))


def metric_key(name: str, observer: Observer) -> Key:
    terms = frozenset(observer.vocabulary.terms(name))
    return (terms.difference(UNITS) or terms) if "_" in name and " " not in name else terms  # "depth_mm"


def number_in(item: Entity | Relation, key: str, default: float) -> float:
    """Return a numeric attribute. People edit these, so any other value is an error that names the item."""
    value = item.attributes.get(key)
    if value is None:
        return default
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100:
        return value
    name = (
        f'entity "{item.id}"' if isinstance(item, Entity) else f'relation "{item.source}" → "{item.target}"'
    )
    raise InputError(f'{name}: "{key}" is {value!r}. Make it a number.')


def _readings_like(metric: Key, seen: Observations, metrics: Container[Key]) -> list[StatedMeasure]:
    """Return readings whose name has a word or two more or less than the metric's."""
    for name, readings in seen.readings.items():
        if (name < metric or metric < name) and name not in metrics:
            short, long = sorted((name, metric), key=len)
            if len(short) * 2 >= len(long) and not any(map(has_digit, metric - name)):
                return readings
    return []


def _signal(key: Key, seen: Observations) -> Statement | None:
    return next((statement for statement in seen.statements if key and key <= statement.terms), None)
