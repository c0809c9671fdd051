"""The edits that a correction makes to one case of a graph."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from caseloop.formats.document import as_stored
from caseloop.formats.graph import Graph, Relation, cited_cases, is_pinned
from caseloop.formats.record import Record, is_record, record_of
from caseloop.stages.augment.draft import (
    Citation,
    Draft,
    citations,
    is_derived,
    label_key,
    node_id,
    with_attributes,
    without_attributes,
)

# What the reader says of a record's link to its cause. None of it holds once a person gives the cause.
_READERS_OWN = ("doubtful", "quote", "certainty")


class Editor:
    """Makes the edits that corrections ask for, in a draft of the graph."""

    def __init__(self, graph: Graph) -> None:
        self.draft = Draft(graph)
        self.causes = causes_by_case(graph)
        self._records = {record_of(each).id: each.id for each in graph.entities if is_record(each)}
        self._by_label = {label_key(e.label): e.id for e in reversed(graph.entities) if e.type == "RootCause"}

    def cause_named(self, label: str, case: str) -> str:
        """Return the cause that has exactly this label, which is added if there is none."""
        name = self._by_label.get(label_key(label)) or node_id("rc", label, label_key(label))
        self.draft.node(name, "RootCause", label, Citation(case, label))
        self.draft.settle()
        self.draft.entities[name] = without_attributes(self.draft.entities[name], "doubtful")
        return name

    def set_causes(self, case: str, causes: Sequence[str]) -> None:
        """Give a case these causes. All that it taught about its old ones is now about the first of them."""
        draft, old = self.draft, set(self.causes[case]).difference(causes)
        for cause in (cause for cause in causes if case not in cited_cases(draft.entities[cause])):
            draft.cite(cause, Citation(case, draft.entities[cause].label))
        stated = [e for e in draft.relations.values() if not old.isdisjoint(e.key[:2]) and not is_derived(e)]
        self._withdraw(case, old, stated)
        for edge in (edge for edge in stated if edge.type != "CORRELATES_WITH" and not is_pinned(edge)):
            source, target = (causes[0] if end in old else end for end in edge.key[:2])
            own = {key: value for key, value in edge.attributes.items() if key in ("required", "inferred")}
            for citation in (each for each in citations(edge) if each.report_id == case):
                draft.edge(source, target, edge.type, citation, **own)
        self.causes[case] = tuple(causes)
        if case in self._records:
            self._link(case)
        if case in draft.bank:
            rivals = tuple(rival for rival in draft.bank[case].rivals if rival not in causes)
            draft.bank[case] = replace(draft.bank[case], causes=tuple(causes), rivals=rivals)
        draft.settle()

    def set_fix(self, case: str, fix: str) -> None:
        """Give a case this fix, in place of those that were read from it."""
        draft = self.draft
        edges = [
            edge
            for edge in draft.relations.values()
            if draft.entities[edge.source].type == "Action" and case in cited_cases(edge)
        ]
        self._withdraw(case, {edge.source for edge in edges}, edges)
        action = draft.node(node_id("act", fix, fix), "Action", fix, Citation(case, fix))
        for cause in self.causes[case]:
            draft.edge(action, cause, "PREVENTS", Citation(case, fix))
        draft.settle()

    def set_observations(self, case: str, confirmed: Sequence[str], rejected: Sequence[str]) -> None:
        """Store a case's confirmed and rejected observations. A case with no record gets a bare one."""
        draft = self.draft
        if case not in self._records:
            name = self._records[case] = node_id("case", case, case)
            draft.node(name, "Observation", case, Citation(case, case), write_up={"id": case})
            self._link(case)
            draft.settle()
        entity = draft.entities[self._records[case]]
        record: Record = replace(record_of(entity), confirmed=tuple(confirmed), rejected=tuple(rejected))
        draft.entities[entity.id] = with_attributes(entity, write_up=as_stored(record))

    def _link(self, case: str) -> None:
        record = self.draft.entities[self._records[case]]
        for cause in self.causes[case]:
            key = (record.id, cause, "ASSOCIATED_WITH")
            if edge := self.draft.relations.get(key):
                sure = {name: value for name, value in edge.attributes.items() if name not in _READERS_OWN}
                self.draft.relations[key] = replace(edge, attributes=sure)
            else:
                self.draft.edge(record.id, cause, "ASSOCIATED_WITH", Citation(case, record.source_text or ""))

    def _withdraw(self, case: str, names: Collection[str], edges: Sequence[Relation]) -> None:
        """Retract the case from these nodes and edges alone."""
        draft = self.draft
        ends = dict.fromkeys([*names, *(end for edge in edges for end in edge.key[:2])])
        rest = Draft(Graph(tuple(draft.entities[name] for name in ends), tuple(edges)))
        rest.retract({case})
        for edge in edges:
            if edge.key in rest.relations:
                draft.relations[edge.key] = rest.relations[edge.key]
            else:
                del draft.relations[edge.key]
        draft.entities |= {name: rest.entities[name] for name in names if name in rest.entities}
        if gone := set(names).difference(rest.entities):
            draft.remove(lambda item: not isinstance(item, Relation) and item.id in gone)


def causes_by_case(graph: Graph) -> dict[str, tuple[str, ...]]:
    """Return each case's causes, the chief one first. A graph without a case bank still cites its cases."""
    causes = {entity.id: entity for entity in graph.entities if entity.type == "RootCause"}
    cited: dict[str, list[str]] = {}
    for cause in causes.values():
        for case in cited_cases(cause):
            cited.setdefault(case, []).append(cause.id)
    banked = {case.id: tuple(name for name in case.causes if name in causes) for case in graph.cases or ()}
    return banked | {case: tuple(names) for case, names in cited.items() if not banked.get(case)}
