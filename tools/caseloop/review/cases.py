"""What a graph has read from each of its write-ups."""

from collections.abc import Collection
from functools import cached_property

import msgspec

from caseloop.errors import InputError
from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_doubtful
from caseloop.formats.reading import Role
from caseloop.formats.record import Record, is_record, record_of
from caseloop.stages.augment.corrections import (
    corrected_labels,
    ignored_cases,
    in_force,
    nearest_id,
    roster_of,
)
from caseloop.stages.augment.draft import is_derived
from caseloop.stages.augment.editing import causes_by_case, citations


class CaseSummary(msgspec.Struct, frozen=True, kw_only=True):
    """`causes` are labels, the chief one first. They are `doubtful` if the write-up only guesses at them."""

    id: str
    title: str
    date: str
    source: str
    causes: tuple[str, ...]
    doubtful: bool
    corrected: bool


class Extract(msgspec.Struct, frozen=True):
    """Something that was read, and the sentence that it was read from. What a person gave has no sentence."""

    label: str
    sentence: str


class Passage(msgspec.Struct, frozen=True):
    """Neighbouring sentences of a write-up, with one heading and one role."""

    heading: str
    role: Role
    sentences: tuple[str, ...]


class CaseDetail(msgspec.Struct, frozen=True, kw_only=True):
    """`sections` is empty if the graph does not hold the write-up, as those of version 0.1 do not."""

    id: str
    title: str = ""
    date: str = ""
    source: str = ""
    causes: tuple[Extract, ...] = ()
    doubtful: bool = False
    corrected: bool = False
    ignored: bool = False
    symptoms: tuple[Extract, ...] = ()
    fixes: tuple[Extract, ...] = ()
    same_cause: tuple[str, ...] = ()
    query: str = ""
    confirmed: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    sections: tuple[Passage, ...] = ()


def summaries(graph: Graph) -> list[CaseSummary]:
    """By id. An ignored case is not among them."""
    cases = _Cases(graph)
    return [cases.summary(case) for case in sorted(cases.causes)]


def detail(graph: Graph, case: str) -> CaseDetail:
    """An ignored case has nothing to show but that it is ignored."""
    cases = _Cases(graph)
    if case in cases.causes or case not in ignored_cases(graph) or case not in roster_of(graph).cases:
        check_known(case, cases.causes)
        return cases.detail(case)
    return CaseDetail(id=case, ignored=True)


def check_known(case: str, known: Collection[str]) -> None:
    if case not in known:
        advice = "`caseloop list` shows the ids." if known else "It has none: learn some write-ups first."
        raise InputError(f'the graph has no case "{case}".{nearest_id(case, known)} {advice}')


class _Cases:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.causes = causes_by_case(graph)
        self._entities = {entity.id: entity for entity in graph.entities}
        self._records = {record_of(each).id: each for each in graph.entities if is_record(each)}
        self._given = corrected_labels(graph)
        self._fixed = {each.case for each in in_force(graph) if each.fix}
        self._corrected = self._given.keys() | self._fixed

    def summary(self, case: str) -> CaseSummary:
        record = self._record(case)
        return CaseSummary(
            id=case,
            title=record.title,
            date=record.date,
            source=record.source,
            causes=tuple(self._entities[cause].label for cause in self.causes[case]),
            doubtful=self._is_doubtful(case),
            corrected=case in self._corrected,
        )

    def detail(self, case: str) -> CaseDetail:
        record, own = self._record(case), self.causes[case]
        causes = [self._entities[cause] for cause in own]
        taught = [each for each in self._graph.entities if case in cited_cases(each) and not is_derived(each)]
        edges = [edge for edge in self._graph.relations if edge.type == "PREVENTS" and edge.target in own]
        fixes = {e.source: e for e in edges if case in cited_cases(e)}
        return CaseDetail(
            id=case,
            title=record.title,
            date=record.date,
            source=record.source,
            causes=tuple(
                Extract(each.label, "" if case in self._given else _sentence(each, case)) for each in causes
            ),
            doubtful=self._is_doubtful(case),
            corrected=case in self._corrected,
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
            sections=tuple(Passage(each.heading, each.role, each.text) for each in record.sections),
        )

    def _record(self, case: str) -> Record:
        return record_of(self._records[case]) if case in self._records else Record(case)

    def _is_doubtful(self, case: str) -> bool:
        """Another write-up may be sure of the cause at which this one guesses."""
        record = self._records[case].id if case in self._records else ""
        return case not in self._given and all(
            is_doubtful(self._entities[cause]) or (record, cause) in self._guesses
            for cause in self.causes[case]
        )

    @cached_property
    def _guesses(self) -> set[tuple[str, str]]:
        return {edge.key[:2] for edge in self._graph.relations if edge.attributes.get("doubtful")}


def _sentence(item: Entity | Relation, case: str) -> str:
    return next((each.source_text for each in citations(item, case)), "")
