"""How much a query is like each cause's past cases, as a score beside that of "none of these".

Mostly each case has a cause of its own, and to diagnose is to find the case (search.py, chances.py). Where
many cases share each cause, it is to classify, and the cases vote (votes.py). They also vote on a story where
hundreds of causes are worded alike.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caseloop.formats.weights import chance
from caseloop.matching.asked import Asked
from caseloop.matching.cache import indexed
from caseloop.matching.chances import Chances, chances_of, shipped
from caseloop.matching.encoder import Encoder
from caseloop.matching.index import Counts, Floats, highest
from caseloop.matching.observations import Observer, Statement
from caseloop.matching.reviews import Heeded, Reviews
from caseloop.matching.search import Candidate, Search
from caseloop.matching.texts import texts_of
from caseloop.matching.threads import one_thread
from caseloop.matching.topology import Topology
from caseloop.matching.votes import Votes
from caseloop.services.call import Progress, no_progress

NO_CAUSE = 2.5  # the score of "none of these"
SECONDARY = 0.1  # the odds of a case's later causes, against those of its chief one

_PADDING = 12
_MOST_CASES = 160
_CHANCE = 0.09  # a cosine that a query on another subject seldom beats; it scores as "none of these" does
_STEEPNESS = 6.0  # what the cause with most votes gains for each factor of e above that
_CONTRAST = 1.5  # sharpens its lead over the rest
_FEWEST_LINE_TERMS = 6  # terms; a shorter line fits too many incidents to count by itself
_UNEXPLAINED = 5, 40  # the fewest questions that set a corpus's own bar, and the most that are tried
_REFUSED = 0.8  # the share of them that must stay under it
_HIGHEST_BAR = 1.4  # log-odds of 80%: a sure answer is never withheld


class Nearness(NamedTuple):
    """How like a query the causes (as scores) and the cases (from 0 to 1) are, both best first.

    The agent answers if the causes together lead "none of these" by `bar`. That is None where cases vote.
    """

    causes: dict[str, float] = {}  # noqa: RUF012 - never changed
    cases: dict[str, float] = {}  # noqa: RUF012
    bar: float | None = None
    reviews: Sequence[Heeded] = ()


class Likeness:
    """Compares queries with the past cases of one graph."""

    def __init__(
        self,
        topology: Topology,
        observer: Observer,
        hidden: Mapping[str, str] | None = None,
        *,
        encoder: Encoder | None = None,
        unexplained: Sequence[str] = (),
        progress: Progress = no_progress,
    ) -> None:
        """`hidden` is as for `texts_of`. `unexplained` are questions that no case explains."""
        self._topology, self._observer, self._unexplained = topology, observer, unexplained
        self._encoder = encoder = None if topology.is_pooled else encoder
        texts = list(texts_of(topology, hidden or {}))
        self.index = indexed([text.passages for text in texts], observer, _PADDING, keep=not hidden)
        self._sole_cases = [text.cases[0] if len(text.cases) == 1 else None for text in texts]
        self._rows: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            for case in text.cases:
                self._rows.setdefault(case, []).append(row)
        self.votes = Votes(topology, texts, self.index, observer)
        self._search = Search(topology, texts, self.index, observer, encoder, progress)
        self._reviews = Reviews(topology, self.index, self.ask, unexplained)
        self._is_fitted = bool(encoder and encoder.is_default)

    def ask(self, query: str) -> Asked:
        return Asked(self._observer.observe(query).statements, self.index, self._observer, self._encoder)

    def of(self, statements: Sequence[Statement], without: str = "") -> Nearness:
        """Return how near each cause and case is. The case `without` counts as never learnt."""
        asked = Asked(statements, self.index, self._observer, self._encoder)
        if self._topology.is_pooled or (asked.is_story and self.votes.are_worded_alike):
            cosines = self._cosines(asked.whole if asked.is_story else asked.counts, without)
            near, least = self._voted(cosines), float(cosines.max(initial=0))
        else:
            near, least = self._found(asked, without), 0
        return near._replace(reviews=self._reviews.heed(asked, least, by_meaning=self._is_fitted))

    def candidates(self, asked: Asked, without: str = "") -> list[Candidate]:
        cosines = self._cosines(asked.counts, without)
        with one_thread():
            return self._search.candidates(asked, cosines, self._rows.get(without, []))

    def _cosines(self, counts: Counts, without: str) -> Floats:
        cosines = self.index.cosines(counts)
        cosines[self._rows.get(without, [])] = 0
        return cosines

    def _chances(self, candidates: Sequence[Candidate]) -> Chances:
        return chances_of([each.features for each in candidates], shipped(), is_fitted=self._is_fitted)

    def _found(self, asked: Asked, without: str) -> Nearness:
        """Return scores such that a softmax with "none of these" gives back the fitted chances."""
        if not (candidates := self.candidates(asked, without)):
            return Nearness(bar=0)
        found = self._chances(candidates)
        if found.known < _HIGHEST_BAR:
            found = self._by_one_line(asked, candidates[found.first], found, without)
        causes: dict[str, float] = {}
        cases: dict[str, float] = {}
        for each, share in zip(candidates, found.shares, strict=True):
            for place, cause in enumerate(each.causes):
                causes[cause] = causes.get(cause, 0) + share * (SECONDARY if place else 1)
            for case in each.cases if len(each.cases) == 1 else ():
                cases[case] = cases.get(case, 0) + share * chance(found.known)
        scores = {cause: NO_CAUSE + found.known + math.log(share) for cause, share in causes.items()}
        return Nearness(_best_first(scores), _best_first(cases), max(found.bar, self._own_bar))

    def _by_one_line(self, asked: Asked, first: Candidate, found: Chances, without: str) -> Chances:
        """Return the chances by the query's best line, if they are higher.

        A log may have only one that matters.
        That line counts if it leads to the same case. Its odds are divided by the number of lines, as any of
        them might have matched by chance.
        """
        lines: dict[str, list[Statement]] = {}
        for statement in asked.statements:
            lines.setdefault(statement.line, []).append(statement)
        if len(lines) < 2 or not first.cases:
            return found
        rows = [np.array(self._rows[first.cases[0]])]

        def worth(line: list[Statement]) -> float:
            terms = sorted(frozenset[str]().union(*(each.subject for each in line)))
            held = self.index.rarity_of(terms) @ self.index.holding(terms, rows)[0]
            return float(held) ** 2 / len(terms) if len(terms) >= _FEWEST_LINE_TERMS else 0

        best = max(lines.values(), key=worth)
        line = Asked(best, self.index, self._observer, self._encoder)
        if not worth(best) or not (candidates := self.candidates(line, without)):
            return found
        alone = self._chances(candidates)
        known = alone.known - math.log(len(lines))
        if candidates[alone.first].causes != first.causes or known - alone.bar <= found.known - found.bar:
            return found
        return Chances(found.shares, known, alone.bar)

    @cached_property
    def _own_bar(self) -> float:
        """The bar that refuses most of the questions that no case explains."""
        fewest, most = _UNEXPLAINED
        tried = (self.candidates(self.ask(query)) for query in self._unexplained[:most])
        known = [self._chances(candidates).known for candidates in tried if candidates]
        if len(known) < fewest:
            return -math.inf
        return min(float(np.quantile(known, _REFUSED)), _HIGHEST_BAR)

    def _voted(self, cosines: Floats) -> Nearness:
        ratio = cosines.max(initial=0) / _CHANCE
        best = NO_CAUSE * ratio if ratio < 1 else NO_CAUSE + _STEEPNESS * math.log(ratio)
        cases: dict[str, float] = {}
        rows = highest(cosines, _MOST_CASES)
        for row, cosine in zip(rows.tolist(), cosines[rows].tolist(), strict=True):
            if (case := self._sole_cases[row]) is not None:
                cases.setdefault(case, cosine)
        votes = self.votes.of(cosines)
        return Nearness({cause: float(best) * share**_CONTRAST for cause, share in votes.items()}, cases)


def _best_first(scores: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: -round(item[1], 9)))
