"""The past cases that an answer cites."""

import math
import re
from collections.abc import Collection, Mapping
from itertools import islice

from caseloop.formats.diagnosis import Similar
from caseloop.formats.reading import Role, Sentence
from caseloop.formats.record import Record
from caseloop.matching.observations import DENIED, Observations
from caseloop.matching.scoring import Scorer
from caseloop.text.terms import fold, term_of

_WORD = re.compile("[a-z0-9]+")
_CITED = 3
_LONGEST_EXCERPT = 300  # characters
# What a passage is worth as an excerpt, by its role. The title is shown anyway.
_WORTH: dict[Role, float] = {"symptom": 2, "story": 1, "output": 1, "cause": 0.7, "fix": 0.5, "aside": 0.2}


class Citer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._passages: dict[str, dict[Sentence, frozenset[str]]] = {}
        self._all_terms: dict[str, frozenset[str]] = {}

    def similar(
        self, seen: Observations, scores: Mapping[str, float], claimed: Collection[str] = ()
    ) -> tuple[Similar, ...]:
        """Return the closest cases, best first.

        The closest that has a `claimed` cause is always among them.
        """
        records = self._scorer.topology.records
        known = list(filter(records.__contains__, scores))
        sources = islice((case for case in known if any(c in claimed for c in records[case][1])), 1)
        cited = sorted(list(dict.fromkeys([*sources, *known[:_CITED]]))[:_CITED], key=known.index)
        rarity = self.rarities(seen)
        return tuple(self._cite(records[case][0], scores[case], rarity) for case in cited)

    def rarities(self, seen: Observations) -> dict[str, float]:
        """Return what each of the query's terms is worth in a match."""
        terms = sorted({term.removeprefix(DENIED) for term in seen.terms})
        return dict(zip(terms, self._scorer.likeness.index.rarity_of(terms).tolist(), strict=True))

    def passages(self, case: str) -> dict[Sentence, frozenset[str]]:
        """Return the terms of each sentence of a write-up."""
        if case not in self._passages:
            sentences = self._scorer.topology.records[case][0].sentences
            self._passages[case] = {each: self._terms(each.text) for each in sentences}
        return self._passages[case]

    def all_terms(self, case: str) -> frozenset[str]:
        if case not in self._all_terms:
            self._all_terms[case] = frozenset[str]().union(*self.passages(case).values())
        return self._all_terms[case]

    def _terms(self, text: str) -> frozenset[str]:
        """Return a passage's terms. English is split into plain words, which is ten times as fast."""
        if (plain := fold(text)).isascii():
            return frozenset(map(term_of, _WORD.findall(plain)))
        return frozenset(self._scorer.observer.vocabulary.terms(text))

    def _cite(self, record: Record, score: float, rarity: Mapping[str, float]) -> Similar:
        asked = frozenset(rarity)
        worth = {
            sentence.text: math.fsum(rarity[term] ** 2 for term in terms & asked)
            * _WORTH.get(sentence.role, 0)
            for sentence, terms in self.passages(record.id).items()
        }
        best = max(worth, key=worth.__getitem__, default="")
        if not worth.get(best):  # it was found by meaning alone
            best = next((each.text for each in record.sentences if each.role == "symptom"), "")
        excerpt = self._window(best, rarity)
        return Similar(record.id, record.title, record.source, record.date, excerpt, round(score, 3))

    def _window(self, text: str, rarity: Mapping[str, float]) -> str:
        """Return a short passage whole, and of a long one the part around its rarest matching word."""
        if len(text) <= _LONGEST_EXCERPT:
            return text
        tokens = self._scorer.observer.vocabulary.tokens(text)
        middle = max(tokens, key=lambda token: rarity.get(token.term, 0)).start if tokens else 0
        start = max(0, min(middle - _LONGEST_EXCERPT // 2, len(text) - _LONGEST_EXCERPT))
        end = start + _LONGEST_EXCERPT
        return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))
