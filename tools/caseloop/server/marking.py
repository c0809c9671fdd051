"""A write-up's text in pieces: the words that match a query, and the sentences that were read."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from caseloop.api import CaseDetail
from caseloop.text.terms import NUMBER, WORD, Vocabulary, content


class Marker:
    """Words match as they do for the scorer: by their stems, synonyms and glossary entries."""

    def __init__(self, query: str, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._terms = frozenset(content(vocabulary.tokens(query)))

    def pieces(self, text: str) -> list[tuple[str, bool]]:
        """All of the text, with True for each piece that matches. Neighbouring matches are one piece."""
        spans: list[tuple[int, int]] = []
        for token in self._vocabulary.tokens(text) if self._terms else ():
            if token.kind in (WORD, NUMBER) and token.term in self._terms:
                is_joined = spans and not text[spans[-1][1] : token.start].strip(" -")
                spans.append((spans.pop()[0] if is_joined else token.start, token.end))
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        return [(text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]


class Line(NamedTuple):
    """`kind` is what was read from the sentence: "cause", "symptom", "fix" or nothing."""

    text: str
    kind: str
    is_output: bool


class Part(NamedTuple):
    heading: str
    lines: list[Line]


def write_up(case: CaseDetail) -> Iterator[Part]:
    """The write-up below its title, by heading."""
    read = {"cause": case.causes, "fix": case.fixes, "symptom": case.symptoms}
    sources = [(_plain(each.sentence), kind) for kind in read for each in read[kind] if each.sentence]

    def kind_of(sentence: str) -> str:
        plain = _plain(sentence)
        return next((kind for source, kind in sources if _is_same(source, plain)), "")

    below = (each for each in case.sections if each.role != "title")
    for heading, passages in groupby(below, lambda each: each.heading):
        lines = [Line(text, kind_of(text), p.role == "output") for p in passages for text in p.sentences]
        yield Part(heading, lines)


def _plain(sentence: str) -> str:
    return " ".join(sentence.split()).strip("…")


def _is_same(source: str, sentence: str) -> bool:
    """A graph may quote only a part of a long sentence."""
    return source == sentence or (source in sentence and len(source) > 30)
