"""The causes that a query's nearest texts vote for.

A ridge regression rebuilds the query from its nearest texts, and each text's share goes to its cause. With
hundreds of cases for a cause, that is a linear classifier which is fitted around the query.
"""

import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from caseloop.formats.graph import Entity
from caseloop.matching.cache import indexed
from caseloop.matching.index import Floats, Index, Pairs, highest
from caseloop.matching.observations import Observer
from caseloop.matching.texts import Passages, Text
from caseloop.matching.threads import one_thread
from caseloop.matching.topology import EXAMPLES, Topology

_NEIGHBOURS = 160
_RIDGE = 0.3
_NEAREST = 0.4  # the weight of a cause's nearest text, beside its share in the regression
_BALANCE = 0.15  # a share is divided by this power of the cause's number of cases
_SECONDARY = 0.85  # a cause that no write-up puts first yields to the one that it came with
_OWN_WORD = 0.01  # so that no wording is empty
_MOST_CAUSES = 30
_SAMPLE = 200  # causes
_ALIKE = 0.2  # a cosine of two wordings that say much the same


class Votes:
    def __init__(self, topology: Topology, texts: Sequence[Text], index: Index, observer: Observer) -> None:
        self._causes = [cause.id for cause in topology.causes]
        self._numbers = {cause: number for number, cause in enumerate(self._causes)}
        pairs = [(row, self._numbers[cause]) for row, text in enumerate(texts) for cause in text.causes]
        self._owners = np.array(pairs, np.intp).reshape(-1, 2).T
        self._split = np.array([max(len(text.causes), 1) ** -0.5 for text in texts])
        self._wordings = indexed(list(map(_wording, topology.causes)), observer, 0).rows
        sizes = topology.sizes
        chief = {causes[0] for _, causes in topology.records.values() if causes}
        self._balance = np.array([max(sizes[cause], 1) ** -_BALANCE for cause in self._causes])
        self._standing = np.array([_SECONDARY if c in sizes and c not in chief else 1 for c in self._causes])
        self._text_pairs, self._wording_pairs = Pairs(index.rows), Pairs(self._wordings)
        self._by_word = self._wordings.T

    def of(self, cosines: Floats) -> dict[str, float]:
        """Return the leading causes, best first, each with its votes as a share of the best one's.

        `cosines` are the query's with each text.
        """
        if not len(near := np.sort(highest(cosines, _NEIGHBOURS))):
            return {}
        system, shares = self._text_pairs.among(near), np.zeros(len(cosines))
        system.flat[:: len(near) + 1] += _RIDGE
        with one_thread():
            shares[near] = np.linalg.solve(system, cosines[near])
        texts, causes = self._owners[:, shares[self._owners[0]] != 0]
        nearest = np.zeros(len(self._causes))
        np.maximum.at(nearest, causes, cosines[texts])
        votes = np.bincount(causes, shares[texts] * self._split[texts], len(nearest))
        votes = self._wordings @ (self._by_word @ votes)  # causes that are worded alike vote for each other
        scores = (votes * self._balance + _NEAREST * nearest) * self._standing * (nearest > 0)
        best = highest(scores, _MOST_CAUSES).tolist()
        return {self._causes[number]: float(scores[number] / scores[best[0]]) for number in best}

    @cached_property
    def are_worded_alike(self) -> bool:
        """Whether there are hundreds of causes, and most are worded much as several others are."""
        if len(self._causes) < _SAMPLE:
            return False
        sample = self._wordings[:: len(self._causes) // _SAMPLE]
        return bool(np.median((sample @ self._by_word >= _ALIKE).sum(axis=1)) > EXAMPLES)

    def alike(self, causes: Sequence[str]) -> Floats:
        """Return, from 0 to 1 for each pair of the causes, how far their wordings say the same."""
        return self._wording_pairs.among(np.array([self._numbers[cause] for cause in causes], np.intp))


def _wording(cause: Entity) -> Passages:
    """Return the text by which causes are compared. A user's label gets a word that nothing else has."""
    own = f"x{zlib.crc32(cause.id.encode())}"
    if cause.attributes.get("labelled"):
        return ((own, 1),)
    return (own, _OWN_WORD), (cause.label, 1), (cause.source_text or "", 1)
