"""The causes that people have said a query like this one does not have."""

import math
from collections.abc import Mapping, Sequence

from caseloop.matching.index import Index, count_terms
from caseloop.matching.observations import Observer, Statement
from caseloop.matching.topology import Topology

_ALIKE = 0.2  # a cosine between two queries; those on different incidents seldom reach it


class Rejections:
    """Rejected queries stay out of the index, so that they change no other query's scores."""

    def __init__(self, topology: Topology, observer: Observer, index: Index) -> None:
        self._index, self._records = index, topology.records
        records = [record for record, _ in topology.records.values()]
        self._rejected = [
            (record.id, self._vector(observer.statements(text)))
            for record in records
            for text in record.rejected
        ]
        self._confirmed = [
            (record.id, self._vector(observer.statements(text)))
            for record in (records if self._rejected else ())
            for text in record.confirmed
        ]

    def cases(self, statements: Sequence[Statement], cosines: Mapping[str, float]) -> set[str]:
        """The cases for which a like query was rejected. `cosines` are with each such case's own texts.

        A query that is nearer to what the case holds, or to a confirmation of its cause, is not barred.
        """
        query, barred = self._vector(statements), set()
        for case, rejected in self._rejected:
            if (alike := _cosine(query, rejected)) >= max(_ALIKE, cosines.get(case, 0)):
                causes = set(self._records[case][1])
                kin = (
                    each for other, each in self._confirmed if causes.intersection(self._records[other][1])
                )
                if all(_cosine(query, confirmed) < alike for confirmed in kin):
                    barred.add(case)
        return barred

    @property
    def named(self) -> list[str]:
        return [case for case, _ in self._rejected]

    def _vector(self, statements: Sequence[Statement]) -> dict[str, float]:
        """Of single terms, since a rewording keeps few pairs."""
        terms = [term for term in count_terms((each, 1) for each in statements) if " " not in term]
        weights = self._index.rarity_of(terms).tolist()
        length = math.hypot(*weights)
        return {term: weight / length for term, weight in zip(terms, weights, strict=True)}


def _cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())
