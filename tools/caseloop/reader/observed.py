"""What a write-up says was seen, and whether a query is about the same incident."""

from collections.abc import Sequence

from caseloop.formats.reading import OBSERVED, Sentence
from caseloop.text.terms import Vocabulary

_MOST_ASKED = 4  # sentences of a derived query
_LONGEST_ASKED = 600  # characters of each
_MOST_SHARED = 0.35  # of a query's terms, which even a long report need have
_CHANCE = 250  # a report with this many terms would have most of any query's common words


def observed_in(sentences: Sequence[Sentence]) -> list[str]:
    """Everything that is told, with the conclusions left out."""
    return list(dict.fromkeys(each.text for each in sentences if each.role in OBSERVED))


def derived_query(sentences: Sequence[Sentence]) -> str:
    """The symptoms, or failing them the opening of the story. Empty if the write-up only concludes."""
    symptoms = list(dict.fromkeys(each.text for each in sentences if each.role == "symptom"))
    lines = symptoms[:_MOST_ASKED] or observed_in(sentences)[: _MOST_ASKED // 2]
    return "\n".join(line[:_LONGEST_ASKED] for line in lines)


def opening_query(sentences: Sequence[Sentence]) -> str:
    """Few enough lines to be held out, and still leave symptoms to recognise the write-up by."""
    return "\n".join(derived_query(sentences).split("\n")[: _MOST_ASKED // 2])


def is_asked(sentence: str, query: str) -> bool:
    return sentence[:_LONGEST_ASKED] in query


def is_related(query: str, report: str, vocabulary: Vocabulary) -> bool:
    """Whether they share more terms, identifiers or numbers than any two texts of their sizes would."""
    asked, told = (
        {term for term in vocabulary.terms(text) if not (term.isdigit() and len(term) < 3)}
        for text in (query, report)
    )
    return len(asked & told) >= max(1, len(asked) * min(_MOST_SHARED, len(told) / _CHANCE))
