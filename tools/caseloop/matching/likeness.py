"""How much a query is like each cause's past cases.

A ridge regression rebuilds the query from its nearest texts, and each text's share goes to its cause. With
one case for each cause that is a search. With hundreds it is a linear classifier, fitted around the query.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from caseloop.formats.graph import Entity
from caseloop.matching.cache import indexed
from caseloop.matching.index import Floats, Index, Pairs, Rows, count_terms
from caseloop.matching.observations import DENIED, Observer, Statement
from caseloop.matching.reviews import Reviews
from caseloop.matching.texts import Passages, texts_of
from caseloop.matching.threads import one_thread
from caseloop.matching.topology import Topology

_NEIGHBOURS = 160
_RIDGE = 0.3
_NEAREST = 0.4  # the weight of a cause's nearest text, beside its share in the regression
_BALANCE = 0.15  # a share is divided by this power of the cause's number of cases
_SECONDARY = 0.85  # a cause that no write-up puts first yields to the one that it came with
_MOSTLY = 0.6
_PADDING = 12
_OWN_WORD = 0.01  # so that no wording is empty
_MOST_CAUSES = 30

_Searched = tuple[Index, sparse.csc_array]  # an index, and its rows by term


class Nearness(NamedTuple):
    """`causes` have scores relative to the best, which has 1. `cases` have cosines. Both are best first.

    `cosine` is that of the nearest text. People have `rejected` some causes for a query like this one,
    and have `vouched` for some for this very query.
    """

    cosine: float
    causes: dict[str, float]
    cases: dict[str, float]
    rejected: frozenset[str] = frozenset()
    vouched: frozenset[str] = frozenset()


class Likeness:
    def __init__(
        self, topology: Topology, observer: Observer, hidden: Mapping[str, str] | None = None
    ) -> None:
        """`hidden` is as for `texts_of`."""
        texts = sorted(texts_of(topology, hidden or {}), key=lambda text: text.confirmed)
        self.index = indexed([text.passages for text in texts], observer, _PADDING, keep=not hidden)
        self._all = self._written = self.index, self.index.rows.tocsc()
        if len(written := [text.passages for text in texts if not text.confirmed]) < len(texts):
            # A confirmation changes how rare each term is, which must not move the answers to unlike queries.
            index = indexed(written, observer, _PADDING, keep=not hidden)
            self._written = index, index.rows.tocsc()
        self._causes = [cause.id for cause in topology.causes]
        self._numbers = {cause: number for number, cause in enumerate(self._causes)}
        self._cases = [text.cases for text in texts]
        self._texts_of: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            for case in text.cases:
                self._texts_of.setdefault(case, []).append(row)
        pairs = [(row, self._numbers[cause]) for row, text in enumerate(texts) for cause in text.causes]
        self._owners = np.array(pairs, np.intp).reshape(-1, 2).T
        self._split = np.array([max(len(text.causes), 1) ** -0.5 for text in texts])
        self._wordings = indexed(list(map(_wording, topology.causes)), observer, 0).rows
        sizes = topology.sizes
        chief = {causes[0] for _, causes in topology.records.values() if causes}
        self._balance = np.array([max(sizes[cause], 1) ** -_BALANCE for cause in self._causes])
        self._standing = np.array([_SECONDARY if c in sizes and c not in chief else 1 for c in self._causes])
        self._reviews = Reviews(topology, texts, observer, self.index)
        self._text_pairs, self._wording_pairs = Pairs(self.index.rows), Pairs(self._wordings)
        self._by_word = self._wordings.T

    def of(self, statements: Sequence[Statement], without: str = "") -> Nearness:
        """`without` is a case to leave out, as if it had not been learnt."""
        cosines = self._matches(statements, without, self._written)
        heeded = self._reviews.heed(statements, cosines)
        if like := list(heeded.confirming):
            cosines[like] = self._matches(statements, without, self._all)[like]
        cosines[list(heeded.barred)] = 0
        near = _highest(cosines, _NEIGHBOURS)
        if not len(near):
            return Nearness(0, {}, {}, heeded.rejected)
        scores = self._scores(np.sort(near), cosines)
        best = _highest(scores, _MOST_CAUSES).tolist()
        cases: dict[str, float] = {}
        for row, cosine in zip(near.tolist(), cosines[near].tolist(), strict=True):
            if len(self._cases[row]) == 1:
                cases.setdefault(self._cases[row][0], cosine)
        causes = {self._causes[number]: float(scores[number] / scores[best[0]]) for number in best}
        return Nearness(float(cosines[near[0]]), causes, cases, heeded.rejected, heeded.vouched)

    def alike(self, causes: Sequence[str]) -> Floats:
        """From 0 to 1 for each pair of the causes: how far their wordings say the same."""
        return self._wording_pairs.among(np.array([self._numbers[cause] for cause in causes], np.intp))

    def _scores(self, near: Rows, cosines: Floats) -> Floats:
        """Of each cause, given the query's cosine with each text."""
        system, shares = self._text_pairs.among(near), np.zeros(len(cosines))
        system.flat[:: len(near) + 1] += _RIDGE
        with one_thread():
            shares[near] = np.linalg.solve(system, cosines[near])
        texts, causes = self._owners[:, shares[self._owners[0]] != 0]
        nearest = np.zeros(len(self._causes))
        np.maximum.at(nearest, causes, cosines[texts])
        votes = np.bincount(causes, shares[texts] * self._split[texts], len(nearest))
        votes = self._wordings @ (self._by_word @ votes)  # causes that are worded alike vote for each other
        return np.asarray((votes * self._balance + _NEAREST * nearest) * self._standing * (nearest > 0))

    def _matches(self, statements: Sequence[Statement], without: str, among: _Searched) -> Floats:
        cosines = self._cosines(statements, without, among, strict=False)
        if len(cosines) and any(term.startswith(DENIED) for each in statements for term in each.terms):
            # The best match may rest on what the query denies. Then one that rests on what it asserts wins.
            asserted, top = self._cosines(statements, without, among, strict=True), cosines.argmax()
            if asserted[top] < _MOSTLY * cosines[top] < asserted.max():
                cosines = asserted
        return cosines

    def _cosines(
        self, statements: Sequence[Statement], without: str, among: _Searched, *, strict: bool
    ) -> Floats:
        index, by_term = among
        columns, weights = index.query(count_terms(((each, 1) for each in statements), strict=strict))
        cosines = np.zeros(len(self._cases))
        cosines[: by_term.shape[0]] = by_term[:, columns] @ weights
        cosines[self._texts_of.get(without, [])] = 0
        return cosines


def _highest(values: Floats, most: int) -> Rows:
    """The places of the highest positive values, best first. The earlier one wins a tie."""
    places = np.flatnonzero(values > 0)
    rounded = values[places].round(9)
    kept = rounded >= (np.partition(rounded, -most)[-most] if len(places) > most else 0)
    return places[kept][np.argsort(-rounded[kept], kind="stable")[:most]]


def _wording(cause: Entity) -> Passages:
    """A user's label means exactly itself, so a word of its own stands for it."""
    own = f"x{zlib.crc32(cause.id.encode())}"
    if cause.attributes.get("labelled"):
        return ((own, 1),)
    return (own, _OWN_WORD), (cause.label, 1), (cause.source_text or "", 1)
