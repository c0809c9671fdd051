"""What the fit learns from, and what it may choose."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from caseloop.formats.graph import BankedCase, Entity
from caseloop.matching.conditions import SIGNS
from caseloop.matching.likeness import NO_CAUSE
from caseloop.matching.observations import Observations
from caseloop.matching.scoring import Scorer
from caseloop.stages.augment.draft import node_id
from caseloop.text.measurements import threshold_label


class Example(NamedTuple):
    """A case to fit by.

    `scores` are before any fitted indicator, and without the `likeness` to be weighed.
    """

    case: BankedCase
    seen: Observations
    scores: dict[str, float]
    likeness: dict[str, float]

    @classmethod
    def of(cls, case: BankedCase, text: str, scorer: Scorer, weighed: Set[str], *, alone: bool) -> "Example":
        """Score a case's text against the other cases, or against itself too if it is `alone` of its kind."""
        seen = scorer.observer.observe(text)
        found = scorer.assess(seen, scorer.likeness.of(seen.statements, without="" if alone else case.id))
        likeness = {cause: each.resemblance for cause, each in found.items() if cause in weighed}
        return cls(case, seen, {c: each.score - likeness.get(c, 0) for c, each in found.items()}, likeness)

    def totals(self, scales: Mapping[str, float]) -> dict[str, float]:
        return {c: score + scales.get(c, 1) * self.likeness.get(c, 0) for c, score in self.scores.items()}


def winner(scores: Mapping[str, float]) -> str:
    """Return the cause that beats the others and "none of these", or nothing."""
    best = max(scores, key=scores.__getitem__, default="")
    return best if best and scores[best] > NO_CAUSE else ""


class Feature(NamedTuple):
    """A phrase or its absence, or with a `side`, a threshold on the measure that `wording` names."""

    key: str
    wording: str
    negated: bool = False
    absent: bool = False
    side: str = ""
    threshold: float = 0
    unit: str = ""


class Weighted(NamedTuple):
    """A feature with its weight for a cause. The `line` of `case` is an instance of it."""

    feature: Feature
    cause: str
    weight: float
    case: str
    line: str


def pattern_of(feature: Feature) -> Entity:
    attributes: dict[str, object]
    if feature.side:
        label = threshold_label(feature.wording, SIGNS[feature.side], feature.threshold, feature.unit)
        attributes = {
            "metric": feature.wording,
            "threshold": feature.threshold,
            "threshold_type": feature.side,
        }
        attributes["unit"] = feature.unit
    else:
        label = f'{"no mention of " * feature.absent}{"not " * feature.negated}"{feature.wording}"'
        flags = {"negated": feature.negated, "absent": feature.absent}
        attributes = {"phrase": feature.wording} | {flag: True for flag, is_set in flags.items() if is_set}
    identity = repr((feature.key, feature.absent, feature.side, float(feature.threshold)))
    return Entity(node_id("ap", label, identity), "AnomalyPattern", label, attributes=attributes)
