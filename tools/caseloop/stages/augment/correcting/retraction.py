"""Taking cases out of a graph, with their text."""

from collections.abc import Collection

from msgspec.structs import replace

from caseloop.formats.graph import Entity, Graph, cited_cases, is_pinned
from caseloop.stages.augment.draft import (
    Draft,
    citations,
    with_attributes,
)

_FORGOTTEN = "a case that was removed"


def cases_in(graph: Graph) -> set[str]:
    cited = {case for entity in graph.entities for case in cited_cases(entity)}
    return cited.union(case.id for case in graph.cases or ())


def forgotten(graph: Graph, cases: Collection[str]) -> Graph:
    """Return the graph without what only these cases taught. If it holds none, that is the graph itself."""
    if not cases or cases_in(graph).isdisjoint(cases):
        return graph
    draft = Draft(graph)
    draft.retract(cases)
    lost_labels = set()
    for old in graph.entities:
        new = draft.entities.get(old.id)
        if new and new is not old:
            new = draft.entities[old.id] = _reworded(old, new)
        if not new or new.label != old.label:
            lost_labels.add(old.label)
    for case in draft.bank.values():  # each remembers the causes that it was mistaken for
        draft.bank[case.id] = replace(
            case,
            corrections=tuple(_FORGOTTEN if each in lost_labels else each for each in case.corrections),
            rivals=tuple(each for each in case.rivals if each in draft.entities),
            taken_for=case.taken_for if case.taken_for in draft.entities else "",
        )
    left = draft.graph()
    return replace(left, cases=None) if graph.cases is None else left


def _reworded(old: Entity, new: Entity) -> Entity:
    """Return a shared node under another case's wording, if its label came from a removed case alone."""
    said, still_said = ("\n".join(cited.source_text for cited in citations(each)) for each in (old, new))
    label, aliases = old.label.casefold(), new.attributes.get("aliases")
    is_lost = label in said.casefold() and label not in still_said.casefold()
    if not is_lost or is_pinned(new) or new.attributes.get("curated") or not isinstance(aliases, list):
        return new
    return with_attributes(replace(new, label=str(aliases[0])), aliases=aliases[1:]) if aliases else new
