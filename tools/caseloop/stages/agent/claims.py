"""Which causes the agent puts forward, and when it must abstain."""

from collections.abc import Iterator, Mapping
from itertools import compress

from caseloop.formats.graph import is_doubtful
from caseloop.matching.likeness import NO_CAUSE, Nearness
from caseloop.matching.objections import reads_unlike
from caseloop.matching.observations import Observations, Statement
from caseloop.matching.scoring import Assessment, Scorer, log_total, shares
from caseloop.stages.agent.all_clear import says_all_is_well
from caseloop.text.terms import has_digit

_FAMILIAR = 0.35  # the share of a query's words that the graph must know
_RECURRING = 0.5  # or the share of the cause's record that the query must repeat
_LIKELY = 0.5  # the chance that a further cause must have, on the observations that are left
_COMPANION = 0.5  # of the first cause's score, for a cause that has come with it before
_BEHIND = 5.0  # the same in log-odds, where scores are those of chances
_WORTH_SAYING = 0.15  # a query that fits many cases alike gives the first a lower chance
_CONTENDER = 0.25  # a cause this likely is claimed too, if a sign of its own shows
_MOST_CLAIMS = 4


class Claims:
    """Decides which of the scored causes the agent puts forward."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def covers(
        self, cause: str, found: Mapping[str, Assessment], seen: Observations, bar: float | None
    ) -> bool:
        """Return whether to answer with this cause, the first of those `found`. `bar` is as in `Nearness`."""
        assessment = found[cause]
        if assessment.vouched:
            return True
        if bar is None and not assessment.confirmed and min(assessment.score, assessment.support) <= NO_CAUSE:
            return False
        if bar is not None:
            scores = {name: each.score for name, each in found.items()}
            if log_total(list(scores.values())) - NO_CAUSE < bar or shares(scores)[cause] < _WORTH_SAYING:
                return False
        words = sorted({term for each in seen.statements for term in each.subject if not has_digit(term)})
        known = set(compress(words, self._scorer.likeness.index.spread_of(words)))
        is_unproven = assessment.resemblance and not any(hit.is_limit for hit in assessment.hits)
        if is_unproven and says_all_is_well(seen, self._signs(cause), known, self._scorer.observer):
            return False
        if assessment.confirmed or (bar is not None and not assessment.hits):
            return True
        return len(known) >= _FAMILIAR * len(words) or self._is_borne_out(cause, assessment, seen)

    def further(
        self, first: str, found: Mapping[str, Assessment], seen: Observations, near: Nearness
    ) -> list[str]:
        """Return the other causes to claim. Each explains observations that those before it do not."""
        entities = self._scorer.topology.entities
        companions = {each for each in self.companions(first) if not is_doubtful(entities[each])}
        claimed = [first]
        least = _COMPANION * found[first].score if near.bar is None else found[first].score - _BEHIND
        claimed += [cause for cause in found if cause in companions and found[cause].score >= least]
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
            if not cause or odds[cause] < _LIKELY or not self._is_borne_out(cause, others[cause], rest):
                break
            claimed.append(cause)
            found[cause].score = others[cause].score  # its confidence rests on those alone
            explained.update(self.explained(cause, others[cause], rest))
        return claimed[1:_MOST_CLAIMS]

    def companions(self, cause: str) -> list[str]:
        """Return the causes that a write-up gives together with this one."""
        topology = self._scorer.topology
        linked = (*topology.targets(cause, "CORRELATES_WITH"), *topology.sources(cause, "CORRELATES_WITH"))
        return [each.id for each in linked if each.type == "RootCause"]

    def explained(self, cause: str, assessment: Assessment, seen: Observations) -> list[Statement]:
        """Return the statements that speak for the cause, the weightiest first."""
        repeated = (each for each, agrees in self._scorer.recurring(cause, seen).items() if agrees)
        weights = {
            each: 0.0
            for each in repeated
            if each not in assessment.against and not reads_unlike(each, self._scorer.record(cause))
        }
        for hit in assessment.hits:
            if hit.statement and hit.weight > 0:
                weights[hit.statement] = weights.get(hit.statement, 0) + hit.weight
        return sorted(weights, key=lambda statement: -weights[statement])

    def _signs(self, cause: str) -> Iterator[Statement]:
        """Return what was seen when the cause struck, and what the writer says that it led to."""
        topology, read = self._scorer.topology, self._scorer.observer.statements
        effects = (topology.entities[step.target].label for step in topology.steps(cause))
        seen = (each for name in (cause, *self.companions(cause)) for each in self._scorer.record(name))
        told = (
            each.text
            for r in topology.records_of(cause)[:1]
            for each in r.sentences
            if each.role == "symptom"
        )
        yield from seen
        yield from (each for label in (*effects, *told) for each in read(label))

    def _is_borne_out(self, cause: str, assessment: Assessment, seen: Observations) -> bool:
        """Return whether the query crosses a stated limit, or repeats most of the cause's known signs."""
        if any(hit.is_limit for hit in assessment.hits):
            return True
        record = self._scorer.record(cause)
        return bool(record) and sum(self._scorer.recurring(cause, seen).values()) >= _RECURRING * len(record)
