"""What a write-up says was seen, and whether a query is about the same incident."""

import heapq
from collections.abc import Sequence

from caseloop.formats.reading import OBSERVED, Sentence
from caseloop.text.terms import Vocabulary

_MOST_ASKED = 4  # sentences of a derived query
_LONGEST_ASKED = 600  # characters of each
_ENOUGH_BYTES = 120  # a longer sentence is no better
_SYMPTOM = 2  # what a symptom is worth, against the rest of the story
_MOST_SHARED = 0.35  # of a query's terms, which even a long report need have
_TERSE = 10  # terms; any longer report may have a query's small number by chance
_CHANCE = 250  # a report with this many terms would have most of any query's common words


def observed_in(sentences: Sequence[Sentence]) -> list[str]:
    """Return everything that is told, with the conclusions left out."""
    return list(dict.fromkeys(each.text for each in sentences if each.role in OBSERVED))


def derived_query(sentences: Sequence[Sentence], most: int = _MOST_ASKED) -> str:
    """Return the observations that tell most, symptoms before the rest.

    Empty if the write-up only concludes.
    """
    worth = {
        each.text: min(len(each.text.encode()), _ENOUGH_BYTES) * (_SYMPTOM if each.role == "symptom" else 1)
        for each in sentences
        if each.role in OBSERVED and not each.text.endswith((":", "："))
    }
    chosen = set(heapq.nlargest(most, worth, key=worth.__getitem__))
    return "\n".join(text[:_LONGEST_ASKED] for text in worth if text in chosen)


def held_out_query(sentences: Sequence[Sentence]) -> str:
    """Return at most half of the observations, so that the rest are left to recognise the write-up by."""
    return derived_query(sentences, min(_MOST_ASKED, len(observed_in(sentences)) // 2))


def is_asked(sentence: str, query: str) -> bool:
    return sentence[:_LONGEST_ASKED] in query


def is_related(query: str, report: str, vocabulary: Vocabulary) -> bool:
    """Return whether they share more terms and numbers than any two texts of their sizes would."""
    asked, told = set(vocabulary.terms(query)), set(vocabulary.terms(report))
    if len(told) > _TERSE:
        asked = {term for term in asked if not (term.isdigit() and len(term) < 3)}
    return len(asked & told) >= max(1, len(asked) * min(_MOST_SHARED, len(told) / _CHANCE))
