"""How much of a report's subject each of its sentences carries."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from math import fsum, log, sqrt

from caseloop.reader.cues import cues_in
from caseloop.text.terms import Vocabulary

Topics = frozenset[str]

_DAMPING = 4  # terms; keeps a sentence of two common words from outweighing a full one


def topics(text: str, vocabulary: Vocabulary) -> Topics:
    """The terms that tell what a text is about."""
    vague = {term for cue in cues_in(text).get("vague", ()) for term in vocabulary.terms(cue.phrase)}
    return frozenset(term for term in vocabulary.terms(text) if not term[0].isdigit()) - vague


def centrality(sentences: Mapping[int, Topics]) -> dict[int, float]:
    """From 0 to 1: how often the rest of the report returns to a sentence's terms."""
    counts = Counter(term for own in sentences.values() for term in own)
    weights = {
        i: fsum(log(counts[term]) for term in own) / sqrt(len(own) + _DAMPING) for i, own in sentences.items()
    }
    heaviest = max(weights.values(), default=0) or 1
    return {index: weight / heaviest for index, weight in weights.items()}


def echoes(sentences: Mapping[int, Topics], symptoms: Set[int]) -> Iterator[int]:
    """The sentences that mostly repeat the symptoms. They are central, but explain nothing."""
    seen = Counter(term for index in symptoms for term in sentences[index])
    for index, own in sentences.items():
        if 2 * sum(seen[term] > (index in symptoms) for term in own) >= len(own):
            yield index
