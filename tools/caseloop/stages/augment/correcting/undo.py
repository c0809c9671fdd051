"""What a change did to a graph, kept so that it can be taken back without the write-ups.

Only the fields that changed are kept, so an edit that a person makes to the others survives.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from caseloop.formats.document import as_stored, convert
from caseloop.formats.graph import BankedCase, Entity, Graph, Relation, is_pinned

_Item = TypeVar("_Item", Entity, Relation, BankedCase)
_Fields = dict[str, Any]

SOURCE = 'the graph\'s "metadata.corrections"'


class ListChange(msgspec.Struct, frozen=True, omit_defaults=True):
    """To one of a graph's lists. `removed` items have their places, and `altered` ones a JSON merge patch."""

    added: tuple[str, ...] = ()
    removed: tuple[tuple[int, _Fields], ...] = ()
    altered: dict[str, _Fields] = {}


class Undo(msgspec.Struct, frozen=True, omit_defaults=True):
    entities: ListChange = ListChange()
    relations: ListChange = ListChange()
    cases: ListChange = ListChange()


def undo_of(old: Graph, new: Graph) -> Undo:
    return Undo(
        _change(old.entities, new.entities),
        _change(old.relations, new.relations),
        _change(old.cases or (), new.cases or ()),
    )


def undone(graph: Graph, undo: Undo) -> Graph:
    """Return the graph with the change taken back. What a person has pinned since stays, with its nodes."""
    pinned = [edge for edge in graph.relations if is_pinned(edge)]
    needed = {end for edge in pinned for end in edge.key[:2]}
    unneeded = tuple(name for name in undo.entities.added if name not in needed)
    entities = _restored(graph.entities, replace(undo.entities, added=unneeded), Entity)
    names = {entity.id for entity in entities}
    relations = _restored(graph.relations, undo.relations, Relation)
    return replace(
        graph,
        entities=entities,
        relations=tuple(edge for edge in relations if edge.source in names and edge.target in names),
        cases=_restored(graph.cases or (), undo.cases, BankedCase) or graph.cases,
    )


def _named(items: Sequence[_Item]) -> dict[str, _Item]:
    """Return the items by name. A second edge of one type between the same two nodes gets a mark."""
    named, seen = {}, Counter[str]()
    for item in items:
        name = _name(item)
        named[name + "'" * seen[name]] = item
        seen[name] += 1
    return named


def _name(item: Entity | Relation | BankedCase) -> str:
    return f"{item.source} {item.type} {item.target}" if isinstance(item, Relation) else item.id


def _change(old: Sequence[_Item], new: Sequence[_Item]) -> ListChange:
    before, after = _named(old), _named(new)
    return ListChange(
        tuple(name for name in after if name not in before),
        tuple((n, _fields(item)) for n, (name, item) in enumerate(before.items()) if name not in after),
        {
            name: _patch(_fields(after[name]), _fields(item))
            for name, item in before.items()
            if after.get(name, item) != item
        },
    )


def _restored(items: Sequence[_Item], change: ListChange, kind: type[_Item]) -> tuple[_Item, ...]:
    kept, added = [], set(change.added)
    for name, item in _named(items).items():
        if not isinstance(item, BankedCase) and is_pinned(item):
            kept.append(item)
        elif name in change.altered:
            kept.append(convert(_patched(_fields(item), change.altered[name]), kind, SOURCE))
        elif name not in added:
            kept.append(item)
    present = set(map(_name, kept))
    for place, fields in change.removed:
        if _name(item := convert(fields, kind, SOURCE)) not in present:
            kept.insert(place, item)
    return tuple(kept)


def _fields(item: Entity | Relation | BankedCase) -> _Fields:
    return dict(as_stored(item))


def _patch(have: _Fields, want: _Fields) -> _Fields:
    patch: _Fields = {key: None for key in have if key not in want}
    for key, value in want.items():
        if key not in have or have[key] != value:
            is_nested = isinstance(value, dict) and isinstance(have.get(key), dict)
            patch[key] = _patch(have[key], value) if is_nested else value
    return patch


def _patched(fields: _Fields, patch: _Fields) -> _Fields:
    patched = dict(fields)
    for key, value in patch.items():
        if value is None:
            patched.pop(key, None)
        elif isinstance(value, dict) and isinstance(fields.get(key), dict):
            patched[key] = _patched(fields[key], value)
        else:
            patched[key] = value
    return patched
