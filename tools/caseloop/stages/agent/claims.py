"""Which causes the agent puts forward, and when it must abstain."""

from collections.abc import Mapping
from itertools import compress

from caseloop.formats.graph import is_doubtful
from caseloop.matching.observations import Observations, Statement
from caseloop.matching.scoring import NO_CAUSE, Assessment, Scorer, shares
from caseloop.stages.agent.abstention import says_all_is_well
from caseloop.text.terms import has_digit

_FAMILIAR = 0.35  # the share of a query's words that the graph must know
_RECURRING = 0.5  # or the share of the cause's record that the query must repeat
_SURE = 0.8
_COMPANION = 0.5  # of the first cause's score, for a cause that has come with it before
_CONTENDER = 0.25  # a cause this likely is claimed too, if a sign of its own shows
_MOST_CLAIMS = 4


class Claims:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def covers(self, cause: str, assessment: Assessment, seen: Observations) -> bool:
        """Whether the query gives real support to the cause, and is about things that the graph knows."""
        if assessment.vouched:
            return True
        if assessment.barred or min(assessment.score, assessment.support) <= NO_CAUSE:
            return False
        words = sorted({term for each in seen.statements for term in each.subject if not has_digit(term)})
        known = set(compress(words, self._scorer.likeness.index.spread_of(words)))
        is_unproven = assessment.resemblance and not any(hit.is_limit for hit in assessment.hits)
        if is_unproven and says_all_is_well(seen, self._signs(cause), known, self._scorer.observer):
            return False
        return len(known) >= _FAMILIAR * len(words) or self._is_borne_out(cause, assessment, seen)

    def further(self, first: str, found: Mapping[str, Assessment], seen: Observations) -> list[str]:
        """Other faults at the same time: each explains observations that the causes before it do not."""
        entities = self._scorer.topology.entities
        companions = {each for each in self.companions(first) if not is_doubtful(entities[each])}
        claimed = [first]
        claimed += [c for c in found if c in companions and found[c].score >= _COMPANION * found[first].score]
        odds = shares({cause: each.score for cause, each in found.items()})
        signs = {hit.node.id for hit in found[first].hits}
        claimed += [
            cause
            for cause, each in found.items()
            if odds[cause] >= _CONTENDER
            and cause not in claimed
            and any(h.stated and h.node.id not in signs for h in each.hits)
        ]
        explained = {each for cause in claimed for each in self.explained(cause, found[cause], seen)}
        while explained and len(claimed) < _MOST_CLAIMS:
            left = [each for each in seen.statements if each not in explained]
            rest = Observations(left)
            others = {
                c: each for c, each in self._scorer.assess(rest).items() if c in found and c not in claimed
            }
            odds = shares({cause: each.score for cause, each in others.items() if not found[cause].barred})
            cause = max(odds, key=odds.__getitem__, default="")
            if not cause or odds[cause] < _SURE or not self._is_borne_out(cause, others[cause], rest):
                break
            claimed.append(cause)
            explained.update(self.explained(cause, others[cause], rest))
        return claimed[1:_MOST_CLAIMS]

    def companions(self, cause: str) -> list[str]:
        """The causes that a write-up gives together with this one."""
        topology = self._scorer.topology
        linked = (*topology.targets(cause, "CORRELATES_WITH"), *topology.sources(cause, "CORRELATES_WITH"))
        return [each.id for each in linked if each.type == "RootCause"]

    def explained(self, cause: str, assessment: Assessment, seen: Observations) -> list[Statement]:
        """The statements that speak for the cause, the weightiest first."""
        weights = {each: 0.0 for each, agrees in self._scorer.recurring(cause, seen).items() if agrees}
        for hit in assessment.hits:
            if hit.statement and hit.weight > 0:
                weights[hit.statement] = weights.get(hit.statement, 0) + hit.weight
        return sorted(weights, key=lambda statement: -weights[statement])

    def _signs(self, cause: str) -> list[Statement]:
        """What was seen when the cause struck, and what the writer says that it led to."""
        topology, read = self._scorer.topology, self._scorer.observer.statements
        effects = (topology.entities[step.target].label for step in topology.steps(cause))
        seen = (each for name in (cause, *self.companions(cause)) for each in self._scorer.record(name))
        return [*seen, *(each for label in effects for each in read(label))]

    def _is_borne_out(self, cause: str, assessment: Assessment, seen: Observations) -> bool:
        """By a limit that the expert stated, or by most of what was seen when the cause last struck."""
        if any(hit.is_limit for hit in assessment.hits):
            return True
        record = self._scorer.record(cause)
        return bool(record) and sum(self._scorer.recurring(cause, seen).values()) >= _RECURRING * len(record)
