"""The derived part of a graph: what tells its causes apart, worked out afresh from the case bank."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from caseloop.formats.graph import BankedCase, Entity, RelationType
from caseloop.matching.conditions import SIGNS
from caseloop.matching.likeness import Nearness
from caseloop.matching.observations import Observations, Observer
from caseloop.matching.scoring import Scorer, shares
from caseloop.stages.augment.blocks import blocks
from caseloop.stages.augment.draft import Citation, Draft, is_derived, node_id, provenance, with_attributes
from caseloop.stages.augment.examples import Example, Feature
from caseloop.stages.augment.merging import EXAMPLES
from caseloop.text.measurements import threshold_label
from caseloop.text.names import key_of

if TYPE_CHECKING:
    from caseloop.stages.augment.fitting import Weighted

MOST_INDICATORS = 25

_SETTLED = 0.95  # a case diagnosed this surely without indicators needs none

Bank = Sequence[tuple[BankedCase, Observations]]


def derive(draft: Draft, observer: Observer) -> list[str]:
    """Returns the conflicts between what the experts state and what the banked cases show."""
    draft.remove(is_derived)
    bank = [
        (case, observer.observe(case.query))
        for case in draft.bank.values()
        if case.query and case.causes and all(cause in draft.entities for cause in case.causes)
    ]
    _weigh_likeness(draft, {cause for case in draft.bank.values() for cause in case.causes}, 1)
    _extend_exclusions(draft, bank, observer)
    conflicts = _relax_limits(draft, bank, observer) + _twins(draft, bank)
    _fit(draft, bank, observer)
    return conflicts


def _weigh_likeness(draft: Draft, causes: Iterable[str], scale: float) -> None:
    for name in draft.entities.keys() & causes:
        draft.entities[name] = with_attributes(draft.entities[name], resemblance=scale)


def _extend_exclusions(draft: Draft, bank: Bank, observer: Observer) -> None:
    """What rules out a hypothesis rules out the causes that it covers, unless their own queries show it.

    A cause that was learnt with no query cannot be checked, and is left alone.
    """
    topology = draft.topology()
    rules = [
        e
        for e in topology.relations
        if e.type == "RULES_OUT" and topology.entities[e.target].type == "Hypothesis"
    ]
    if not rules or not bank:
        return
    scorer = Scorer(topology, observer)
    keys = {cause.id: key_of(cause.label, observer.vocabulary) for cause in topology.causes}
    unasked = {cause for case in draft.bank.values() if not case.query for cause in case.causes}
    keys = {cause: key for cause, key in keys.items() if cause not in unasked}
    own: dict[str, list[Observations]] = {}
    for case, seen in bank:
        for cause in case.causes:
            own.setdefault(cause, []).append(seen)
    for rule in rules:
        hypothesis, sign = (
            key_of(topology.entities[rule.target].label, observer.vocabulary),
            topology.entities[rule.source],
        )
        cited = [
            Citation(str(e.get("report_id")), str(e.get("source_text")))
            for e in provenance(rule)
            if isinstance(e, dict)
        ]
        for cause in (cause for cause, key in keys.items() if hypothesis <= key and cited):
            is_new = (sign.id, cause, "RULES_OUT") not in draft.relations
            if is_new and not any(scorer.check(sign, seen).holds for seen in own.get(cause, ())):
                draft.edge(sign.id, cause, "RULES_OUT", cited[0], learnt=True)


def _relax_limits(draft: Draft, bank: Bank, observer: Observer) -> list[str]:
    """A limit is required of a cause only while none of the cause's cases keeps it."""
    limited = {edge.target for edge in draft.relations.values() if "required" in edge.attributes}
    if not limited:
        return []
    for key, edge in draft.relations.items():
        if edge.attributes.get("required") is False:
            draft.relations[key] = with_attributes(edge, required=True)
    scorer = Scorer(draft.topology(), observer)
    conflicts: dict[object, str] = {}
    for case, seen in bank:
        found = scorer.assess(seen, Nearness(0, {}, {})) if limited.intersection(case.causes) else {}
        for cause in case.causes:
            for hit in found[cause].barred if cause in found else ():
                key = (hit.node.id, cause, "INDICATES")
                if key not in draft.relations:
                    continue
                draft.relations[key] = with_attributes(draft.relations[key], required=False)
                label = draft.entities[cause].label
                conflicts.setdefault(key, f'{case.id}: has the cause "{label}" without "{hit.node.label}".')
    return list(conflicts.values())


