"""Diagnosing with a language model, whose answer is held to the graph and the query."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Cause, Diagnosis, Finding
from caseloop.formats.document import dump_json
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph, cited_cases, is_doubtful
from caseloop.matching.observations import Observer
from caseloop.matching.scoring import Scorer
from caseloop.matching.topology import Topology, reach
from caseloop.services.llm.client import Client
from caseloop.services.llm.schema import Probability, Sentence, at_most
from caseloop.services.llm.transport import Overflow
from caseloop.stages.agent.remedies import Remedies
from caseloop.stages.agent.similar import Citer
from caseloop.stages.agent.subgraph import Candidate, Selector, Subgraph
from caseloop.text.quotes import Source, gist, numbers_in
from caseloop.text.terms import Vocabulary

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
    missing: Sentence = ""


class Agent:
    def __init__(self, client: Client, graph: Graph, fixes: Sequence[Fix], glossary: Glossary) -> None:
        self._client = client
        self._topology = Topology(graph.entities, graph.relations)
        self._scorer = Scorer(self._topology, Observer(Vocabulary(glossary.groups)))
        self._selector = Selector(self._scorer)
        self._remedies = Remedies(self._topology, fixes, glossary)

    def diagnose(self, query: Query) -> Diagnosis:
        lines = tuple(dict.fromkeys(filter(None, map(str.strip, query.query.split("\n")))))
        if not self._topology.causes:
            reason = "The graph has no root causes, so the model was not asked. Learn a write-up first."
            return Diagnosis(query.id, abstained=True, unexplained=lines, missing=(reason,), ungrounded=())
        shown, opinion = self._ask(query.query, lines)
        check = _Grounding(shown, lines)
        found: dict[str, Cause] = {}
        for claim in sorted(opinion.causes, key=lambda claim: not claim.claimed):
            if cause := check.cause(claim):
                entity = self._topology.entities[cause.id]
                known = replace(cause, cases=tuple(cited_cases(entity)), fixes=self._remedies.of(entity))
                known = replace(known, doubtful=is_doubtful(entity))
                found.setdefault(cause.id, known)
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
            missing = check.prose(opinion.missing) or "Observations that match a cause in the graph."
        seen = self._scorer.observer.observe(query.query)
        near = self._scorer.likeness.of(seen.statements)
        return Diagnosis(
            query.id,
            abstained=not claimed,
            causes=causes,
            ruled_out=ruled_out,
            unexplained=tuple(line for line in lines if line not in explained),
            missing=(missing,) if missing else (),
            ungrounded=tuple(dict.fromkeys(check.dropped)),
            similar=Citer(self._scorer).similar(seen, near.cases, [cause.id for cause in claimed]),
        )

    def _ask(self, query: str, lines: Sequence[str]) -> tuple[Subgraph, Opinion]:
        """If the context overflows, the least likely causes make room. The query is never cut."""
        shown = self._selector.select(query, self._client.parameters.max_input_chars - len(query))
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
        candidate = self._shown.causes[name]
        return Cause(
            candidate.label,
            round(claim.confidence, 3),
            evidence,
            self._chain(candidate, claim.chain),
            claimed=claim.claimed,
            id=name,
            description=self.prose(claim.explanation) or candidate.description,
        )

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

    def _chain(self, cause: Candidate, steps: Iterable[str]) -> tuple[str, ...]:
        """The graph must lead from each step to the next, so that no arrow is the model's own."""
        chain = [cause.label]
        for step in steps:
            onward = {gist(label): label for label in reach(chain[-1], cause.effects) if label not in chain}
            if gist(step) in onward:
                chain.append(onward[gist(step)])
            elif gist(step) not in map(gist, chain):
                self._drop("step", step)
        return tuple(chain)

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
