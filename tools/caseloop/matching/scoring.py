"""The score of each cause for a query: the sum of its indicators that hold, plus its resemblance."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity, Graph, Relation, cited_cases
from caseloop.matching.conditions import Checklist, Condition, ConditionResult, number_in
from caseloop.matching.encoder import Encoder
from caseloop.matching.likeness import NO_CAUSE, SECONDARY, Likeness, Nearness
from caseloop.matching.objections import Objections
from caseloop.matching.observations import Observations, Observer, Statement, compare
from caseloop.matching.texts import wording_of
from caseloop.matching.topology import Topology
from caseloop.services.call import Progress
from caseloop.text.terms import Vocabulary

EXCLUDED = -40.0

_STATED = 4.0  # an indicator that a person stated without a weight
_MOST_STATED = 10.0
_TYPICAL = 0.2  # the share of a cause's cases that must state a sign
_FEW = 3  # causes may share a stated indicator's words before it is worth less
_CHECKED = 8  # so many of the leading causes are checked for objections
_HOPELESS = 12.0  # a cause this far behind is not, since it would not be claimed even if it came first
_CONTRADICTION = 6.0  # if all of a query objects; one sign of two then takes a sure answer to "possibly"
_MOST_CONTRADICTED = 7.0  # the resemblance that is left to take this from
_REJECTED = 0.5
_SUREST = 0.995
_LONGEST_RECORD = 200  # lines; each is compared with each line of a query
_SAME_ORDER = 5.0  # readings within this factor tell the same story


class Indicator(NamedTuple):
    """A negative `weight` counts against the cause. One of None was stated, not fitted."""

    cause: str
    weight: float | None
    rules_out: bool
    required: bool


class Hit(msgspec.Struct, frozen=True, gc=False):
    """An indicator that a query bears on, with the statement that does so."""

    node: Entity
    weight: float
    statement: Statement | None
    stated: bool

    @property
    def is_limit(self) -> bool:
        return self.stated and "threshold" in self.node.attributes


@dataclass(slots=True)
class Assessment:
    """The evidence on one cause. `barred` has the rule-outs that hold, or its limits if all are kept."""

    score: float = 0
    resemblance: float = 0
    hits: list[Hit] = field(default_factory=list)
    barred: list[Hit] = field(default_factory=list)
    against: list[Statement] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)  # like queries, for which a person confirmed the cause
    vouched: bool = False  # one of them is this very query

    @property
    def support(self) -> float:
        """The part of the score that something observed gives, and not something absent."""
        return self.resemblance + sum(hit.weight for hit in self.hits if hit.statement and hit.weight > 0)


class Scorer:
    """Scores the causes of one graph against observations."""

    def __init__(self, topology: Topology, observer: Observer, likeness: Likeness | None = None) -> None:
        """Without a `likeness`, one by words alone is made when it is first needed."""
        self.topology, self.observer = topology, observer
        self.objections = Objections(topology, observer)
        if likeness:
            self.likeness = likeness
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
        """Return each cause's assessment. Causes of which the query says nothing are left out."""
        found = self._indicated(seen)
        near = near or self.likeness.of(seen.statements)
        for cause, likeness in near.causes.items():
            likeness *= self._scales[cause] if likeness > 0 else 1
            if cause in found:  # its indicators speak for it, however unlike the wording is
                found[cause].resemblance = max(likeness, 0)
            else:
                found[cause] = Assessment(resemblance=likeness)
        for assessment in found.values():
            assessment.score = _total(assessment)
        self._apply_objections(found, seen, by_signs=near.bar is not None)
        self._review(found, near)
        return found

    def _indicated(self, seen: Observations) -> dict[str, Assessment]:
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
        return found

    def _apply_objections(
        self, found: Mapping[str, Assessment], seen: Observations, *, by_signs: bool
    ) -> None:
        """Lower the leading causes that the query speaks against.

        Cases that share a cause differ, so one case's signs count against it only `by_signs`.
        """
        leading = heapq.nlargest(_CHECKED, found, key=lambda cause: found[cause].score)
        leading = [cause for cause in leading if found[cause].score > found[leading[0]].score - _HOPELESS]
        rare = [cause for cause in leading if by_signs and cause not in self.topology.common]
        doubted = self.objections.against(rare, seen)
        for cause in leading:
            each, entity = found[cause], self.topology.entities[cause]
            each.barred += [Hit(entity, 0, said, True) for said in self.objections.acquitting(cause, seen)]
            verdicts = {} if cause in self.topology.common else self.recurring(cause, seen)
            verdicts |= dict.fromkeys(doubted.get(cause, ()), False)
            each.against = [statement for statement, agrees in verdicts.items() if not agrees]
            if each.against:
                share = len(each.against) / max(len(verdicts), min(len(seen.statements), 2))
                each.resemblance = min(each.resemblance, _MOST_CONTRADICTED) - _CONTRADICTION * share
            each.score = _total(each)

    def _review(self, found: dict[str, Assessment], near: Nearness) -> None:
        """Apply people's reviews. A confirmation takes from all others alike, so it causes no abstention."""
        records = self.topology.records
        confirming = [each for each in near.reviews if each.review.confirms]
        confirmed = {cause for each in confirming for cause in records[each.review.case][1]}
        for review, same in near.reviews:
            if not review.confirms and same >= _REJECTED:
                for cause in set(records[review.case][1] if review.case else found) - confirmed:
                    found.pop(cause, None)
        total = log_total([NO_CAUSE, *(each.score for each in found.values())]) if confirming else 0
        for review, same in confirming:
            odds = min(same, _SUREST) / (1 - min(same, _SUREST))
            for place, cause in enumerate(records[review.case][1]):
                each = found.setdefault(cause, Assessment(EXCLUDED))
                if same == 1 or not (each.barred or each.against):
                    lent = total + math.log(odds * (SECONDARY if place else 1))
                    each.score, each.barred = log_total([each.score, lent]), []
                    each.confirmed.append(review.query)
                    each.vouched |= same == 1

    def check(self, node: Entity, seen: Observations) -> ConditionResult:
        return Condition(node, self.observer).check(seen, self.metrics)

    def record(self, cause: str) -> list[Statement]:
        """Return the observations that confirmed the cause in earlier cases."""
        if cause not in self._records:
            self._records[cause] = self._read(
                islice(self.topology.sources(cause, "CONFIRMS"), _LONGEST_RECORD)
            )
        return self._records[cause]

    def recurring(self, cause: str, seen: Observations) -> dict[Statement, bool]:
        """Return the statements that repeat (True) or contradict (False) something in the cause's record."""
        record, verdicts = self.record(cause), {}
        for statement in seen.statements:
            for known in record:
                if (agrees := compare(known, statement, tolerance=_SAME_ORDER)) is not None:
                    verdicts[statement] = agrees
                    if agrees:
                        break
        return verdicts

    def _worth(self, sign: Condition) -> float:
        """Return a weight for an indicator that has none. It is less if many write-ups use its words."""
        if sign.metric:
            return _STATED
        spread = self.likeness.index.spread_of(self.observer.vocabulary.terms(sign.entity.label))
        return _STATED * _FEW / max(min(spread.tolist(), default=0), _FEW)

    def _read(self, nodes: Iterable[Entity]) -> list[Statement]:
        return [statement for text in wording_of(nodes) for statement in self.observer.statements(text)]


