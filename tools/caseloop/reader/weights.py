"""How much of a report's subject each of its sentences carries."""

from collections import Counter
from collections.abc import Mapping
from math import log, sqrt

from caseloop.reader.cues import cues_in
from caseloop.reader.outline import Line
from caseloop.text.terms import Vocabulary


def topics(text: str, vocabulary: Vocabulary) -> frozenset[str]:
    """The terms that tell what a text is about."""
    vague = {term for cue in cues_in(text).get("vague", ()) for term in vocabulary.terms(cue.phrase)}
    return frozenset(term for term in vocabulary.terms(text) if not term[0].isdigit()) - vague


def centrality(lines: Mapping[int, Line], vocabulary: Vocabulary) -> dict[int, float]:
    """From 0 to 1: how often the rest of the report returns to a sentence's terms."""
    terms = {index: topics(line.text, vocabulary) for index, line in lines.items()}
    counts = Counter(term for own in terms.values() for term in own)
    weights = {
        index: sum(log(counts[term]) for term in sorted(own)) / sqrt(len(own) + 4)
        for index, own in terms.items()
    }
    heaviest = max(weights.values(), default=0) or 1
    return {index: weight / heaviest for index, weight in weights.items()}
