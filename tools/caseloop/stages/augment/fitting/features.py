"""The candidates for indicators: phrases, absences, and thresholds that split the cases well."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from caseloop.matching.observations import DENIED, Observer, Statement
from caseloop.stages.augment.fitting.examples import Example, Feature
from caseloop.text.names import Key
from caseloop.text.terms import NUMBER
from caseloop.text.units import convert

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_COMMON = 0.3  # the share of cases that must have a phrase, for its absence to mean something
_ALIKE = 2  # so many phrases are kept of those that occur in exactly the same cases


class Column(NamedTuple):
    feature: Feature
    rows: Rows


class Scale(NamedTuple):
    """One measure across the cases: each row's highest and lowest reading."""

    name: Key
    label: str
    unit: str
    rows: Rows
    highest: Floats
    lowest: Floats


class Candidates:
    def __init__(self, examples: Sequence[Example], singular: Sequence[bool], observer: Observer) -> None:
        """Collect the features. A phrase that is seen once counts only in the `singular` examples."""
        self._examples, self._observer = examples, observer
        spread = Counter(phrase for example in examples for phrase in example.seen.phrases)
        rows: dict[str, list[int]] = {}
        for row, example in enumerate(examples):
            for phrase, statement in example.seen.phrases.items():
                if (spread[phrase] > 1 or singular[row]) and not _has_reading(statement, phrase):
                    rows.setdefault(phrase, []).append(row)
        alike: dict[tuple[int, ...], list[str]] = {}
        for phrase, found in rows.items():
            alike.setdefault(tuple(found), []).append(phrase)
        self._phrases = [phrase for group in alike.values() for phrase in _plainest(group)]
        self._rows = [np.array(rows[phrase], dtype=np.intp) for phrase in self._phrases]
        self._absent_from = len(self._phrases)
        for phrase, present in list(zip(self._phrases, self._rows, strict=True)):
            if _COMMON * len(examples) <= len(present) < len(examples):
                self._phrases.append(phrase)
                self._rows.append(np.setdiff1d(np.arange(len(examples)), present))
        self.matrix = indicator_matrix(self._rows, len(examples))
        self.scales = list(_scales(examples))

    def is_absence(self, columns: Rows) -> NDArray[np.bool_]:
        return columns >= self._absent_from

    def column(self, index: int) -> Column | None:
        """Return a phrase's column, or None if its wording would not be read back as the same terms."""
        phrase, absent = self._phrases[index], index >= self._absent_from
        examples = self._examples if absent else [self._examples[self._rows[index][0]]]
        wording = next(e.seen.phrases[phrase] for e in examples if phrase in e.seen.phrases).wording(phrase)
        if " ".join(self._observer.vocabulary.terms(wording)) != phrase.replace(DENIED, ""):
            return None
        return Column(Feature(phrase, wording, phrase.startswith(DENIED), absent), self._rows[index])


def indicator_matrix(columns: Sequence[Rows], height: int) -> sparse.csr_array:
    """Return one row for each column, with a 1 for each example that has it."""
    ends = np.cumsum([0, *map(len, columns)])
    indices = np.concatenate(columns) if columns else np.zeros(0, dtype=np.intp)
    return sparse.csr_array((np.ones(len(indices)), indices, ends), shape=(len(columns), height))


def best_splits(
    scale: Scale, residual: Floats, curvature: Floats, ridge: float
) -> Iterator[tuple[int, float, float]]:
    """Yield each cause's number, with the gain of its best threshold on the scale and that threshold."""
    order = np.argsort(scale.highest, kind="stable")
    values = scale.highest[order]
    cuts = np.flatnonzero(np.diff(values) > 0)
    if not len(cuts):
        return
    pull, mass = (np.cumsum(each[scale.rows[order]], axis=0) for each in (residual, curvature))
    gains = pull[cuts] ** 2 / (mass[cuts] + ridge) + (pull[-1] - pull[cuts]) ** 2 / (
        mass[-1] - mass[cuts] + ridge
    )
    gains -= pull[-1] ** 2 / (mass[-1] + ridge)
    for cause, best in enumerate(gains.argmax(axis=0)):
        if gains[best, cause] > 0:
            yield cause, float(gains[best, cause]), _round_between(values[cuts[best]], values[cuts[best] + 1])


def split(scale: Scale, threshold: float) -> list[Column]:
    key = " ".join(sorted(scale.name))
    sides = (("gt", scale.highest > threshold), ("lt", scale.lowest < threshold))
    return [
        Column(Feature(key, scale.label, side=side, threshold=threshold, unit=scale.unit), scale.rows[holds])
        for side, holds in sides
    ]


def _round_between(low: float, high: float) -> float:
    """Return the roundest number near the middle of the gap."""
    middle, slack = float(low + high) / 2, float(high - low) / 4
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    value = next((each for each in rounded if abs(each - middle) <= slack), middle)
    return int(value) if value == int(value) else value


def _has_reading(statement: Statement, phrase: str) -> bool:
    """Return whether a phrase has a value with a unit or a fraction, which is for a threshold to judge."""
    start, length = statement.phrases[phrase]
    return any(
        w.kind == NUMBER and (w.unit or "." in w.raw) and w.term not in statement.terms
        for w in statement.words[start : start + length]
    )


def _plainest(phrases: list[str]) -> list[str]:
    if len(phrases) <= _ALIKE:
        return phrases
    return sorted(
        phrases, key=lambda p: (not p.replace(" ", "").lstrip(DENIED).isalpha(), abs(p.count(" ") - 1))
    )[:_ALIKE]


def _scales(examples: Sequence[Example]) -> Iterator[Scale]:
    found: dict[Key, tuple[str, str, list[tuple[int, float, float]]]] = {}
    for row, example in enumerate(examples):
        for name, readings in example.seen.readings.items():
            _, unit, rows = found.setdefault(name, (readings[0].measure.label, readings[0].measure.unit, []))
            values = [v for each, _ in readings if (v := convert(each.value, each.unit, unit)) is not None]
            rows += [(row, max(values), min(values))] if values else []
    for name, (label, unit, rows) in found.items():
        if name and len({highest for _, highest, _ in rows}) > 1:
            table = np.array(rows)
            yield Scale(name, label, unit, table[:, 0].astype(np.intp), table[:, 1], table[:, 2])
