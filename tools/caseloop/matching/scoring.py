"""The score of each cause for a query: the sum of its indicators that hold, plus its resemblance."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from caseloop.formats.graph import Entity, Relation, cited_cases
from caseloop.matching.conditions import Checklist, Condition, Outcome, number_in
from caseloop.matching.likeness import Likeness, Nearness
from caseloop.matching.observations import Observations, Observer, Statement, compare
from caseloop.matching.texts import wording_of
from caseloop.matching.topology import Topology

NO_CAUSE = 2.5  # the score of "none of these", which every cause has to beat
EXCLUDED = -40.0

_STATED = 4.0  # an indicator that a person stated without a weight
_MOST_STATED = 10.0
_TYPICAL = 0.2  # the share of a cause's cases that must state a sign
_FEW = 3  # causes may share a stated indicator's words before it is worth less
_CHANCE = 0.09  # a cosine that a query on another subject seldom beats; it scores as "none of these" does
_CONTRAST = 1.5  # sharpens the lead of the likest cause over the rest
_STEEPNESS = 6.0  # what the likest cause gains for each factor of e above that
_CHECKED = 8  # so many of the likest causes are checked for contradictions
_LONGEST_RECORD = 200  # lines; each is compared with each line of a query
_SAME_ORDER = 5.0  # readings within this factor tell the same story


class Indicator(NamedTuple):
    """A negative `weight` counts against the cause. One of None was stated, not fitted."""

    cause: str
    weight: float | None
    rules_out: bool
    required: bool


class Hit(msgspec.Struct, frozen=True, gc=False):
    node: Entity
    weight: float
    statement: Statement | None
    stated: bool

    @property
    def is_limit(self) -> bool:
        return self.stated and "threshold" in self.node.attributes


@dataclass(slots=True)
class Assessment:
    """`barred` is what excludes the cause: a rule-out that holds, or required limits that are all kept."""

    score: float = 0
    resemblance: float = 0
    hits: list[Hit] = field(default_factory=list)
    barred: list[Hit] = field(default_factory=list)
    vouched: bool = False  # a person confirmed the cause for this very query

    @property
    def support(self) -> float:
        """The part of the score that something observed gives, and not something absent."""
        return self.resemblance + sum(hit.weight for hit in self.hits if hit.statement and hit.weight > 0)


class Scorer:
    def __init__(self, topology: Topology, observer: Observer) -> None:
        self.topology, self.observer = topology, observer
        by_sign: dict[str, list[Indicator]] = {}
        sizes = {cause.id: len(cited_cases(cause)) for cause in topology.causes}
        for relation in topology.relations:
            if relation.type in ("INDICATES", "RULES_OUT") and relation.target in sizes:
                if _is_incidental(relation, sizes[relation.target]):
                    continue
                against, attributes = relation.type == "RULES_OUT", relation.attributes
                weight = None if attributes.get("weight") is None else number_in(relation, "weight", 0)
                weight = -abs(weight) if against and weight else weight
                indicator = Indicator(relation.target, weight, against, bool(attributes.get("required")))
                by_sign.setdefault(relation.source, []).append(indicator)
        self._indicators = Checklist(
            (Condition(topology.entities[sign], observer), indicators) for sign, indicators in by_sign.items()
        )
        self.metrics = {condition.metric for condition, _ in self._indicators.items}
        self._scales = {cause.id: number_in(cause, "resemblance", 1) for cause in topology.causes}
        self._records: dict[str, list[Statement]] = {}

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.topology, self.observer)

    def assess(self, seen: Observations, near: Nearness | None = None) -> dict[str, Assessment]:
        """Causes of which the query says nothing are left out. Their score is 0."""
        found: dict[str, Assessment] = {}
        kept: dict[str, list[Hit]] = {}
        for condition, indicators in self._indicators.touched_by(seen):
            holds, statement = condition.check(seen, self.metrics)
            for cause, weight, rules_out, required in indicators if holds is not None else ():
                worth = self._worth(condition) if weight is None else weight
                hit = Hit(condition.entity, worth, statement, weight is None)
                if holds:
                    assessment = found.get(cause) or found.setdefault(cause, Assessment())
                    (assessment.barred if rules_out and hit.stated else assessment.hits).append(hit)
                elif required:
                    kept.setdefault(cause, []).append(hit)
        for cause, hits in kept.items():
            assessment = found.setdefault(cause, Assessment())
            if not any(hit.is_limit for hit in assessment.hits):
                assessment.barred += hits
        near = near or self.likeness.of(seen.statements)
        for cause in near.rejected:
            found.pop(cause, None)
        resemblances = self._resemblances(seen, near)
        for cause, assessment in found.items():
            assessment.resemblance = resemblances.pop(cause, 0)
            assessment.score = _total(assessment)
        found |= {cause: Assessment(likeness, likeness) for cause, likeness in resemblances.items()}
        lead = max([NO_CAUSE, *(each.score for each in found.values())]) + 1 if near.vouched else 0
        for cause in sorted(near.vouched):
            assessment = found.setdefault(cause, Assessment())
            assessment.score, assessment.vouched, assessment.barred = lead, True, []
        return found

    def check(self, node: Entity, seen: Observations) -> Outcome:
        return Condition(node, self.observer).check(seen, self.metrics)

    def record(self, cause: str) -> list[Statement]:
        """The observations that confirmed the cause in earlier cases."""
        if cause not in self._records:
            self._records[cause] = self._read(
                islice(self.topology.sources(cause, "CONFIRMS"), _LONGEST_RECORD)
            )
        return self._records[cause]

    def recurring(self, cause: str, seen: Observations) -> dict[Statement, bool]:
        """The statements that repeat (True) or contradict (False) something in the cause's record."""
        record, verdicts = self.record(cause), {}
        for statement in seen.statements:
            for known in record:
                if (agrees := compare(known, statement, tolerance=_SAME_ORDER)) is not None:
                    verdicts[statement] = agrees
                    if agrees:
                        break
        return verdicts

    def _worth(self, sign: Condition) -> float:
        """Of an indicator with no weight. Words that many causes' write-ups use tell little."""
        if sign.metric:
            return _STATED
        spread = self.likeness.index.spread_of(self.observer.vocabulary.terms(sign.entity.label))
        return _STATED * _FEW / max(min(spread.tolist(), default=0), _FEW)

    def _resemblances(self, seen: Observations, near: Nearness) -> dict[str, float]:
        ratio = near.cosine / _CHANCE
        best = NO_CAUSE * ratio if ratio < 1 else NO_CAUSE + _STEEPNESS * math.log(ratio)
        scores = {
            cause: best * share**_CONTRAST * self._scales[cause] for cause, share in near.causes.items()
        }
        for cause in set(islice(scores, _CHECKED)) - self.topology.common:
            if scores[cause] > NO_CAUSE and (verdicts := list(self.recurring(cause, seen).values())):
                scores[cause] *= (sum(verdicts) / len(verdicts)) ** 2
        return {cause: score for cause, score in scores.items() if score > 0}

    def _read(self, nodes: Iterable[Entity]) -> list[Statement]:
        return [statement for text in wording_of(nodes) for statement in self.observer.statements(text)]


def shares(scores: Mapping[str, float]) -> dict[str, float]:
    """A softmax over the causes and "none of these"."""
    top = max(NO_CAUSE, *scores.values(), 0)
    weights = {cause: math.exp(score - top) for cause, score in scores.items()}
    total = math.fsum(weights.values()) + math.exp(NO_CAUSE - top)
    return {cause: weight / total for cause, weight in weights.items()}


def _is_incidental(sign: Relation, cases: int) -> bool:
    """What few of a cause's write-ups state is no rule for all of them."""
    is_ruled = sign.attributes.keys() & {"weight", "pinned", "curated", "learnt"}
    return not is_ruled and 0 < len(cited_cases(sign)) < _TYPICAL * cases


def _total(assessment: Assessment) -> float:
    stated = sum(hit.weight for hit in assessment.hits if hit.stated)
    fitted = sum(hit.weight for hit in assessment.hits if not hit.stated)
    return (
        min(stated, _MOST_STATED) + fitted + assessment.resemblance + (EXCLUDED if assessment.barred else 0)
    )
