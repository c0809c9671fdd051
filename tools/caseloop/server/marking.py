"""The words of a text that match a query."""

from collections.abc import Iterable
from functools import cached_property

from caseloop.text.quotes import Source
from caseloop.text.terms import NUMBER, WORD, Vocabulary, content


class Marker:
    """Words match as they do for the scorer: by their stems, synonyms and glossary entries."""

    def __init__(self, query: str, vocabulary: Vocabulary) -> None:
        self._query, self._vocabulary = query, vocabulary

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each match starts and ends. Neighbouring matches are one span."""
        spans: list[tuple[int, int]] = []
        for token in self._vocabulary.tokens(text) if self._terms else ():
            if token.kind in (WORD, NUMBER) and token.term in self._terms:
                is_joined = spans and not text[spans[-1][1] : token.start].strip(" -")
                spans.append((spans.pop()[0] if is_joined else token.start, token.end))
        return spans

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset(content(self._vocabulary.tokens(self._query)))


def around(quote: str, label: str) -> list[str]:
    """Return a quote's text before, of and after its label, or nothing if it lacks the label's words."""
    span = Source(quote).span(label)
    return [quote[: span[0]], quote[span[0] : span[1]], quote[span[1] :]] if span else []


def pieces(text: str, spans: Iterable[tuple[int, int]]) -> list[tuple[str, bool]]:
    """Return all of the text in pieces, with True for each piece that is one of the spans."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [(text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]
