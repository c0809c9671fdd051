"""The texts of a graph by which a later incident can be recognised."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from caseloop.formats.graph import Entity, cited_cases
from caseloop.formats.reading import Role
from caseloop.matching.topology import MANY, Topology
from caseloop.reader.observed import is_asked

Passages = tuple[tuple[str, float], ...]

# A query tells what is seen, so what the write-up saw counts most.
_WEIGHTS: dict[Role, float] = {
    "title": 2, "symptom": 1.25, "story": 1, "output": 0.8, "cause": 1.25, "fix": 0.8, "aside": 0.3,
}  # fmt: skip


class Text(NamedTuple):
    """Weighted `passages`, with the ids of their `causes`, the chief one first, and of their `cases`."""

    causes: tuple[str, ...]
    cases: tuple[str, ...]
    passages: Passages


def texts_of(topology: Topology, hidden: Mapping[str, str]) -> Iterator[Text]:
    """Yield each write-up, each case's own query, and what else the graph says about each cause.

    `hidden` has a query for each of some cases. They are given without it, as a test of the rest.
    """
    told_by: dict[str, str] = {}
    for case, (record, causes) in topology.records.items():
        asked = hidden.get(case, "")
        sentences = [(text, _WEIGHTS[each.role]) for each in record.sections for text in each.text]
        sentences = [each for each in sentences if not is_asked(each[0], asked)] if asked else sentences
        told = "\n".join(text for text, _ in sentences).casefold()
        told_by[case] = told
        names = (record.title, *(topology.entities[cause].label for cause in causes))
        untold = [(name, 1.0) for name in names if name.casefold() not in told]
        if record.sections:
            yield Text(causes, (case,), (*sentences, *untold))
        if record.taught and not asked:
            yield Text(causes, (case,), tuple((line, 1) for line in record.taught.split("\n")))
        if topology.is_pooled:  # elsewhere, practice questions have features of their own
            yield from (Text(causes, (case,), ((question, 1),)) for question in record.practice)
    recorded = {case for case, (record, _) in topology.records.items() if record.sections}
    others = {name for name, node in topology.entities.items() if recorded.isdisjoint(cited_cases(node))}
    for cause in topology.causes:
        unrecorded = [node for node in topology.surroundings(cause.id) if node.id in others] if others else []
        seen = [] if cause.id in topology.common else list(topology.sources(cause.id, "CONFIRMS"))
        if len(told_by) >= MANY:  # a second copy of what a write-up says would count its case twice
            seen = [node for node in seen if not _is_told(node, told_by)]
        for nodes in ([node for node in seen if hidden.keys().isdisjoint(cited_cases(node))], unrecorded):
            if nodes:
                cases = dict.fromkeys(case for node in nodes for case in cited_cases(node))
                yield Text((cause.id,), tuple(cases), tuple((text, 1) for text in wording_of(nodes)))


def _is_told(node: Entity, told_by: Mapping[str, str]) -> bool:
    quoted = (node.source_text or node.label).casefold()
    return any(quoted in told_by.get(case, "") for case in cited_cases(node))


def wording_of(nodes: Iterable[Entity]) -> Iterator[str]:
    return (text for node in nodes for text in (node.label, node.description) if text)
