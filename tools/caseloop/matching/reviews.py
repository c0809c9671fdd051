"""What people's confirmations and rejections say about a query. Each speaks only of queries like its own."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from caseloop.matching.index import Floats, Index, count_terms
from caseloop.matching.observations import Observer, Statement
from caseloop.matching.texts import Text
from caseloop.matching.topology import Topology

_SAME = 0.95  # a cosine between two queries
_NEARLY_SAME = 0.6


class _Bar(NamedTuple):
    """How like a reviewed query another must be: by a cosine, and by a multiple of that with the write-ups.

    Two short texts share a larger part of their words by chance than a query and a write-up do.
    """

    least: float
    lead: float

    def over(self, rivals: Floats) -> float:
        return min(max(self.least, self.lead * float(rivals.max(initial=0))), _NEARLY_SAME)


_CONFIRMING = _Bar(0.17, 2.2)
_REJECTING = _Bar(0.2, 1.5)


class Heeded(NamedTuple):
    """Rows of the texts, and ids of causes. A cause is `vouched` for if this very query was confirmed."""

    confirming: tuple[int, ...] = ()
    barred: tuple[int, ...] = ()
    rejected: frozenset[str] = frozenset()
    vouched: frozenset[str] = frozenset()


class Reviews:
    """Confirmed queries are among the `texts`. Rejected ones are not, so they change no other score."""

    def __init__(self, topology: Topology, texts: Sequence[Text], observer: Observer, index: Index) -> None:
        self._texts, self._index = texts, index
        self._confirmed = {
            row: self._vector([each for line, _ in text.passages for each in observer.statements(line)])
            for row, text in enumerate(texts)
            if text.confirmed
        }
        self._rejected = [
            (frozenset(causes), self._vector(observer.statements(query)))
            for record, causes in topology.records.values()
            for query in record.rejected
        ]
        self._rows: dict[str, list[int]] = {}
        for row, text in enumerate(texts if self._rejected else ()):
            for cause in text.causes:
                self._rows.setdefault(cause, []).append(row)

    def heed(self, statements: Sequence[Statement], cosines: Floats) -> Heeded:
        """`cosines` are the query's with each text, and 0 with the confirmed ones."""
        if not self._confirmed and not self._rejected:
            return Heeded()
        query = self._vector(statements)
        alike = {row: _cosine(query, confirmed) for row, confirmed in self._confirmed.items()}
        rejected: set[str] = set()
        barred: list[int] = []
        for causes, vector in self._rejected:
            rows = [row for cause in causes for row in self._rows.get(cause, ())]
            likeness = _cosine(query, vector)
            if likeness >= _REJECTING.over(cosines[rows]) and all(alike.get(r, 0) < likeness for r in rows):
                rejected |= causes
                barred += rows
        bar = _CONFIRMING.over(cosines)
        like = tuple(row for row in alike if alike[row] >= bar and row not in barred)
        vouched = frozenset(cause for row in like if alike[row] >= _SAME for cause in self._texts[row].causes)
        return Heeded(like, tuple(barred), frozenset(rejected), vouched)

    def _vector(self, statements: Sequence[Statement]) -> dict[str, float]:
        """Of single terms, since a rewording keeps few pairs."""
        terms = [term for term in count_terms((each, 1) for each in statements) if " " not in term]
        weights = self._index.rarity_of(terms).tolist()
        length = math.hypot(*weights)
        return {term: weight / length for term, weight in zip(terms, weights, strict=True)}


def _cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())
