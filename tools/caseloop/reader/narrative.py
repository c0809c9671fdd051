"""Where a long report explains itself, when no sentence says "the cause was".

The explanation is a full sentence in the middle of a paragraph, late in the story. It tells of things that
the symptoms do not, and that the plans return to.
"""

from collections import Counter
from collections.abc import Mapping, Set

from caseloop.reader.cues import cues_in, has, search
from caseloop.reader.outline import Line
from caseloop.reader.weights import Topics

_SECTION = {"summary": -1.0, "fix": -0.7, "lessons": -1.0, "plans": -2.0}
_WORDING = {
    "lingering": 1.0, "recovered": -1.0, "negating": -0.7, "habitual": -1.0, "contrasting": -1.2,
    "reporting": -1.3, "backward": -1.3,
}  # fmt: skip
_GRAMMAR = {"past": 0.6, "conditional": -1.2}
_INQUIRY = 1.3
_LATE = 1.2
_EDGE = -1.0  # for opening a paragraph, and for closing one
_VERDICT = 1.0
_USUAL = 12  # terms; a verdict loses nothing by being shorter
# For each of a sentence's terms, and the most terms that count.
_ANY, _UNSEEN, _PLANNED = (0.2, 16), (0.2, 6), (0.35, 4)


def narrative_scores(
    told: Mapping[int, Line], terms: Mapping[int, Topics], verdicts: Set[int]
) -> dict[int, float]:
    """What each sentence gains by its place in the story. The `verdicts` blame something in so many words."""
    counts = Counter(term for own in terms.values() for term in own)
    planned = Counter(term for i, line in told.items() if line.section == "plans" for term in terms[i])
    opening = [i for i, line in told.items() if line.section in ("", "summary") and len(terms[i]) > 2][:1]
    symptoms = [i for i, line in told.items() if line.section in ("title", "symptom")]
    seen = frozenset().union(*(terms[i] for i in (*opening, *symptoms)))
    scores = {}
    for place, (index, line) in enumerate(told.items()):
        unseen, cues = terms[index] - seen, cues_in(line.text)
        sizes = {
            _ANY: max(len(terms[index]), _USUAL * (index in verdicts)),
            _UNSEEN: sum(counts[term] > 1 for term in unseen),
            _PLANNED: sum(planned[term] > (line.section == "plans") for term in unseen),
        }
        score = sum(weight * min(size, most) for (weight, most), size in sizes.items())
        score += _LATE * place / len(told) + _INQUIRY * has(line.heading, "inquiry")
        score += sum(weight for name, weight in _GRAMMAR.items() if search(name, line.text))
        if index in verdicts:
            score += _VERDICT
        else:
            beside = (told.get(index - 1), told.get(index + 1))
            score += _EDGE * sum(not each or each.paragraph != line.paragraph for each in beside)
            score += _SECTION.get(line.section, 0) + sum(w for kind, w in _WORDING.items() if kind in cues)
        scores[index] = score
    return scores
