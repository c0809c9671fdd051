"""Diagnosing with a language model, whose answer is held to the graph and the query."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Cause, Check, Diagnosis, Finding, Similar
from caseloop.formats.document import dump_json
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph, is_doubtful, reach
from caseloop.matching.encoder import Encoder
from caseloop.matching.observations import Observations
from caseloop.matching.scoring import scorer_of
from caseloop.services.call import no_progress
from caseloop.services.llm.client import Client
from caseloop.services.llm.schema import Probability, Sentence, at_most
from caseloop.services.llm.transport import Overflow
from caseloop.stages.agent.remedies import Remedies
from caseloop.stages.agent.similar import Citer
from caseloop.stages.agent.subgraph import Selector, ShownCause, Subgraph
from caseloop.text.quotes import Source, gist, numbers_in
from caseloop.text.terms import Vocabulary

_NO_CAUSE = "No cause is known for that incident, so its title stands here."
_Lines = Annotated[tuple[Sentence, ...], at_most(maxItems=8)]


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    label: Sentence
    evidence: _Lines
    chain: _Lines = ()
    explanation: Sentence = ""
    claimed: bool = True
    confidence: Probability


class Exclusion(msgspec.Struct, frozen=True):
    label: Sentence
    evidence: _Lines


class Opinion(msgspec.Struct, frozen=True):
    causes: Annotated[tuple[Claim, ...], at_most(maxItems=5)]
    ruled_out: Annotated[tuple[Exclusion, ...], at_most(maxItems=5)] = ()
    check_next: Annotated[tuple[Sentence, ...], at_most(maxItems=3)] = ()
    missing: Sentence = ""


class Agent:
    """Diagnoses by asking a model about the causes that rank highest offline."""

    def __init__(
        self,
        client: Client,
        graph: Graph,
        fixes: Sequence[Fix],
        glossary: Glossary,
        encoder: Encoder | None = None,
    ) -> None:
        self._client = client
        self._scorer = scorer_of(graph, Vocabulary(glossary.groups), encoder, no_progress)
        self._topology = self._scorer.topology
        self._citer = Citer(self._scorer)
        self._selector = Selector(self._scorer)
        self._remedies = Remedies(self._topology, fixes, glossary)

    def diagnose(self, query: Query) -> Diagnosis:
        lines = tuple(dict.fromkeys(filter(None, map(str.strip, query.query.split("\n")))))
        if not self._topology.causes:
            reason = "The graph has no root causes, so the model was not asked. Learn a write-up first."
            return Diagnosis(query.id, abstained=True, unexplained=lines, missing=(reason,), ungrounded=())
        seen = self._scorer.observer.observe(query.query)
        shown, opinion = self._ask(query.query, seen, lines)
        check = _Grounding(shown, lines)
        found: dict[str, Cause] = {}
        for claim in sorted(opinion.causes, key=lambda claim: not claim.claimed):
            if cause := check.cause(claim):
                entity = self._topology.entities[cause.id]
                fixes = self._remedies.of(entity, cause.cases)
                found.setdefault(cause.id, replace(cause, fixes=fixes, doubtful=is_doubtful(entity)))
        causes = tuple(found.values())
        claimed = [cause for cause in causes if cause.claimed]
        findings = filter(None, map(check.finding, dict.fromkeys(opinion.ruled_out)))
        ruled_out = tuple(each for each in findings if all(each.label != cause.label for cause in claimed))
        explained = {line for cause in claimed for line in cause.evidence}
        explained.update(line for finding in ruled_out for line in finding.evidence)
        if claimed:
            missing = ""
        elif any(claim.claimed for claim in opinion.causes):
            missing = "A grounded answer. The model's causes are not in the graph, or quote no observation."
        else:
            missing = check.prose(opinion.missing) or "No observation matches a known incident well enough."
        excluded = {each.label for each in ruled_out}
        standing = [cause for cause in causes if cause.label not in excluded]
        checks = tuple(
            filter(None, (check.sign(text, standing) for text in dict.fromkeys(opinion.check_next)))
        )
        return Diagnosis(
            query.id,
            abstained=not claimed,
            causes=causes,
            ruled_out=ruled_out,
            unexplained=tuple(line for line in lines if line not in explained),
            missing=(missing,) if missing else (),
            ungrounded=tuple(dict.fromkeys(check.dropped)),
            similar=self._similar(seen, standing),
            next_checks=checks,
        )

    def _similar(self, seen: Observations, causes: Sequence[Cause]) -> tuple[Similar, ...]:
        """Return cases of the model's own causes, so that none contradicts its answer. The claimed lead."""
        scores: dict[str, float] = {}
        for cause in causes:
            for case in cause.cases[: None if cause.claimed else 1]:
                scores.setdefault(case, cause.confidence)
        return self._citer.similar(seen, scores, [cause.id for cause in causes if cause.claimed])

    def _ask(self, query: str, seen: Observations, lines: Sequence[str]) -> tuple[Subgraph, Opinion]:
        """Ask the model. If the context overflows, the least likely causes make room, and never the query."""
        shown = self._selector.select(query, seen, self._client.parameters.max_input_chars - len(query))
        while True:
            causes = list(shown.causes.items())
            material = {"causes": [each for _, each in causes], "other_knowledge": shown.others}
            try:
                return shown, self._client.ask("agent", {**material, "observations": lines}, Opinion)
            except Overflow:
                if len(causes) == 1:
                    raise
                shown = replace(shown, causes=dict(causes[: len(causes) // 2]))


class _Grounding:
    """Keeps what the model was shown, in the graph's and the query's own words, and lists the rest."""

    def __init__(self, shown: Subgraph, lines: Sequence[str]) -> None:
        self.dropped: list[str] = []
        self._shown, self._query = shown, Source("\n".join(lines))
        self._lines = {gist(line): line for line in lines}
        self._causes = {gist(each.label): name for name, each in reversed(shown.causes.items())}
        labels = [*(each.label for each in shown.causes.values()), *(edge[2] for edge in shown.others)]
        self._labels = {gist(label): label for label in labels}
        known = dump_json([list(shown.causes.values()), shown.others]).decode()
        self._numbers = numbers_in(f"{known}\n{self._query.text}")

    def cause(self, claim: Claim) -> Cause | None:
        name = self._causes.get(gist(claim.label))
        if name is None or not (evidence := self._evidence(claim.evidence)):
            self._drop("cause", claim.label)
            return None
        candidate, backing = self._shown.causes[name], self._shown.backing[name]
        chain = self._chain(candidate, claim.chain)
        explanation = self.prose(claim.explanation) if backing.certainty else _NO_CAUSE
        return Cause(
            candidate.label,
            round(claim.confidence * min(backing.certainty, 1), 3),
            evidence,
            chain,
            backing.cases,
            claimed=claim.claimed,
            id=name,
            description=explanation or candidate.description,
            quote=candidate.quote,
        )

    def sign(self, text: str, causes: Iterable[Cause]) -> Check | None:
        for cause in causes:
            for sign in self._shown.causes[cause.id].signs:
                if gist(text) and gist(text) in gist(sign):
                    return Check(sign, cause.cases[:1])
        self._drop("check", text)
        return None

    def finding(self, exclusion: Exclusion) -> Finding | None:
        label = self._labels.get(gist(exclusion.label))
        if label and (evidence := self._evidence(exclusion.evidence)):
            return Finding(label, evidence)
        self._drop("exclusion", exclusion.label)
        return None

    def prose(self, text: str) -> str:
        if numbers_in(text) <= self._numbers:
            return text.strip()
        self._drop("number", text)
        return ""

    def _chain(self, cause: ShownCause, steps: Iterable[str]) -> tuple[str, ...]:
        """Return the steps that the graph joins, to the cause and on. No arrow is the model's own."""
        labels = {gist(label): label for link in cause.links for label in link}
        before: list[str] = []
        after = [cause.label]
        for step in steps:
            label = labels.get(gist(step), "")
            if gist(step) in map(gist, (*before, *after)):
                continue
            if label in reach(after[-1], cause.links):
                after.append(label)
            elif cause.label in reach(label, cause.links) and all(
                label in reach(x, cause.links) for x in before
            ):
                before.append(label)
            else:
                self._drop("step", step)
        return (*before, *after)

    def _evidence(self, quotes: Iterable[str]) -> tuple[str, ...]:
        lines: list[str] = []
        for quote in quotes:
            found = [self._lines[gist(quote)]] if gist(quote) in self._lines else self._query.lines(quote)
            if not found:
                self._drop("evidence", quote)
            lines += found
        return tuple(dict.fromkeys(lines))

    def _drop(self, kind: str, text: str) -> None:
        self.dropped.append(f"{kind}: {' '.join(text.split())}")
