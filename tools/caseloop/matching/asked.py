"""A query as it is compared with past cases: the terms that it asserts, and their meaning."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from caseloop.matching.denials import asserted, dismissals
from caseloop.matching.encoder import Encoded, Encoder
from caseloop.matching.index import Counts, Index, count_terms
from caseloop.matching.observations import DENIED, Observer, Statement
from caseloop.text.terms import HAN, KANA, has_digit

FEWEST_TERMS = 4  # for a query to be judged by its meaning alone
_STORY = 25  # terms; more tell of several events
_LONG = 45  # terms; a typed description has fewer, and a pasted log has more
_TAG = 2  # words; a line so short, with no word that the graph knows, is an alert's label or the like
_MOST_ENCODED = 450  # characters, which is about as much as a small encoder takes at once


class Asked:
    """What the query dismisses matches only a case that dismissed it too."""

    def __init__(
        self, statements: Sequence[Statement], index: Index, observer: Observer, encoder: Encoder | None
    ) -> None:
        self._index, self._encoder = index, encoder
        self._given = statements
        self._observer = observer

    @cached_property
    def _asserted(self) -> list[Statement]:
        read = self._observer.statements
        return [
            part for each in self._given for part in (read(asserted(each)) if dismissals(each) else [each])
        ]

    @cached_property
    def counts(self) -> Counts:
        """The terms and pairs, for a cosine."""
        dismissing = (word.term for each in self._given if dismissals(each) for word in each.words)
        denied = {term: 1.0 for term in dismissing if term.startswith(DENIED)}
        return denied | dict(count_terms((each, 1) for each in self._asserted))

    @cached_property
    def statements(self) -> list[Statement]:
        """The statements that assert something, without the tags."""
        return [
            each
            for each in self._asserted
            if len(each.words) > _TAG or len(self._asserted) == 1 or self._index.spread_of(each.subject).any()
        ]

    @cached_property
    def terms(self) -> list[str]:
        """The single terms. Unknown numbers and identifiers are left out, as every incident has its own.

        So are lone characters in Chinese, most of which are like stop words. In Japanese they are verbs.
        """
        counts = count_terms((each, 1) for each in self.statements)
        terms = [term for term in counts if " " not in term and not term.startswith(DENIED)]
        spreads = self._index.spread_of(terms).tolist()
        found = [term for term, spread in zip(terms, spreads, strict=True) if spread or not has_digit(term)]
        if any(KANA.search(each.text) for each in self.statements):
            return found
        return [term for term in found if not HAN.fullmatch(term)] or found

    @cached_property
    def pairs(self) -> list[str]:
        """The pairs of neighbouring terms, in order. An empty one, which no text has, ends each statement."""
        plain = ([word.term.removeprefix(DENIED) for word in each.words] for each in self.statements)
        return [pair for terms in plain for pair in (*map(" ".join, pairwise(terms)), "")]

    @cached_property
    def whole(self) -> Counts:
        """All the terms and pairs. What a story found in order still tells what kind of incident it is."""
        return count_terms((each, 1) for each in self._given)

    @property
    def is_story(self) -> bool:
        return self._size > _STORY

    @property
    def is_long(self) -> bool:
        return self._size > _LONG

    @cached_property
    def _size(self) -> int:
        return sum(not has_digit(term) for term in frozenset[str]().union(*(s.subject for s in self._given)))

    @cached_property
    def vectors(self) -> Encoded | None:
        """None without an encoder, in a language that it does not know, and for a long query.

        A long query has words enough: the encoder ranked those no better.
        """
        if not self._encoder or self.is_long:
            return None
        text = " ".join(each.text for each in self.statements)
        if len(text) > _MOST_ENCODED or not self._encoder.knows(text):
            return None
        encoded = self._encoder.encode(text)
        return encoded if encoded.words else None
