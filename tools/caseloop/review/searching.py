"""Finding the cases whose write-ups have some words."""

import re
from typing import NamedTuple

from caseloop.documents.naming import named
from caseloop.review.cases import Cases
from caseloop.text.terms import fold

_MOST_WORDS = 20
_AROUND = 110  # characters of an excerpt, on each side of its first word
_WORD = re.compile(r'"([^"]+)"|([^\s"]+)')


class Words:
    """What is typed into a search box. Words in quotes are one phrase, and a word may be part of another."""

    def __init__(self, typed: str) -> None:
        self.typed = typed.strip()
        found = (
            " ".join((phrase or word.strip(",;?")).split()) for phrase, word in _WORD.findall(fold(typed))
        )
        self.all = list(dict.fromkeys(filter(None, found)))[:_MOST_WORDS]

    def spans(self, text: str) -> list[tuple[int, int]]:
        pattern = "|".join(map(re.escape, sorted(self.all, key=len, reverse=True)))
        return [each.span() for each in re.finditer(pattern, fold(text))] if self.all else []


class _Texts(NamedTuple):
    head: str
    body: str


class TextSearch:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._texts = {case: self._texts_of(case) for case in cases.causes}

    def found(self, words: Words) -> list[str]:
        """Return the case that the words name, and then those that have them all, the best match first."""
        whole = [re.compile(rf"(?<![a-z0-9]){re.escape(word)}") for word in words.all]

        def rank(case: str) -> tuple[int, int]:
            head, body = self._texts[case]
            return sum(bool(x.search(head)) for x in whole), min(len(x.findall(body)) for x in whole)

        having = [
            case
            for case, (head, body) in self._texts.items()
            if words.all and all(word in head or word in body for word in words.all)
        ]
        name = named(words.typed, self._cases.titles).case
        return list(dict.fromkeys([*[name] * (name in self._texts), *sorted(having, key=rank, reverse=True)]))

    def excerpt(self, case: str, words: Words) -> str:
        """Return the sentence that has most of the words, cut down to what is around them."""
        sentences = [each.text for each in self._cases.record(case).sentences if each.role != "title"]
        best = max(sentences, key=lambda text: sum(word in fold(text) for word in words.all), default="")
        if not (spans := words.spans(best)):
            return ""
        first, last = spans[0]
        before, after = best[:first], best[last:]
        if len(before) > _AROUND:
            before = "…" + before[-_AROUND:].split(" ", 1)[-1]
        if len(after) > _AROUND:
            after = after[:_AROUND].rsplit(" ", 1)[0] + "…"
        return before + best[first:last] + after

    def _texts_of(self, case: str) -> _Texts:
        record, summary = self._cases.record(case), self._cases.summary(case)
        head = " ".join((case, record.title, record.date, record.source, *summary.causes))
        body = (*(each.text for each in record.sentences), record.text, *record.confirmed)
        return _Texts(fold(head), fold(" ".join(body)))