def _twins(draft: Draft, bank: Bank) -> list[str]:
    first: dict[str, BankedCase] = {}
    conflicts = []
    for case, _ in bank:
        twin = first.setdefault(case.query, case)
        if set(twin.causes) != set(case.causes):
            one, other = (
                ", ".join(draft.entities[cause].label for cause in each.causes) for each in (case, twin)
            )
            conflicts.append(
                f'{case.id} and {twin.id} have the same query but different causes: "{one}" and "{other}".'
            )
    return conflicts


def _fit(draft: Draft, bank: Bank, observer: Observer) -> None:
    if not bank:
        return
    topology = draft.topology()
    scorer = Scorer(topology, observer)
    sizes = Counter(cause for case, _ in bank for cause in case.causes)
    mature = {cause for cause, size in sizes.items() if size > EXAMPLES}
    examples = [_example(case, seen, scorer, mature) for case, seen in bank]
    unsettled = [each for each in examples if each.case.corrections or not _is_settled(each)]
    if not unsettled:
        return
    # A cause that no banked case teaches is left alone, until feedback shows that it misleads.
    adjustable = mature | {cause for each in unsettled for cause in (*each.case.causes, *each.case.rivals)}
    taken = Counter(edge.target for edge in topology.relations if edge.attributes.get("weight") is not None)
    room = {c.id: MOST_INDICATORS - taken[c.id] for c in topology.causes if c.id in adjustable}

    from caseloop.stages.augment.fitting import fit

    def is_free(feature: Feature, cause: str) -> bool:
        name = _pattern(feature).id
        return not any((name, cause, kind) in draft.relations for kind in ("INDICATES", "RULES_OUT"))

    for causes, shown in blocks(examples, list(room)):
        indicators, scale = fit(shown, {cause: room[cause] for cause in causes}, observer, is_free)
        _weigh_likeness(draft, mature.intersection(causes), scale)
        for weighted in indicators:
            _write(draft, weighted)


def _example(case: BankedCase, seen: Observations, scorer: Scorer, mature: set[str]) -> Example:
    """A case is like itself, which proves nothing. It is left out where its cause has cases to spare."""
    near = scorer.likeness.of(seen.statements, without=case.id if mature.issuperset(case.causes) else "")
    found = scorer.assess(seen, near)
    likeness = {cause: each.resemblance for cause, each in found.items() if cause in mature}
    return Example(case, seen, {c: each.score - likeness.get(c, 0) for c, each in found.items()}, likeness)


def _is_settled(example: Example) -> bool:
    own = example.case.causes
    scores = {cause: score + example.likeness.get(cause, 0) for cause, score in example.scores.items()}
    return all(
        shares({c: s for c, s in scores.items() if c == cause or c not in own}).get(cause, 0) >= _SETTLED
        for cause in own
    )


def _pattern(feature: Feature) -> Entity:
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


def _write(draft: Draft, weighted: "Weighted") -> None:
    pattern, citation = _pattern(weighted.feature), Citation(weighted.case, weighted.line)
    if pattern.id not in draft.entities:
        draft.node(pattern.id, pattern.type, pattern.label, citation, **pattern.attributes, learnt=True)
    kind: RelationType = "INDICATES" if weighted.weight > 0 else "RULES_OUT"
    draft.edge(pattern.id, weighted.cause, kind, citation, weight=abs(weighted.weight), learnt=True)
