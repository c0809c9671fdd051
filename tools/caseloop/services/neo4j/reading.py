"""A stored graph as a document, with whatever has been edited in Cypher."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from caseloop.errors import InputError
from caseloop.formats.document import check_version, convert, parse_json
from caseloop.formats.graph import parse_graph
from caseloop.services.neo4j.connection import connect
from caseloop.services.neo4j.properties import CASE, ENTITY, RELATION, REST, Json, Shape, from_properties
from caseloop.services.neo4j.schema import ENTITY_TYPES, FORMAT_VERSION, RELATION_TYPES
from caseloop.text.messages import unknown_name

if TYPE_CHECKING:
    from neo4j import ManagedTransaction

# Neo4j's readers see a commit while it is being applied, unless they hold the lock that its writer takes.
LOCK = "SET g._lock = true REMOVE g._lock"

_ENTITIES = """
MATCH (n:CaseloopEntity {graph: $name})
RETURN labels(n), properties(n) ORDER BY n._position, n.id"""
_RELATIONS = """
MATCH (a:CaseloopEntity {graph: $name})-[r]->(b:CaseloopEntity) WHERE b.graph = a.graph
RETURN a.id, b.id, type(r), properties(r) ORDER BY r._position, a.id, b.id, type(r), elementId(r)"""
_CASES = "MATCH (n:CaseloopCase {graph: $name}) RETURN properties(n) ORDER BY n._position, n.id"
_STRAYS = f"""
CALL {{
  MATCH (n:{"|".join(ENTITY_TYPES)} {{graph: $name}}) WHERE NOT n:CaseloopEntity RETURN n
  UNION
  MATCH (:CaseloopEntity {{graph: $name}})-[:{"|".join(RELATION_TYPES)}]-(n) WHERE n.graph IS NULL RETURN n
}}
RETURN count(n)"""
_READ_ONLY = (".Forbidden", ".ForbiddenOnReadOnlyDatabase", ".WriteOnReadOnlyAccessDatabase")


class Pulled(msgspec.Struct, frozen=True):
    """A graph from Neo4j. `strays` counts nodes that seem meant for it, but lack its label or its name."""

    document: Json
    strays: int


def pull(name: str, folder: Path) -> Pulled:
    with connect(folder) as session:
        from neo4j.exceptions import Neo4jError

        try:
            return session.execute_write(_pull, name, LOCK)
        except Neo4jError as error:
            if not str(error.code).endswith(_READ_ONLY):
                raise
        return session.execute_read(_pull, name, "")


class Reader:
    """Reads all that it can. `problems` are the edits that a graph file cannot hold."""

    def __init__(self, name: str) -> None:
        self.source = f'Neo4j graph "{name}"'
        self.problems: list[str] = []
        self._name = name

    def read(self, tx: "ManagedTransaction", head: Mapping[str, Any]) -> Json:
        """Return the stored graph as a document. `head` has the properties of the graph's own node."""
        check_version(head.get("format_version"), FORMAT_VERSION, self.source)
        document = self._rest(head, "its CaseloopGraph node")
        document["entities"] = [self._entity(*row) for row in tx.run(_ENTITIES, name=self._name)]
        document["relations"] = [self._relation(*row) for row in tx.run(_RELATIONS, name=self._name)]
        if cases := [self._case(*row) for row in tx.run(_CASES, name=self._name)]:
            document["cases"] = cases
        return document

    def _entity(self, labels: list[str], properties: Json) -> Json:
        what = f'entity "{properties.get("id") or properties.get("label") or ""}"'
        types = [each for each in ENTITY_TYPES if each in labels]
        if len(types) != 1:
            self.problems.append(f"{what} needs exactly one of the labels {', '.join(types or ENTITY_TYPES)}")
        for key in ("id", "label"):
            if not isinstance(properties.get(key), str):
                self.problems.append(f'{what} needs text as its property "{key}"')
        return self._item(properties, {"type": ":".join(types)}, ENTITY, what)

    def _relation(self, source: object, target: object, kind: str, properties: Json) -> Json:
        what = f'the {kind} relation from "{source}" to "{target}"'
        if kind not in RELATION_TYPES:
            self.problems.append(f"{what} needs one of the types {', '.join(RELATION_TYPES)}")
        ends = {"source": self._value(source, what), "target": self._value(target, what)}
        return self._item(properties, ends | {"type": kind}, RELATION, what)

    def _case(self, properties: Json) -> Json:
        return self._item(properties, {}, CASE, f'case "{properties.get("id", "")}"')

    def _item(self, properties: Json, structure: Json, shape: Shape, what: str) -> Json:
        values = {k: self._value(v, f'"{k}" of {what}') for k, v in properties.items() if shape.place(k)}
        return from_properties(self._rest(properties, what), values, structure, shape)

    def _rest(self, properties: Mapping[str, Any], what: str) -> Json:
        source = f"{REST} of {what}"
        try:
            return convert(parse_json(str(properties.get(REST, "{}")), source), Json, source)
        except InputError as error:
            self.problems.append(str(error).rstrip("."))
            return {}

    def _value(self, value: object, what: str) -> object:
        if type(value) is list:
            return [self._value(each, what) for each in value]
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if iso_format := getattr(value, "iso_format", None):  # a date, a time or a duration
            return iso_format()
        self.problems.append(f"{what} is {value!r:.60}, which JSON cannot hold")
        return repr(value)


def _pull(tx: "ManagedTransaction", name: str, lock: str) -> Pulled:
    head = tx.run(f"MATCH (g:CaseloopGraph {{name: $name}}) {lock} RETURN properties(g)", name=name).value()
    if not head:
        names = tx.run("MATCH (g:CaseloopGraph) RETURN toStringOrNull(g.name) AS name ORDER BY name").value()
        if known := list(filter(None, names)):
            raise InputError(f"Neo4j: {unknown_name('graph', name, known)}")
        raise InputError(f'Neo4j has no graph "{name}", nor any other. Store one with: caseloop neo4j push')
    reader = Reader(name)
    document = reader.read(tx, head[0])
    if reader.problems:
        more = f" (and {len(reader.problems) - 1:,} more)" if reader.problems[1:] else ""
        raise InputError(f"{reader.source}: {reader.problems[0]}{more}. Mend it in Cypher, then pull again.")
    parse_graph(document, reader.source)
    return Pulled(document, tx.run(_STRAYS, name=name).value()[0])
