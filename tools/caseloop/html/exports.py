"""A graph in other tools' formats."""

import json
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from caseloop.formats.graph import CAUSAL_TYPES, Entity, Graph, Relation, to_json

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_NOT_PLAIN = re.compile(r"[^\w .,/+=?-]|_")  # Mermaid reads the rest as syntax, Markdown, HTML or maths
_NODE_KEYS = {"label": "string", "type": "string", "description": "string", "source_text": "string"}
_EDGE_KEYS = {"type": "string", "evidence": "string", "is_causal": "boolean", "weight": "double"}
_COMMON_KEYS = {"confidence": "double", "attributes": "string"}
_SHAPES = {"RootCause": ("[[", "]]"), "Symptom": ("([", "])"), "AnomalyPattern": ("{{", "}}")}


def to_graphml(graph: Graph) -> bytes:
    """`attributes` is JSON. The case bank is left out."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {"node": _NODE_KEYS | _COMMON_KEYS, "edge": _EDGE_KEYS | _COMMON_KEYS}
    for tag, own in keys.items():
        for name, kind in own.items():
            SubElement(root, "key", {"id": f"{tag}_{name}", "for": tag, "attr.name": name, "attr.type": kind})
    body = SubElement(root, "graph", edgedefault="directed")

    def add(tag: str, item: Entity | Relation, **ends: str) -> None:
        element = SubElement(body, tag, {name: _xml(value) for name, value in ends.items()})
        fields = to_json(item) | {"weight": item.attributes.get("weight")}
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


def to_mermaid(graph: Graph) -> bytes:
    names = {entity.id: f"n{number}" for number, entity in enumerate(graph.entities, 1)}
    lines = ["flowchart LR"]
    for entity in graph.entities:
        opening, closing = _SHAPES.get(entity.type, ("[", "]"))
        label = _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", " ".join(entity.label.split())) or " "
        lines.append(f'  {names[entity.id]}{opening}"{label}"{closing}')
    for relation in graph.relations:
        arrow = "-->" if relation.type in CAUSAL_TYPES else "-.->"
        lines.append(f"  {names[relation.source]} {arrow}|{relation.type}| {names[relation.target]}")
    return ("\n".join(lines) + "\n").encode()


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
