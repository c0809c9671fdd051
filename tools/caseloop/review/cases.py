"""What a graph has read from each of its write-ups, and what people have said about them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import msgspec

from caseloop.build.receipts import digest_value
from caseloop.documents.naming import named, unknown_case
from caseloop.formats.actions import CaseAction, actions_of
from caseloop.formats.corrections import KINDS, Correction
from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_doubtful
from caseloop.formats.reading import Role
from caseloop.formats.record import Record, is_record, record_of
from caseloop.formats.roster import Roster, roster_in
from caseloop.formats.runbook import runbooks_in
from caseloop.stages.augment.correcting.corrections import (
    corrected_labels,
    corrections_in,
    ignored_cases,
    in_force,
)
from caseloop.stages.augment.correcting.editing import causes_by_case
from caseloop.stages.augment.correcting.subjects import mentions
from caseloop.stages.augment.draft import citations, is_derived

Kind = Literal["incident", "runbook"]


class CaseSummary(msgspec.Struct, frozen=True, kw_only=True):
    """One case in a list. Its `causes` are labels, chief first, and `doubtful` if they are only guesses.

    `quote` is the writer's own words for the chief cause, and is empty if a person gave the cause.
    """

    id: str
    title: str
    date: str
    source: str
    causes: tuple[str, ...]
    doubtful: bool
    corrected: bool
    quote: str = ""
    kind: Kind = "incident"


class Extract(msgspec.Struct, frozen=True):
    """Something that was read, and the text that it was read from. What a person gave has no `sentence`."""

    label: str
    sentence: str


class Passage(msgspec.Struct, frozen=True):
    """Neighbouring sentences of a write-up, with one heading and one role."""

    heading: str
    role: Role
    sentences: tuple[str, ...]


class CorrectionEntry(msgspec.Struct, frozen=True):
    """A correction, with the ids that its cases have now. `key` tells it from the others in its file."""

    case: str
    kind: str
    text: str
    key: str


class CaseDetail(msgspec.Struct, frozen=True, kw_only=True):
    """All that a graph holds of a case. `text` is its Markdown, and `sections` has its plain sentences.

    A graph of version 0.1 holds neither, and one that was learnt before 0.2 has only `sections`.
    A runbook's `text` is its steps.
    """

    id: str
    title: str = ""
    date: str = ""
    source: str = ""
    causes: tuple[Extract, ...] = ()
    quote: str = ""
    doubtful: bool = False
    corrected: bool = False
    ignored: bool = False
    symptoms: tuple[Extract, ...] = ()
    fixes: tuple[Extract, ...] = ()
    same_cause: tuple[str, ...] = ()
    query: str = ""
    confirmed: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    corrections: tuple[CorrectionEntry, ...] = ()
    text: str = ""
    sections: tuple[Passage, ...] = ()
    kind: Kind = "incident"
    actions: tuple[CaseAction, ...] = ()


def summaries(graph: Graph) -> list[CaseSummary]:
    """Return the cases by id. An ignored case is not among them."""
    cases = Cases(graph)
    return [cases.summary(case) for case in sorted(cases.causes)]


def detail(graph: Graph, name: str) -> CaseDetail:
    """Return the case that has this id, or the only one that the name fits."""
    cases = Cases(graph)
    return cases.detail(named(name, cases.titles).case or name)


def entries(corrections: Sequence[Correction], roster: Roster) -> list[CorrectionEntry]:
    """Return an entry for each correction, in their order."""
    found, seen = [], Counter[Correction]()
    for each in corrections:
        case, *other = (mention.case(roster) or mention.name for mention in mentions([each]))
        kind = next(kind for kind in KINDS if getattr(each, kind))
        value = getattr(each, kind)
        text = other[0] if other else value if isinstance(value, str) else ""
        found.append(CorrectionEntry(case, kind, text, digest_value((each, seen[each]))[:12]))
        seen[each] += 1
    return found


class Cases:
    """The cases of one graph. `causes` has the ids of each case's causes."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.causes = causes_by_case(graph)
        self._entities = {entity.id: entity for entity in graph.entities}
        records = [(record_of(each), each.id) for each in graph.entities if is_record(each)]
        self._records = {record.id: record for record, _ in records}
        self._nodes = {record.id: node for record, node in records}
        self.runbooks = runbooks_in(graph.entities)
        self._records |= {x.id: Record(x.id, x.title, source=x.source) for x in self.runbooks.values()}
        self._given = corrected_labels(graph)
        self._fixed = {each.case for each in in_force(graph) if each.fix}
        self._corrected = self._given.keys() | self._fixed

    @cached_property
    def ignored(self) -> list[str]:
        return sorted((ignored_cases(self._graph) & self._roster.cases.keys()) - self.causes.keys())

    @cached_property
    def titles(self) -> dict[str, str]:
        """The title of each case, by id. An ignored case's is empty."""
        return {case: self.record(case).title for case in (*self.causes, *self.ignored)}

    @cached_property
    def corrections(self) -> list[CorrectionEntry]:
        return entries(corrections_in(self._graph), self._roster)

    def record(self, case: str) -> Record:
        return self._records.get(case) or Record(case)

    def summary(self, case: str) -> CaseSummary:
        record = self.record(case)
        return CaseSummary(
            id=case,
            title=record.title,
            date=record.date,
            source=record.source,
            causes=tuple(self._entities[cause].label for cause in self.causes[case]),
            doubtful=self._is_doubtful(case),
            corrected=case in self._corrected,
            quote=next((self._quote(case, cause) for cause in self.causes[case]), ""),
            kind="runbook" if case in self.runbooks else "incident",
        )

    def detail(self, case: str) -> CaseDetail:
        """Return all that the graph holds of a case. Of an ignored one, that is only its source."""
        if case not in self.titles:
            raise unknown_case(case, self.titles)
        corrections = tuple(each for each in self.corrections if each.case == case)
        if case not in self.causes:
            source = self._roster.cases[case].source
            return CaseDetail(id=case, source=source, ignored=True, corrections=corrections)
        record, own, summary = self.record(case), self.causes[case], self.summary(case)
        taught = [each for each in self._graph.entities if case in cited_cases(each) and not is_derived(each)]
        edges = [edge for edge in self._graph.relations if edge.type == "PREVENTS" and edge.target in own]
        fixes = {e.source: e for e in edges if case in cited_cases(e)}
        return CaseDetail(
            id=case,
            title=record.title,
            date=record.date,
            source=record.source,
            causes=tuple(Extract(self._entities[cause].label, self._quote(case, cause)) for cause in own),
            quote=summary.quote,
            doubtful=summary.doubtful,
            corrected=summary.corrected,
            symptoms=tuple(Extract(e.label, _sentence(e, case)) for e in taught if e.type == "Symptom"),
            fixes=tuple(
                Extract(self._entities[name].label, "" if case in self._fixed else _sentence(edge, case))
                for name, edge in fixes.items()
                if self._entities[name].type == "Action"
            ),
            same_cause=tuple(
                other for other in sorted(self.causes) if other != case and set(self.causes[other]) & set(own)
            ),
            query=next((each.query for each in self._graph.cases or () if each.id == case), ""),
            confirmed=record.confirmed,
            rejected=record.rejected,
            corrections=corrections,
            text=self.runbooks[case].steps if case in self.runbooks else record.text,
            kind=summary.kind,
            actions=tuple(actions_of(self._entities[self._nodes[case]]) if case in self._nodes else ()),
            sections=tuple(Passage(each.heading, each.role, each.text) for each in record.sections),
        )

    def _quote(self, case: str, cause: str) -> str:
        if case in self._given:
            return ""
        return str(self._blame(case, cause).get("quote") or _sentence(self._entities[cause], case))

    def _is_doubtful(self, case: str) -> bool:
        """Return whether this write-up only guesses at its causes, even if another is sure of them."""
        return (
            case not in self._given
            and case not in self.runbooks
            and all(
                is_doubtful(self._entities[cause]) or self._blame(case, cause).get("doubtful")
                for cause in self.causes[case]
            )
        )

    def _blame(self, case: str, cause: str) -> dict[str, object]:
        """Return the attributes of the edge from a case's record to one of its causes."""
        return self._associations.get((self._nodes.get(case, ""), cause), {})

    @cached_property
    def _associations(self) -> dict[tuple[str, str], dict[str, object]]:
        return {e.key[:2]: e.attributes for e in self._graph.relations if e.type == "ASSOCIATED_WITH"}

    @cached_property
    def _roster(self) -> Roster:
        return roster_in(self._graph.metadata)


def _sentence(item: Entity | Relation, case: str) -> str:
    return next((each.source_text for each in citations(item) if each.report_id == case), "")
