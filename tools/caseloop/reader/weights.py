"""How much of a report's subject each of its sentences carries."""

from collections import Counter
from collections.abc import Mapping
from math import log, sqrt

from caseloop.reader.cues import without
from caseloop.reader.outline import Line
from caseloop.text.terms import Vocabulary


def topics(text: str, vocabulary: Vocabulary) -> frozenset[str]:
    """The terms that tell what a text is about."""
    return frozenset(term for term in vocabulary.terms(without(text, "vague")) if not term[0].isdigit())


def centrality(lines: Mapping[int, Line], title: str, vocabulary: Vocabulary) -> dict[int, float]:
    """From 0 to 1: how often the rest of the report, and its title, return to a sentence's terms."""
    terms = {index: topics(line.text, vocabulary) for index, line in lines.items()}
    counts = Counter(term for own in (*terms.values(), topics(title, vocabulary)) for term in own)
    weights = {
        index: sum(log(counts[term]) for term in sorted(own)) / sqrt(len(own) + 4)
        for index, own in terms.items()
    }
    heaviest = max(weights.values(), default=0) or 1
    return {index: weight / heaviest for index, weight in weights.items()}
