"""The rules that experts state, checked against the queries that the graph was taught."""

from collections.abc import Sequence

from caseloop.formats.graph import BankedCase
from caseloop.matching.likeness import Nearness
from caseloop.matching.observations import Observations, Observer
from caseloop.matching.scoring import Scorer
from caseloop.stages.augment.draft import (
    Draft,
    citations,
    with_attributes,
)
from caseloop.text.names import key_of

Bank = Sequence[tuple[BankedCase, Observations]]


def check_rules(draft: Draft, observer: Observer) -> list[str]:
    """Fit the experts' rules to the banked cases, and return the conflicts between the two."""
    asked = [case for case in draft.learnt_cases() if case.query]
    bank = [(case, observer.observe(case.query)) for case in asked if case.is_taught]
    _extend_exclusions(draft, bank, observer)
    return _relax_limits(draft, bank, observer) + _twins(draft, asked)


def _extend_exclusions(draft: Draft, bank: Bank, observer: Observer) -> None:
    """Let what rules out a hypothesis rule out the causes that it covers, unless their queries show it.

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
    unasked = {cause for case in draft.bank.values() if not case.is_taught for cause in case.causes}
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
        cited = citations(rule)
        for cause in (cause for cause, key in keys.items() if hypothesis <= key and cited):
            is_new = (sign.id, cause, "RULES_OUT") not in draft.relations
            if is_new and not any(scorer.check(sign, seen).holds for seen in own.get(cause, ())):
                draft.edge(sign.id, cause, "RULES_OUT", cited[0], learnt=True)


def _relax_limits(draft: Draft, bank: Bank, observer: Observer) -> list[str]:
    """Stop requiring a limit of a cause if one of its cases keeps that limit, and return those conflicts."""
    limited = {edge.target for edge in draft.relations.values() if "required" in edge.attributes}
    if not limited:
        return []
    for key, edge in draft.relations.items():
        if edge.attributes.get("required") is False:
            draft.relations[key] = with_attributes(edge, required=True)
    scorer = Scorer(draft.topology(), observer)
    conflicts: dict[object, str] = {}
    for case, seen in bank:
        found = scorer.assess(seen, Nearness()) if limited.intersection(case.causes) else {}
        for cause in case.causes:
            for hit in found[cause].barred if cause in found else ():
                key = (hit.node.id, cause, "INDICATES")
                if key not in draft.relations:
                    continue
                draft.relations[key] = with_attributes(draft.relations[key], required=False)
                label = draft.entities[cause].label
                conflicts.setdefault(key, f'{case.id}: has the cause "{label}" without "{hit.node.label}".')
    return list(conflicts.values())


def _twins(draft: Draft, cases: Sequence[BankedCase]) -> list[str]:
    first: dict[str, BankedCase] = {}
    conflicts = []
    for case in cases:
        twin = first.setdefault(case.query, case)
        if set(twin.causes) != set(case.causes):
            one, other = (
                ", ".join(draft.entities[cause].label for cause in each.causes) for each in (case, twin)
            )
            conflicts.append(
                f'{case.id} and {twin.id} have the same query but different causes: "{one}" and "{other}".'
            )
    return conflicts
