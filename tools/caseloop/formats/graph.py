"""The causal knowledge graph (CKG). Keys that caseloop does not know survive a rewrite."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from caseloop.errors import InputError
from caseloop.formats.document import check_version, convert, dump_json, read_json

FORMAT_VERSION = 1
CAUSAL_TYPES = frozenset({"CAUSES", "PREVENTS", "ENABLES"})

EntityType = Literal[
    "Symptom", "Component", "Metric", "Hypothesis", "RootCause", "Action", "Observation", "Conclusion",
    "AnomalyPattern",
]  # fmt: skip
RelationType = Literal[
    "CAUSES", "PREVENTS", "ENABLES", "INDICATES", "CONFIRMS", "RULES_OUT", "LEADS_TO", "DEPENDS_ON",
    "CORRELATES_WITH", "ASSOCIATED_WITH",
]  # fmt: skip
RelationKey = tuple[str, str, str]
_EXTRA = "<unknown keys>"
_BLANK: tuple[object, ...] = (None, {}, [])
_Name = Annotated[str, msgspec.Meta(min_length=1)]


class _Open(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A struct whose `extra` keeps what its fields would lose: unknown keys, nulls and empty containers."""

    extra: dict[str, Any] = msgspec.field(default_factory=dict, name=_EXTRA)


class Entity(_Open, frozen=True):
    """A node of the graph."""

    id: _Name
    type: EntityType
    label: str
    description: str | None = None
    attributes: dict[str, Any] = {}
    confidence: int | float | None = None
    source_text: str | None = None


class Relation(_Open, frozen=True):
    """An edge of the graph."""

    source: _Name
    target: _Name
    type: RelationType
    is_causal: bool | None = None
    confidence: int | float | None = None
    evidence: str | None = None
    attributes: dict[str, Any] = {}
    causal_effect: dict[str, Any] | None = None

    @property
    def key(self) -> RelationKey:
        return self.source, self.target, self.type


class BankedCase(_Open, frozen=True):
    """A learnt case. `causes` are entity ids; each of `corrections` is a wrong diagnosis that it got.

    A query that is `withheld` has tested the graph and not taught it. An `unrelated` one never will.
    `held_out` is how the case fared against the graph without it, and `taken_for` the cause that it then got.
    """

    id: _Name
    query: str = ""
    causes: tuple[str, ...] = ()
    digest: str = ""
    corrections: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    withheld: bool = False
    unrelated: bool = False
    held_out: Literal["untested", "right", "wrong"] = "untested"
    taken_for: str = ""

    @property
    def is_taught(self) -> bool:
        return bool(self.query) and not self.withheld


class Graph(_Open, frozen=True):
    """A causal knowledge graph. `cases` is its case bank, or None if it has none."""

    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    metadata: dict[str, Any] = {}
    cases: tuple[BankedCase, ...] | None = None


_O = TypeVar("_O", bound=_Open)


def is_pinned(item: Entity | Relation) -> bool:
    return bool(item.attributes.get("pinned"))


def is_doubtful(cause: Entity) -> bool:
    return bool(cause.attributes.get("doubtful"))


def cited_cases(item: Entity | Relation) -> list[str]:
    """Return the ids of the reports in the item's provenance."""
    provenance = item.attributes.get("provenance")
    entries = provenance if isinstance(provenance, list) else []
    ids = (entry.get("report_id") for entry in entries if isinstance(entry, dict))
    return list(dict.fromkeys(name for name in ids if isinstance(name, str)))


def with_metadata(graph: Graph, key: str, value: object) -> Graph:
    """Return the graph with this key last in its metadata, or without the key if the value is empty."""
    metadata = {name: each for name, each in graph.metadata.items() if name != key}
    return msgspec.structs.replace(graph, metadata=metadata | ({key: value} if value else {}))


def causal_first(relations: Iterable[Relation]) -> tuple[Relation, ...]:
    """Return the order that `ckg_augment` needs to load a graph. Relations of one type keep their order."""
    return tuple(sorted(relations, key=lambda relation: relation.type not in CAUSAL_TYPES))


def read_graph(path: Path) -> Graph:
    return parse_graph(read_json(path), str(path))