def scorer_of(graph: Graph, vocabulary: Vocabulary, encoder: Encoder | None, progress: Progress) -> Scorer:
    """Return the scorer by which an agent answers from the graph."""
    topology, observer = Topology(graph.entities, graph.relations), Observer(vocabulary)
    unexplained = convert(graph.metadata.get("unexplained") or [], list[str], "metadata: unexplained")
    likeness = Likeness(topology, observer, encoder=encoder, unexplained=unexplained, progress=progress)
    return Scorer(topology, observer, likeness)


def shares(scores: Mapping[str, float]) -> dict[str, float]:
    """Return a softmax over the causes and "none of these"."""
    top = max(NO_CAUSE, *scores.values(), 0)
    weights = {cause: math.exp(score - top) for cause, score in scores.items()}
    total = math.fsum(weights.values()) + math.exp(NO_CAUSE - top)
    return {cause: weight / total for cause, weight in weights.items()}


def log_total(scores: Sequence[float]) -> float:
    """Return the score that is worth as much as these together."""
    top = max(scores)
    return top + math.log(math.fsum(math.exp(score - top) for score in scores))


def _is_incidental(sign: Relation, cases: int) -> bool:
    """Return whether too few of a cause's write-ups state the sign for it to be a rule for all."""
    is_ruled = sign.attributes.keys() & {"weight", "pinned", "curated", "learnt"}
    return not is_ruled and 0 < len(cited_cases(sign)) < _TYPICAL * cases


def _total(assessment: Assessment) -> float:
    stated = sum(hit.weight for hit in assessment.hits if hit.stated)
    fitted = sum(hit.weight for hit in assessment.hits if not hit.stated)
    return (
        min(stated, _MOST_STATED) + fitted + assessment.resemblance + (EXCLUDED if assessment.barred else 0)
    )
