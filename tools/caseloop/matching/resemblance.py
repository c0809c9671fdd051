"""How much a query reads like what the graph records about a cause: the cosine of TF-IDF vectors."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from caseloop.matching.observations import DENIED, Statement
from caseloop.text.terms import term_of

_PAIR_WEIGHT = 0.3  # of two neighbouring terms, against one
_MOST_TEXTS = 100  # a term counts only in the texts where it weighs most, so a query's cost is bounded
_COMPOUND = re.compile(r"(?<![A-Za-z])[A-Z]*+[a-z]++[A-Z][A-Za-z]*+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Resemblance:
    """Each cause has several texts, and counts by the nearest."""

    def __init__(self, texts: Mapping[str, Sequence[Sequence[Statement]]]) -> None:
        documents = [(cause, _counts(text)) for cause, own in texts.items() for text in own if text]
        self._owners = [cause for cause, _ in documents]
        known: dict[str, set[str]] = {}
        for cause, counts in documents:
            known.setdefault(cause, set()).update(counts)
        self._spread = spread = Counter(term for terms in known.values() for term in terms)
        self._rarest = 1 + math.log((1 + len(known)) / 2) if known else 1
        self._rarity = {term: 1 + math.log((1 + len(known)) / (1 + count)) for term, count in spread.items()}
        self._postings: dict[str, list[tuple[int, float]]] = {}
        for number, (_, counts) in enumerate(documents):
            for term, weight in self._vector(counts).items():
                self._postings.setdefault(term, []).append((number, weight))
        for postings in self._postings.values():
            if len(postings) > _MOST_TEXTS:
                postings[:] = heapq.nlargest(_MOST_TEXTS, postings, key=lambda posting: posting[1])

    def of(self, statements: Iterable[Statement]) -> dict[str, float]:
        if not self._postings:
            return {}
        totals: defaultdict[int, float] = defaultdict(float)
        for term, weight in self._vector(_counts(statements)).items():
            for number, other in self._postings.get(term, ()):
                totals[number] += weight * other
        nearest: dict[str, float] = {}
        for number, total in sorted(totals.items()):
            cause = self._owners[number]
            if total > nearest.get(cause, 0):
                nearest[cause] = total
        return nearest

    def spread(self, terms: Iterable[str]) -> int:
        """At most so many causes have all these terms in their texts."""
        return min((self._spread[term] for term in terms), default=0)

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {
            term: (1 + math.log(count))
            * self._rarity.get(term, self._rarest)
            * (_PAIR_WEIGHT if " " in term else 1)
            for term, count in counts.items()
        }
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}


def _counts(statements: Iterable[Statement]) -> Counter[str]:
    """Terms and pairs. "not X" is also about X, and "TimeoutError" is also about a timeout."""
    counts: Counter[str] = Counter()
    for each in statements:
        counts.update(phrase for phrase, (_, length) in each.phrases.items() if length < 3)
        counts.update(word.term.removeprefix(DENIED) for word in each.words if word.term.startswith(DENIED))
        parts = (part for word in _COMPOUND.findall(each.text) for part in _PART.findall(word))
        counts.update(term_of(part.lower()) for part in parts)
    return counts
