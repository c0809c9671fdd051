"""The offline agent. All that it knows is in the graph's entities and relations, and in the fix DB."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, islice
from math import inf

from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Cause, Diagnosis, Finding
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph, cited_cases, is_doubtful
from caseloop.matching.conditions import Checklist, Condition, number_in
from caseloop.matching.denials import asserted
from caseloop.matching.encoder import Encoder
from caseloop.matching.likeness import NO_CAUSE, Nearness
from caseloop.matching.objections import reads_unlike
from caseloop.matching.observations import Observations, Observer, Statement
from caseloop.matching.scoring import Assessment, scorer_of, shares
from caseloop.services.call import Progress, no_progress
from caseloop.stages.agent.chains import Upstream, chain_of
from caseloop.stages.agent.checks import next_checks
from caseloop.stages.agent.claims import Claims
from caseloop.stages.agent.remedies import Remedies
from caseloop.stages.agent.similar import Citer
from caseloop.stages.agent.taught import Taught
from caseloop.text.names import key_of
from caseloop.text.terms import Vocabulary

_RANKED = 5
_RIVALS = 30
_QUOTED = 6
_REMEMBERED = 100_000  # characters of past queries, so that a server's memory stays level
_MOST_UNEXPLAINED = 50
_SHARED_WORDS = 0.4  # the share of a line's words that a past case must have, to account for it
_DOUBTFUL_CERTAINTY = 0.5  # a doubtful cause is no more certain than this
_TINY_CHANCE = 1e-30
_TEMPER = 0.9  # where cases vote, weights fit the learnt cases better than they will fit new ones


class Agent:
    """Diagnoses queries from one graph, with no language model."""

    def __init__(
        self,
        graph: Graph,
        fixes: Sequence[Fix] = (),
        glossary: Glossary = Glossary(),
        encoder: Encoder | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """`progress` is told of the write-ups that are encoded, if any are not in the cache."""
        self._vocabulary = Vocabulary(glossary.groups)
        self._key = cache(partial(key_of, vocabulary=self._vocabulary))
        self._scorer = scorer_of(graph, self._vocabulary, encoder, progress)
        self._topology = topology = self._scorer.topology
        self._observer = Observer(self._vocabulary, _REMEMBERED)
        self._claims = Claims(self._scorer)
        self._taught = Taught(topology)
        self._citer = Citer(self._scorer)
        self._upstream = Upstream(topology)
        self._remedies = Remedies(topology, fixes, glossary)
        self._cases: dict[str, dict[str, None]] = {}
        # Signs of things that are not causes. The scorer checks those of causes.
        self._signs = Checklist(
            (Condition(topology.entities[edge.source], self._scorer.observer), edge)
            for edge in graph.relations
            if (edge.type, topology.entities[edge.target].type)
            in (("RULES_OUT", "Hypothesis"), ("INDICATES", "Component"), ("INDICATES", "Observation"))
        )

    def diagnose(self, query: Query) -> Diagnosis:
        seen = self._observer.observe(query.query)
        near, found = self._assess(seen)
        is_taught = self._taught.put_first(query.query, near, found)
        possible = (cause for cause, each in found.items() if not each.barred)
        ranked = heapq.nlargest(_RANKED, possible, key=lambda cause: found[cause].score)
        answers = is_taught or (ranked and self._claims.covers(ranked[0], found, seen, near.bar))
        claimed = ranked[:1] if answers else []
        claimed += self._claims.further(claimed[0], found, seen, near) if claimed else []
        explained = {cause: self._claims.explained(cause, found[cause], seen) for cause in claimed}
        shown = list(dict.fromkeys([*claimed, *ranked]))
        confidences = self._confidences(found, shown, claimed, _TEMPER if near.bar is None else 1)
        causes = [
            self._cause(cause, found[cause], seen, near, confidences[cause], explained.get(cause))
            for cause in shown
        ]
        ruled_out, involved = self._findings(seen, found, causes)
        limits = [hit for cause in claimed for hit in found[cause].hits if hit.is_limit]
        cases = near.cases if near.bar is None else self._case_chances(found, near)
        quoted = {line for finding in chain(ruled_out, involved) for line in finding.evidence}
        quoted.update(statement.line for statements in explained.values() for statement in statements)
        quoted.update(line for cause in causes if cause.claimed for line in cause.evidence)
        return Diagnosis(
            query.id,
            abstained=not claimed,
            causes=tuple(causes),
            ruled_out=ruled_out,
            unexplained=tuple(line for line in _lines(seen.statements) if line not in quoted)[
                :_MOST_UNEXPLAINED
            ],
            involved=involved if claimed else (),
            exceeded=_grouped((hit.node.label, hit.statement) for hit in limits),
            missing=() if claimed else self._missing(found),
            similar=self._citer.similar(seen, cases, claimed),
            next_checks=next_checks(self._nearest_cases(found, near), seen, self._scorer) if claimed else (),
        )

    def _assess(self, seen: Observations) -> tuple[Nearness, dict[str, Assessment]]:
        """Score the causes.

        If statements speak against the nearest, the others are also scored without them.
        """
        near = self._scorer.likeness.of(seen.statements)
        found = self._scorer.assess(seen, near)
        nearest = next(iter(near.causes), "")
        if near.bar is None or nearest not in found:
            return near, found
        spent = {*found[nearest].against, *(hit.statement for hit in found[nearest].barred)}
        if not spent or not (rest := [each for each in seen.statements if each not in spent]):
            return near, found
        others = self._scorer.likeness.of(rest).causes
        better = {
            c: score for c, score in others.items() if c != nearest and score > near.causes.get(c, -inf)
        }
        near = near._replace(causes=near.causes | better)
        return near, self._scorer.assess(seen, near)

    def _confidences(
        self, found: Mapping[str, Assessment], shown: Sequence[str], claimed: Sequence[str], temper: float
    ) -> dict[str, float]:
        """Return each shown cause's confidence.

        Causes that come together, or are worded alike, are no rivals.
        Where cases vote, a cause that scores below "none of these" is a part of that, unless it is `shown`.
        """
        rivals = heapq.nlargest(_RIVALS, found, key=lambda cause: found[cause].score)
        names = [*shown, *(name for name in rivals if found[name].score > NO_CAUSE or temper == 1)]
        scores = {name: temper * found[name].score for name in names}
        if not scores:
            return {}
        alike = dict(zip(scores, self._scorer.likeness.votes.alike(list(scores)), strict=True))

        def confidence(name: str) -> float:
            allies = {*claimed, *self._claims.companions(name)} - {name} if name in claimed else ()
            chances = shares({other: score for other, score in scores.items() if other not in allies})
            if name not in claimed:  # a runner-up gets no share of the answer's own chance
                chances = {other: chance for other, chance in chances.items() if other not in claimed}
            return float(alike[name] @ [chances.get(other, 0) for other in scores])

        return {name: confidence(name) for name in shown}

    def _case_chances(self, found: Mapping[str, Assessment], near: Nearness) -> dict[str, float]:
        """Return the cases, best first, with their chances once objections and reviews are counted."""
        chances = shares({cause: each.score for cause, each in found.items()})
        cases: dict[str, float] = {}
        for cause in (cause for cause in chances if not found[cause].barred):
            own = {
                each.id: near.cases.get(each.id, _TINY_CHANCE) for each in self._topology.records_of(cause)
            }
            for case, weight in own.items():
                cases[case] = max(cases.get(case, 0), chances[cause] * weight / sum(own.values()))
        return dict(sorted(cases.items(), key=lambda item: -round(item[1], 12)))

    def _nearest_cases(self, found: Mapping[str, Assessment], near: Nearness) -> dict[str, float]:
        """Return the nearest case of each leading cause, with that cause's chance."""
        chances, cases = shares({cause: each.score for cause, each in found.items()}), dict[str, float]()
        for cause in heapq.nlargest(_RANKED, chances, key=chances.__getitem__):
            for case in self._closest(cause, near)[:1]:
                cases.setdefault(case, chances[cause])
        return cases

    def _closest(self, cause: str, near: Nearness) -> list[str]:
        """Return the cause's write-ups, the nearest to the query first."""
        if cause not in self._cases:
            self._cases[cause] = dict.fromkeys(cited_cases(self._topology.entities[cause]))
        own = self._cases[cause]
        cases = dict.fromkeys([*filter(own.__contains__, near.cases), *own]) if len(own) > 1 else own
        return list(filter(self._topology.records.__contains__, cases))

    def _cause(
        self,
        name: str,
        assessment: Assessment,
        seen: Observations,
        near: Nearness,
        confidence: float,
        explained: Sequence[Statement] | None,
    ) -> Cause:
        """Return a ranked cause as the diagnosis gives it. `explained` is None unless it is claimed."""
        entity, closest = self._topology.entities[name], self._closest(name, near)
        hits = sorted((hit for hit in assessment.hits if hit.weight > 0), key=lambda hit: -hit.weight)
        evidence = explained or [hit.statement for hit in hits if hit.statement]
        blame = self._topology.blame(closest[0], name) if closest else None
        certainty = _DOUBTFUL_CERTAINTY if is_doubtful(entity) else 1
        if blame and name not in self._topology.common:
            certainty = min(number_in(blame, "certainty", 1), certainty)
        ceiling = number_in(entity, "held_out_precision", 1)
        if assessment.vouched and certainty:  # confirming a case gives it no cause that it lacks
            certainty = ceiling = 1
        onward = chain_of(entity, self._topology, seen, {hit.node.id for hit in hits}, self._vocabulary)
        return Cause(
            label=entity.label,
            confidence=round(max(0, min(confidence * certainty, ceiling, 0.99)), 3),
            evidence=_lines(evidence or self._shared_statements(name, closest, seen, assessment))[:_QUOTED],
            chain=self._upstream.before(onward, name, closest[0]) if closest else onward,
            cases=tuple(dict.fromkeys([*closest, *self._cases[name]])),
            fixes=self._remedies.of(entity, closest),
            claimed=explained is not None,
            id=name,
            description=entity.description or "",
            doubtful=is_doubtful(entity),
            quote=str(blame.attributes.get("quote") or "") if blame else "",
            confirmed=tuple(assessment.confirmed),
        )

    def _shared_statements(
        self, cause: str, cases: Sequence[str], seen: Observations, assessment: Assessment
    ) -> list[Statement]:
        """Return the statements that the first case tells too, or else the nodes around the cause."""
        if cases:
            known = self._citer.all_terms(cases[0])
        else:
            labels = (node.label for node in self._topology.surroundings(cause))
            known = frozenset[str]().union(*map(self._vocabulary.terms, labels))
        signs = self._scorer.objections.signs
        shared = {each: count for each in seen.statements if (count := len(each.subject & known))}
        agreeing = (
            each
            for each in sorted(shared, key=lambda each: -shared[each])
            if each not in assessment.against
            and asserted(each)
            and not (each.measures and reads_unlike(each, signs(cause, measured=True)))
        )
        ranked = list(islice(agreeing, _QUOTED))
        return [each for each in ranked if shared[each] >= _SHARED_WORDS * len(each.subject)] or ranked[:1]

    def _findings(
        self, seen: Observations, found: Mapping[str, Assessment], causes: Sequence[Cause]
    ) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
        """Return what the observations rule out, and what else they point to."""
        entities = self._topology.entities
        pairs: dict[str, list[tuple[str, Statement | None]]] = {"RULES_OUT": [], "INDICATES": []}
        for sign, edge in self._signs.touched_by(seen):
            if (outcome := sign.check(seen, self._scorer.metrics)).holds:
                pairs[edge.type].append((entities[edge.target].label, outcome.statement))
        for name, each in found.items():
            label = entities[name].label
            pairs["RULES_OUT"] += [(label, hit.statement) for hit in each.barred if not hit.is_limit]
            if not each.barred:
                pairs["INDICATES"] += [
                    (label, hit.statement) for hit in each.hits if hit.stated and not hit.is_limit
                ]
        told = [self._key(step) for cause in causes if cause.claimed for step in cause.chain]
        put_forward = [self._key(cause.label) for cause in causes if cause.claimed]
        ruled_out, involved = (
            _grouped(pair for pair in pairs[kind] if not any(self._key(pair[0]) <= key for key in keys))
            for kind, keys in (("RULES_OUT", put_forward), ("INDICATES", told))
        )
        keys = [self._key(each.label) for each in ruled_out]
        broadest = (each for each, key in zip(ruled_out, keys, strict=True) if not any(k < key for k in keys))
        return tuple(broadest), involved

    def _missing(self, found: Mapping[str, Assessment]) -> tuple[str, ...]:
        if not self._topology.causes:
            return ("The graph has no root causes yet. Learn a write-up first.",)
        kept = [hit for each in found.values() for hit in each.barred if hit.is_limit and hit.statement]
        reasons = [
            f'A reading beyond its limit. "{hit.statement.text}" is healthy: the fault is {hit.node.label}.'
            for hit in kept
            if hit.statement
        ]
        reasons = list(dict.fromkeys(reasons))[:_QUOTED] or [
            "No observation matches a known incident well enough. Add what you see, such as an error's text."
        ]
        nearest = max(found, key=lambda cause: found[cause].score, default="")
        if nearest and not kept and found[nearest].score > NO_CAUSE - 1:  # a chance of a quarter or more
            tests = filter(_is_test, self._topology.sources(nearest, "INDICATES"))
            if signs := [node.label for node in tests][:3]:
                label = self._topology.entities[nearest].label
                reasons.append(f"The nearest cause, {label}, would be shown by: {'; '.join(signs)}.")
        return tuple(reasons)


def _is_test(sign: Entity) -> bool:
    """Return whether a sign can be checked: it is a limit, a pattern or a person's, and no stray phrase."""
    return "threshold" in sign.attributes or sign.type == "AnomalyPattern" or not cited_cases(sign)


def _lines(statements: Iterable[Statement]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(statement.line for statement in statements))


def _grouped(pairs: Iterable[tuple[str, Statement | None]]) -> tuple[Finding, ...]:
    groups: dict[str, list[Statement]] = {}
    for label, statement in pairs:
        groups.setdefault(label, []).extend([statement] if statement else [])
    return tuple(Finding(label, _lines(statements)) for label, statements in groups.items())
