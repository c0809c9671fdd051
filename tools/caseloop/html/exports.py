"""A graph in other tools' formats."""

import json
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from caseloop.formats.graph import CAUSAL_TYPES, Entity, Graph, Relation, cited_cases, is_doubtful, to_json
from caseloop.formats.record import is_record
from caseloop.html.wording import named
from caseloop.matching.topology import Topology

# Its viewers refuse more than these.
MERMAID_EDGES, MERMAID_CHARACTERS = 500, 50_000

_NOT_XML = re.compile("[^\t\n\r\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# Mermaid reads these as syntax, Markdown, HTML or maths, and "direction LR" as an order wherever it stands.
_NOT_PLAIN = re.compile(r"[^\w .,/+=?-]|_|(?<=direction) ", re.IGNORECASE)
_CUT = "  %% The graph is larger than Mermaid draws, so the rest is left out."
_NODE_KEYS = {"label": "string", "type": "string", "description": "string", "source_text": "string"}
_FLAGS = {"doubtful": is_doubtful, "record": is_record}
_EDGE_KEYS = {
    "type": "string",
    "evidence": "string",
    "quote": "string",
    "is_causal": "boolean",
    "weight": "double",
}
_COMMON_KEYS = {"confidence": "double", "attributes": "string"}
_SHAPES = {"RootCause": ("[[", "]]"), "Symptom": ("([", "])"), "AnomalyPattern": ("{{", "}}")}


def to_graphml(graph: Graph) -> bytes:
    """Return the graph as GraphML, with `attributes` as JSON and without the case bank."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {
        "node": _NODE_KEYS | dict.fromkeys(_FLAGS, "boolean") | _COMMON_KEYS,
        "edge": _EDGE_KEYS | _COMMON_KEYS,
    }
    for tag, own in keys.items():
        for name, kind in own.items():
            SubElement(root, "key", {"id": f"{tag}_{name}", "for": tag, "attr.name": name, "attr.type": kind})
    body = SubElement(root, "graph", edgedefault="directed")

    def add(tag: str, item: Entity | Relation, **ends: str) -> None:
        element = SubElement(body, tag, {name: _xml(value) for name, value in ends.items()})
        fields = to_json(item) | {name: item.attributes.get(name) for name in ("weight", "quote")}
        if isinstance(item, Entity):
            fields |= {name: holds(item) or None for name, holds in _FLAGS.items()}
        for name, kind in keys[tag].items():
            value = fields.get(name)
            if value not in (None, {}) and (kind != "double" or type(value) in (int, float)):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                SubElement(element, "data", key=f"{tag}_{name}").text = _xml(text)

    for entity in graph.entities:
        add("node", entity, id=entity.id)
    for relation in graph.relations:
        add("edge", relation, source=relation.source, target=relation.target)
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def to_mermaid(graph: Graph) -> tuple[bytes, bool]:
    """Return the flowchart, and whether it is whole.

    One that is too large keeps the commonest causes' chains.
    """
    entities = [entity for entity in graph.entities if not is_record(entity)]
    names = {entity.id: f"n{number}" for number, entity in enumerate(entities, 1)}
    relations = [edge for edge in graph.relations if edge.source in names and edge.target in names]
    nodes = {entity.id: _mermaid_node(names[entity.id], entity) for entity in entities}

    def arrow(edge: Relation) -> str:
        line = "-->" if edge.type in CAUSAL_TYPES else "-.->"
        return f"  {names[edge.source]} {line}|{edge.type}| {names[edge.target]}"

    topology = Topology(entities, relations)
    causes = sorted(topology.causes, key=lambda cause: -len(cited_cases(cause)))
    wanted = [*(step for cause in causes for step in topology.steps(cause.id)), *relations]
    kept: set[str] = set()
    room = MERMAID_CHARACTERS - 2 * len(_CUT)

    def keep(*lines: str) -> bool:
        nonlocal room
        size = sum(len(line.encode("utf-16-le")) // 2 + 1 for line in set(lines) - kept)
        if fits := size <= room:
            kept.update(lines)
            room -= size
        return fits

    arrows: set[str] = set()
    for edge in wanted:
        if len(arrows) < MERMAID_EDGES and keep(nodes[edge.source], nodes[edge.target], arrow(edge)):
            arrows.add(arrow(edge))
    has_all_edges = arrows.issuperset(map(arrow, relations))
    for entity in entities if has_all_edges else causes:
        keep(nodes[entity.id])
    is_whole = has_all_edges and kept.issuperset(nodes.values())
    lines = [line for line in dict.fromkeys([*nodes.values(), *map(arrow, relations)]) if line in kept]
    return "\n".join(["flowchart LR", *lines, *[_CUT] * (not is_whole), ""]).encode(), is_whole


def _mermaid_node(name: str, entity: Entity) -> str:
    opening, closing = _SHAPES.get(entity.type, ("[", "]"))
    label = _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", " ".join(named(entity).split())) or " "
    return f'  {name}{opening}"{label}"{closing}'


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
