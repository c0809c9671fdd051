"""Which part of a graph is drawn."""

from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec

from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.graph import Entity, Graph, Relation, RelationKey, is_doubtful
from caseloop.formats.record import is_record
from caseloop.html.drawing import MOST_ARROWS, Drawing, Link, Node, draw, in_column, in_rows
from caseloop.html.wording import WordedEdge, edge_in_words, in_words, weight_of
from caseloop.matching.topology import Topology

_MOST_NODES = 22
_MOST_LISTED = 300
_REASONING = ("CAUSES", "ENABLES", "LEADS_TO", "INDICATES", "RULES_OUT", "PREVENTS")
_KINDS = {"RootCause": "root cause", "AnomalyPattern": "sign", "Action": "fix"}


class Diagram(msgspec.Struct, frozen=True):
    """A part of a graph, drawn and listed.

    `drawn` are numbered from 1 in the drawings, which come in `rows` and, for a phone, in `columns`.
    `unlisted` more edges are only in the graph's file.
    """

    rows: list[Drawing]
    columns: list[Drawing]
    drawn: list[WordedEdge]
    others: list[WordedEdge]
    unlisted: int


def diagram_of(graph: Graph, diagnosis: Diagnosis | None, added: Mapping[str | RelationKey, int]) -> Diagram:
    """Return the diagnosed chains, then the reasoning around them and what the run added, as room allows."""
    records = {entity.id for entity in graph.entities if is_record(entity)}
    relations = [edge for edge in graph.relations if records.isdisjoint(edge.key[:2])]
    topology = Topology(graph.entities, relations)
    claimed, chain = _diagnosed(topology, diagnosis)
    near = {*claimed, *(end for edge in chain for end in edge.key[:2])}
    candidates = [edge for edge in relations if edge.type in _REASONING]
    candidates.sort(key=lambda edge: (_REASONING.index(edge.type), -abs(weight_of(edge) or 0)))
    wanted = chain + [edge for edge in candidates if not near.isdisjoint(edge.key[:2])]
    wanted += [edge for edge in candidates if edge.key in added or not near]
    # That an effect also indicates its cause is worth a line of text, but not an arrow back up the page.
    effects = {(step.target, cause.id) for cause in topology.causes for step in topology.steps(cause.id)}
    wanted = [edge for edge in wanted if edge.type != "INDICATES" or edge.key[:2] not in effects]
    shown, on_chain = _drawable(wanted), {edge.key for edge in chain}
    shown.sort(key=lambda edge: (edge.key not in on_chain, _REASONING.index(edge.type)))

    def node(entity: Entity) -> Node:
        when = f"iteration {added[entity.id]}" if entity.id in added else "base"
        caption = (_KINDS.get(entity.type, entity.type.lower()), "doubtful" * is_doubtful(entity), when)
        style = entity.type + " chain" * (entity.id in near)
        return Node(entity.id, in_words(entity), " · ".join(filter(None, caption)), style)

    def worded(edge: Relation) -> WordedEdge:
        return edge_in_words(edge, topology.entities, added.get(edge.key, 0), edge.key in on_chain)

    def link(number: int, relation: Relation) -> Link:
        edge = worded(relation)
        title = f"{edge.source} {edge.verb} {edge.target}\n{edge.sentence}".strip()
        style = relation.type + " inferred" * edge.inferred + " chain" * edge.in_chain
        return Link(relation.source, relation.target, str(number), title, style)

    keys = {edge.key for edge in shown}
    others = sorted(
        (edge for edge in relations if edge.key not in keys),
        key=lambda e: (e.type not in _REASONING, e.key not in added),
    )
    lone = claimed or [cause.id for cause in topology.causes[:1] if not shown]
    names = dict.fromkeys([*lone, *(end for edge in shown for end in edge.key[:2])])
    nodes, links = [node(topology.entities[name]) for name in names], [link(*e) for e in enumerate(shown, 1)]
    return Diagram(
        draw(nodes, links, in_rows),
        draw(nodes, links, in_column),
        list(map(worded, shown)),
        list(map(worded, others[:_MOST_LISTED])),
        max(0, len(others) - _MOST_LISTED),
    )


def _drawable(edges: Iterable[Relation]) -> list[Relation]:
    """Return the first edges that fit, one for each pair of nodes."""
    degrees: Counter[str] = Counter()
    chosen: dict[frozenset[str], Relation] = {}
    for edge in edges:
        ends = frozenset(edge.key[:2])
        fits = len(degrees.keys() | ends) <= _MOST_NODES and all(degrees[end] < MOST_ARROWS for end in ends)
        if fits and len(ends) == 2 and ends not in chosen:
            chosen[ends] = edge
            degrees.update(ends)
    return list(chosen.values())


def _diagnosed(topology: Topology, diagnosis: Diagnosis | None) -> tuple[list[str], list[Relation]]:
    """Return the ids of the claimed causes, and the edges of their chains.

    A diagnosis names nodes in words.
    """
    causes, chain = [], []
    for cause in diagnosis.claimed if diagnosis else ():
        named = [each for each in topology.causes if each.id == cause.id or each.label == cause.label]
        named = named or [each for each in topology.causes if each.label.casefold() in cause.label.casefold()]
        if not named:
            continue
        here = max(named, key=lambda each: (each.id == cause.id, len(each.label))).id
        causes.append(here)
        steps = topology.steps(here)
        start = cause.chain.index(cause.label) if cause.label in cause.chain else 0
        for label in cause.chain[start + 1 :]:
            onward = [edge for edge in steps if edge.source == here]
            step = max(
                onward, key=lambda e: _likeness(label, topology.entities[e.target].label), default=None
            )
            if not step or not _likeness(label, topology.entities[step.target].label):
                break
            chain.append(step)
            here = step.target
    return causes, chain


def _likeness(step: str, label: str) -> float:
    """Return how much of a node's label a chain's step has, from 0 to 1. A step may leave out readings."""
    is_within = step and all(word in label for word in step.split())
    return len(step) / len(label) if is_within and label else 0
