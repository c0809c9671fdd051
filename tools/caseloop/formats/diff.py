"""What one augment changed in a graph."""

from pathlib import Path

import msgspec

from caseloop.formats.document import convert, read_json
from caseloop.formats.graph import Graph, RelationKey


class Edge(msgspec.Struct, frozen=True):
    source: str
    target: str
    type: str


class Diff(msgspec.Struct, frozen=True):
    added_entities: tuple[str, ...] = ()
    updated_entities: tuple[str, ...] = ()
    removed_entities: tuple[str, ...] = ()
    added_relations: tuple[Edge, ...] = ()
    updated_relations: tuple[Edge, ...] = ()
    removed_relations: tuple[Edge, ...] = ()
    conflicts: tuple[str, ...] = ()


def diff_graphs(before: Graph, after: Graph, conflicts: tuple[str, ...] = ()) -> Diff:
    old, new = ({entity.id: entity for entity in graph.entities} for graph in (before, after))
    old_edges, new_edges = ({edge.key: edge for edge in graph.relations} for graph in (before, after))

    def edges(keys: list[RelationKey]) -> tuple[Edge, ...]:
        return tuple(Edge(*key) for key in keys)

    return Diff(
        tuple(name for name in new if name not in old),
        tuple(name for name in new if name in old and old[name] != new[name]),
        tuple(name for name in old if name not in new),
        edges([key for key in new_edges if key not in old_edges]),
        edges([key for key in new_edges if key in old_edges and old_edges[key] != new_edges[key]]),
        edges([key for key in old_edges if key not in new_edges]),
        conflicts,
    )


def read_diff(path: Path) -> Diff:
    return convert(read_json(path), Diff, str(path))