def parse_graph(raw: object, source: str) -> Graph:
    if not isinstance(raw, dict) or not all(isinstance(raw.get(k), list) for k in ("entities", "relations")):
        raise InputError(
            f'{source}: not a graph. A graph is an object with lists "entities" and "relations".'
        )
    metadata = convert(raw.get("metadata") or {}, dict[str, Any], f"{source}: metadata")
    check_version(metadata.get("format_version"), FORMAT_VERSION, source)
    graph = Graph(
        _parse_all(raw["entities"], Entity, f"{source}: entities"),
        _parse_all(raw["relations"], Relation, f"{source}: relations"),
        metadata,
        None if raw.get("cases") is None else _parse_all(raw["cases"], BankedCase, f"{source}: cases"),
        extra={key: value for key, value in raw.items() if key not in Graph.__struct_encode_fields__},
    )
    _check_references(graph, source)
    return graph


def graph_to_json(graph: Graph) -> dict[str, Any]:
    document = {
        "entities": [to_json(entity) for entity in graph.entities],
        "relations": [to_json(relation) for relation in graph.relations],
        "metadata": graph.metadata,
    }
    if graph.cases is not None:
        document["cases"] = [to_json(case) for case in graph.cases]
    return document | graph.extra


def dump_graph(graph: Graph) -> bytes:
    return dump_graph_json(graph_to_json(graph))


def dump_graph_json(document: dict[str, Any]) -> bytes:
    """Return JSON with a line for each entity, relation and case, so that a diff shows each whole."""
    members = []
    for key, value in document.items():
        if key in ("entities", "relations", "cases") and value:
            text = b"[\n    " + b",\n    ".join(map(msgspec.json.encode, value)) + b"\n  ]"
        else:
            text = dump_json(value).rstrip().replace(b"\n", b"\n  ")
        members.append(b"  " + msgspec.json.encode(key) + b": " + text)
    return b"{\n" + b",\n".join(members) + b"\n}\n"


def to_json(item: Entity | Relation | BankedCase) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(item)
    for key, value in fields.pop(_EXTRA, {}).items():
        fields.setdefault(key, value)
    return fields


def _parse_all(raw: object, kind: type[_O], source: str) -> tuple[_O, ...]:
    known = frozenset(kind.__struct_encode_fields__) - {_EXTRA}
    required = {field.name for field in msgspec.structs.fields(kind) if field.required}
    items = []
    for index, fields in enumerate(convert(raw, list[dict[str, Any]], source)):
        extra = {k: v for k, v in fields.items() if k not in known or (k not in required and v in _BLANK)}
        if extra:
            fields = {k: v for k, v in fields.items() if k not in extra} | {_EXTRA: extra}
        try:
            items.append(msgspec.convert(fields, kind))
        except msgspec.ValidationError as error:
            raise InputError(f"{source}[{index}]: {error}.{_type_hint(kind, error)}") from None
    return tuple(items)


def _type_hint(kind: type, error: Exception) -> str:
    from typing import get_args

    if "$.type" not in str(error):
        return ""
    return f" The types are {', '.join(get_args(EntityType if kind is Entity else RelationType))}."


def _check_references(graph: Graph, source: str) -> None:
    ids: set[str] = set()
    for entity in graph.entities:
        if entity.id in ids:
            raise InputError(f'{source}: two entities have the id "{entity.id}". Give each its own.')
        ids.add(entity.id)
    for index, relation in enumerate(graph.relations):
        for end in (relation.source, relation.target):
            if end not in ids:
                raise InputError(
                    f'{source}: relations[{index}] is dangling: no entity has the id "{end}". '
                    "Add the entity or remove the relation."
                )


def reach(start: str, edges: Iterable[tuple[str, str]]) -> list[str]:
    """Return what follows from `start` along edges from cause to effect, nearest first."""
    effects: dict[str, list[str]] = {}
    for cause, effect in edges:
        effects.setdefault(cause, []).append(effect)
    found, seen = [start], {start}
    for name in found:
        fresh = [effect for effect in dict.fromkeys(effects.get(name, ())) if effect not in seen]
        found += fresh
        seen.update(fresh)
    return found[1:]
