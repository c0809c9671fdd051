"""Replacing a named graph, in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from caseloop.build.receipts import digest
from caseloop.formats.document import dump_json
from caseloop.formats.graph import parse_graph
from caseloop.services.neo4j.connection import connect
from caseloop.services.neo4j.properties import CASE, ENTITY, RELATION, REST, Json, Shape, to_properties
from caseloop.services.neo4j.reading import LOCK, Reader
from caseloop.services.neo4j.schema import ENTITY_TYPES, FORMAT_VERSION, RELATION_TYPES, ensure_schema

if TYPE_CHECKING:
    from neo4j import ManagedTransaction

BATCH_ROWS = 2000

_CLEAR = (
    "MATCH (a:CaseloopEntity {graph: $name})-[r]->(b:CaseloopEntity) WHERE b.graph = a.graph DELETE r",
    "MATCH (n:CaseloopCase {graph: $name}) DETACH DELETE n",
)
_NODE = "MATCH (n) WHERE elementId(n) = row.node"


def push(document: Json, source: str, name: str, folder: Path, keep: Callable[[bytes], None]) -> None:
    """Replace the named graph. If it was edited since its last push, `keep` is given it first."""
    parse_graph(document, source)
    with connect(folder) as session:
        ensure_schema(session)
        session.execute_write(_replace, document, name, keep)


def _replace(tx: "ManagedTransaction", document: Json, name: str, keep: Callable[[bytes], None]) -> None:
    (head,) = tx.run(
        f"MERGE (g:CaseloopGraph {{name: $name}}) {LOCK} RETURN properties(g)", name=name
    ).value()
    reader, new = Reader(name), dump_json(document)
    stored = reader.read(tx, head)
    old = dump_json(stored)
    if old == new and not reader.problems and head.get("_digest") == digest(new):
        return
    if (REST in head or stored["entities"]) and old != new and digest(old) != head.get("_digest"):
        keep(old)
    for query in _CLEAR:
        tx.run(query, name=name).consume()
    nodes = _write_entities(tx, document["entities"], name)
    _write_relations(tx, document["relations"], nodes)
    cases = [_stored(case, CASE, i) | {"graph": name} for i, case in enumerate(document.get("cases") or ())]
    _each(tx, cases, "CREATE (n:CaseloopCase) SET n = row")
    rest: Json = document | {key: [] for key in ("entities", "relations", "cases") if document.get(key)}
    tx.run(
        "MATCH (g:CaseloopGraph {name: $name}) SET g += $head, g.pushed_at = datetime()",
        name=name,
        head={
            "format_version": FORMAT_VERSION,
            "_digest": digest(new),
            REST: msgspec.json.encode(rest).decode(),
        },
    ).consume()


def _write_entities(tx: "ManagedTransaction", entities: Sequence[Json], name: str) -> dict[str, str]:
    """Write the entities and return each id's node.

    One that stays keeps its node, and so its outside links.
    """
    found = tx.run("MATCH (n:CaseloopEntity {graph: $name}) RETURN n.id, elementId(n)", name=name).values()
    ids = {entity["id"] for entity in entities}
    nodes = {entity: node for entity, node in found if isinstance(entity, str) and entity in ids}
    staying = set(nodes.values())
    _each(tx, [{"node": node} for _, node in found if node not in staying], f"{_NODE} DETACH DELETE n")
    rows = defaultdict(list)
    for position, entity in enumerate(entities):
        node, properties = nodes.get(entity["id"]), _stored(entity, ENTITY, position) | {"graph": name}
        rows[entity["type"], node is None].append({"node": node, "properties": properties})
    for kind in ENTITY_TYPES:
        others = ":".join(each for each in ENTITY_TYPES if each != kind)
        _each(tx, rows[kind, False], f"{_NODE} REMOVE n:{others} SET n:{kind}, n = row.properties")
        create = f"CREATE (n:CaseloopEntity:{kind}) SET n = row.properties RETURN n.id, elementId(n)"
        nodes.update(_each(tx, rows[kind, True], create))
    return nodes


def _write_relations(tx: "ManagedTransaction", relations: Sequence[Json], nodes: dict[str, str]) -> None:
    rows = defaultdict(list)
    for position, relation in enumerate(relations):
        ends = {end: nodes[relation[end]] for end in ("source", "target")}
        rows[relation["type"]].append(ends | {"properties": _stored(relation, RELATION, position)})
    match = "MATCH (a) WHERE elementId(a) = row.source MATCH (b) WHERE elementId(b) = row.target"
    for kind in RELATION_TYPES:
        _each(tx, rows[kind], f"{match} CREATE (a)-[r:{kind}]->(b) SET r = row.properties")


def _stored(item: Json, shape: Shape, position: int) -> Json:
    return to_properties(item, shape) | {"_position": position}


def _each(tx: "ManagedTransaction", rows: Sequence[Json], clause: str) -> list[Any]:
    """Run a Cypher clause for each `row`, and return its results."""
    return [each for batch in _batches(rows) for each in tx.run(f"UNWIND $rows AS row {clause}", rows=batch)]


def _batches(rows: Sequence[Json]) -> Iterator[Sequence[Json]]:
    return (rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))
