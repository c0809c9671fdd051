"""A graph as a list of its causes, each with a small drawing of its own."""

import re

import msgspec

from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_pinned
from caseloop.html.diagrams import Edge, drawable, drawings_of, edge_in_words, link_for, node_for
from caseloop.html.drawing import Drawing
from caseloop.html.pages import render_page
from caseloop.matching.topology import Topology

_MOST_DRAWN = 300  # causes; the rest are listed, and can be searched by name and case
_SIGNS, _EFFECTS, _STEPS = 2, 2, 3
_MOST_EDGES = 40
_TOLD = ("INDICATES", "RULES_OUT", "CAUSES", "PREVENTS")


class Card(msgspec.Struct, frozen=True):
    """`signs` are what speaks for it, for the search."""

    label: str
    description: str
    cases: list[str]
    pinned: bool
    drawings: list[Drawing] = []
    edges: list[Edge] = []
    signs: list[str] = []


def render(graph: Graph, name: str) -> bytes:
    sizes = {"entities": len(graph.entities), "relations": len(graph.relations)}
    return render_page("graph.html", name=name, cards=cards_of(graph), **sizes)


def cards_of(graph: Graph) -> list[Card]:
    """The commonest causes first."""
    topology = Topology(graph.entities, graph.relations)
    into: dict[str, list[Relation]] = {}
    for relation in graph.relations:
        into.setdefault(relation.target, []).append(relation)
    cards: list[Card] = []
    for cause in sorted(topology.causes, key=lambda cause: (-len(cited_cases(cause)), cause.label)):
        facts = cause.label, cause.description or "", cited_cases(cause), is_pinned(cause)
        drawn = _pictured(cause, into.get(cause.id, []), topology) if len(cards) < _MOST_DRAWN else ()
        cards.append(Card(*facts, *drawn))
    return cards


def _pictured(
    cause: Entity, into: list[Relation], topology: Topology
) -> tuple[list[Drawing], list[Edge], list[str]]:
    """Its strongest signs above it, and below it the effects that most cases had."""
    words = {edge.key: edge_in_words(edge, topology) for edge in into if edge.type in (*_TOLD, "CONFIRMS")}
    told = [edge for edge in into if edge.type in _TOLD]
    told.sort(key=lambda edge: (words[edge.key].weight is not None, -(words[edge.key].weight or 0)))
    signs = [edge for edge in told if edge.type == "INDICATES"] + [e for e in into if e.type == "CONFIRMS"]
    signs = [edge for edge in signs if not topology.entities[edge.source].attributes.get("absent")]
    steps = sorted(topology.steps(cause.id), key=lambda edge: -len(cited_cases(edge)))
    effects = [edge for edge in steps if edge.source == cause.id][:_EFFECTS]
    while effects and len(effects) < _STEPS:
        onward = [edge for edge in steps if edge.source == effects[-1].target and edge not in effects]
        if not onward:
            break
        effects.append(onward[0])
    drawings = drawings_of(
        topology,
        [cause.id],
        drawable([*_distinct(signs, topology), *effects], 1 + _SIGNS + _STEPS),
        node_for,
        lambda _, edge: link_for(edge, topology, ""),
    )
    listed = [words[edge.key] for edge in told] + [edge_in_words(edge, topology) for edge in steps]
    return drawings, listed[:_MOST_EDGES], [words[edge.key].source for edge in signs[:_MOST_EDGES]]


def _distinct(signs: list[Relation], topology: Topology) -> list[Relation]:
    """The first few that share no word."""
    chosen: list[Relation] = []
    used: set[str] = set()
    for sign in signs:
        words = set(re.findall(r"[^\W\d]+", topology.entities[sign.source].label.lower()))
        if len(chosen) < _SIGNS and used.isdisjoint(words):
            chosen.append(sign)
            used |= words
    return chosen
