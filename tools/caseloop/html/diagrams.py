"""Which part of a graph is drawn, and what is said of each edge."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import msgspec

from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.graph import Entity, Graph, Relation, RelationKey, cited_cases
from caseloop.html.drawing import MOST_ARROWS, Drawing, Link, Node, draw
from caseloop.matching.topology import Topology

_MOST_NODES = 22
_MOST_LISTED = 300
_REASONING = ("CAUSES", "ENABLES", "LEADS_TO", "INDICATES", "RULES_OUT", "PREVENTS")
_KINDS = {"RootCause": "root cause", "AnomalyPattern": "indicator", "Action": "fix"}


class Edge(msgspec.Struct, frozen=True):
    """A relation in words. `added` is the iteration that added it, or 0 for the base graph's."""

    source: str
    verb: str
    target: str
    sentence: str
    cases: list[str]
    weight: float | None
    inferred: bool
    added: int = 0
    in_chain: bool = False


class Diagram(msgspec.Struct, frozen=True):
    """`drawn` are numbered from 1 in the drawings. `unlisted` more edges are only in the graph's file."""

    drawings: list[Drawing]
    drawn: list[Edge]
    others: list[Edge]
    unlisted: int


def diagram_of(graph: Graph, diagnosis: Diagnosis | None, added: Mapping[str | RelationKey, int]) -> Diagram:
    """The diagnosed chains, then the reasoning around them and what the run added, as room allows."""
    topology = Topology(graph.entities, graph.relations)
    claimed, chain = _diagnosed(topology, diagnosis)
    near = {*claimed, *(end for edge in chain for end in edge.key[:2])}
    candidates = [edge for edge in graph.relations if edge.type in _REASONING]
    candidates.sort(key=lambda edge: (_REASONING.index(edge.type), -abs(_weight(edge) or 0)))
    wanted = chain + [edge for edge in candidates if not near.isdisjoint(edge.key[:2])]
    wanted += [edge for edge in candidates if edge.key in added or not near]
    # That an effect also indicates its cause is worth a line of text, but not an arrow back up the page.
    effects = {(step.target, cause.id) for cause in topology.causes for step in topology.steps(cause.id)}
    wanted = [edge for edge in wanted if edge.type != "INDICATES" or edge.key[:2] not in effects]
    shown, on_chain = drawable(wanted, _MOST_NODES), {edge.key for edge in chain}
    shown.sort(key=lambda edge: (edge.key not in on_chain, _REASONING.index(edge.type)))

    def node(entity: Entity) -> Node:
        when = f"iteration {added[entity.id]}" if entity.id in added else "base"
        return node_for(entity, when, "chain" * (entity.id in near))

    def worded(edge: Relation) -> Edge:
        return edge_in_words(edge, topology, added.get(edge.key, 0), edge.key in on_chain)

    def link(number: int, edge: Relation) -> Link:
        return link_for(edge, topology, str(number), "chain" * (edge.key in on_chain))

    keys = {edge.key for edge in shown}
    others = sorted(
        (edge for edge in graph.relations if edge.key not in keys),
        key=lambda e: (e.type not in _REASONING, e.key not in added),
    )
    lone = claimed or [cause.id for cause in topology.causes[:1] if not shown]
    drawings = drawings_of(topology, lone, shown, node, link)
    unlisted = max(0, len(others) - _MOST_LISTED)
    return Diagram(drawings, list(map(worded, shown)), list(map(worded, others[:_MOST_LISTED])), unlisted)


def drawable(edges: Iterable[Relation], most_nodes: int) -> list[Relation]:
    """The first edges that fit, one for each pair of nodes."""
    degrees: Counter[str] = Counter()
    chosen: dict[frozenset[str], Relation] = {}
    for edge in edges:
        ends = frozenset(edge.key[:2])
        fits = len(degrees.keys() | ends) <= most_nodes and all(degrees[end] < MOST_ARROWS for end in ends)
        if fits and len(ends) == 2 and ends not in chosen:
            chosen[ends] = edge
            degrees.update(ends)
    return list(chosen.values())


def drawings_of(
    topology: Topology,
    first: Collection[str],
    edges: Sequence[Relation],
    node: Callable[[Entity], Node],
    link: Callable[[int, Relation], Link],
) -> list[Drawing]:
    """The nodes in `first` are drawn even if no edge touches them."""
    names = dict.fromkeys([*first, *(end for edge in edges for end in edge.key[:2])])
    return draw(
        [node(topology.entities[name]) for name in names], [link(*each) for each in enumerate(edges, 1)]
    )


def node_for(entity: Entity, remark: str = "", style: str = "") -> Node:
    caption = " · ".join(filter(None, (_KINDS.get(entity.type, entity.type.lower()), remark)))
    return Node(entity.id, entity.label, caption, f"{entity.type} {style}".strip())


def link_for(relation: Relation, topology: Topology, mark: str, style: str = "") -> Link:
    edge = edge_in_words(relation, topology)
    title = f"{edge.source} {edge.verb} {edge.target}\n{edge.sentence}".strip()
    classes = " ".join(filter(None, (relation.type, "inferred" * edge.inferred, style)))
    return Link(relation.source, relation.target, mark, title, classes)


def edge_in_words(relation: Relation, topology: Topology, added: int = 0, in_chain: bool = False) -> Edge:
    source, target = (topology.entities[end].label for end in relation.key[:2])
    verb = relation.type.lower().replace("_", " ")
    inferred = bool(relation.attributes.get("inferred"))
    sentence = relation.evidence or _first_quote(relation)
    return Edge(
        source,
        verb,
        target,
        sentence,
        cited_cases(relation)[:3],
        _weight(relation),
        inferred,
        added,
        in_chain,
    )


def _weight(relation: Relation) -> float | None:
    weight = relation.attributes.get("weight")
    if not isinstance(weight, int | float) or not abs(weight) < 1e100:
        return None
    return float(-abs(weight) if relation.type == "RULES_OUT" else weight)


def _first_quote(relation: Relation) -> str:
    match relation.attributes.get("provenance"):
        case [{"source_text": str(quote)}, *_]:
            return quote
    return ""


def _diagnosed(topology: Topology, diagnosis: Diagnosis | None) -> tuple[list[str], list[Relation]]:
    """The ids of the claimed causes, and the edges of their chains. A diagnosis names nodes in words."""
    causes, chain = [], []
    for cause in diagnosis.claimed if diagnosis else ():
        named = [each for each in topology.causes if each.id == cause.id or each.label == cause.label]
        named = named or [each for each in topology.causes if each.label.casefold() in cause.label.casefold()]
        if not named:
            continue
        here = max(named, key=lambda each: (each.id == cause.id, len(each.label))).id
        causes.append(here)
        steps = topology.steps(here)
        for _, label in pairwise(cause.chain):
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
    """A chain may leave out the readings in a node's label."""
    is_within = step and all(word in label for word in step.split())
    return len(step) / len(label) if is_within and label else 0
