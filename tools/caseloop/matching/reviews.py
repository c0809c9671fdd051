"""What people's confirmations and rejections say about a query. Each speaks only of queries like its own."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from caseloop.formats.weights import chance, score
from caseloop.matching.asked import Asked
from caseloop.matching.chances import shipped
from caseloop.matching.features import extremes
from caseloop.matching.index import Index
from caseloop.matching.topology import Topology

_SAME = 0.95  # a cosine by words; from here on, the queries differ in nothing that matters
_HEEDED = 0.6  # a confirmation that is less likely to be of the same problem changes nothing
_MOST_ENCODED = 60  # reviewed queries; of more, those nearest by words are compared by meaning


class Review(NamedTuple):
    """A person gave this verdict on `case` for `query`. With no case, nothing explains the query."""

    case: str
    query: str
    confirms: bool


class Heeded(NamedTuple):
    """A review that applies to a query, with the `chance` that both are about one problem."""

    review: Review
    chance: float


class Reviews:
    """Reviewed queries are in no index, so they change no term's rarity and no unlike query's answer."""

    def __init__(
        self, topology: Topology, index: Index, ask: Callable[[str], Asked], unexplained: Sequence[str] = ()
    ) -> None:
        self._index, self._ask = index, ask
        self._reviews = [
            Review(case, query, confirms)
            for case, (record, _) in topology.records.items()
            for queries, confirms in ((record.confirmed, True), (record.rejected, False))
            for query in queries
        ] + [Review("", query, False) for query in unexplained]

    @cached_property
    def _read(self) -> list[tuple[Asked, dict[str, float]]]:
        return [(asked := self._ask(each.query), unit_terms(asked, self._index)) for each in self._reviews]

    def heed(self, asked: Asked, least_cosine: float, *, by_meaning: bool) -> list[Heeded]:
        """Return the likest review of each case, if it is like enough and reaches `least_cosine` by words."""
        if not self._reviews:
            return []
        own = unit_terms(asked, self._index)
        cosines = [cosine(own, terms) for _, terms in self._read]
        found: dict[str, Heeded] = {}
        for place, number in enumerate(sorted(range(len(cosines)), key=lambda n: -cosines[n])):
            review, words = self._reviews[number], cosines[number]
            if words >= _SAME:
                same = 1.0
            elif words < least_cosine or not review.case:
                continue
            else:
                encoded = by_meaning and place < _MOST_ENCODED
                features = pair_features(asked, self._read[number][0], words, by_meaning=encoded)
                way = "meaning" if "gist" in features else "words"
                if way == "words" and len(own.keys() & self._read[number][1].keys()) < 2:
                    continue  # one word in common is chance, however short the queries are
                same = min(chance(score(features, shipped()[f"same_{way}"])), _SAME)
            if same >= _HEEDED and (review.case not in found or same > found[review.case].chance):
                found[review.case] = Heeded(review, same)
        return list(found.values())


def pair_features(asked: Asked, earlier: Asked, words: float, *, by_meaning: bool) -> dict[str, float]:
    """Return the features of two queries, given their cosine by `words`."""
    features = {"bias": 1, "cosine": words}
    if by_meaning and (one := asked.vectors) and (other := earlier.vectors):
        features |= {"gist": float(one.sentence @ other.sentence)} | extremes(
            (other.by_word @ one.by_word.T).max(0)
        )
    return features


def unit_terms(asked: Asked, index: Index) -> dict[str, float]:
    """Return a unit vector of single terms, since a rewording keeps few pairs."""
    terms = [term for term in asked.counts if " " not in term]
    weights = index.rarity_of(terms).tolist()
    length = math.hypot(*weights)
    return {term: weight / length for term, weight in zip(terms, weights, strict=True)}


def cosine(one: dict[str, float], other: dict[str, float]) -> float:
    return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())
