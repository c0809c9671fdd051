"""A graph being edited. It keeps what it was given, and never changes what a person pinned."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from caseloop.formats.graph import (
    CAUSAL_TYPES,
    FORMAT_VERSION,
    BankedCase,
    Entity,
    EntityType,
    Graph,
    Relation,
    RelationKey,
    RelationType,
    causal_first,
    is_pinned,
)
from caseloop.matching.topology import Topology

Item = TypeVar("Item", Entity, Relation)

_COUNTS = {"num_entities": 0, "entity_count": 0, "num_relations": 1, "relation_count": 1}


class Citation(NamedTuple):
    report_id: str
    source_text: str


class Draft:
    """A graph that is being edited, with its nodes, edges and case bank in dictionaries."""

    def __init__(self, base: Graph) -> None:
        self._base = base
        self.entities = {entity.id: entity for entity in base.entities}
        self.relations: dict[RelationKey, Relation] = {}
        self._repeats: list[Relation] = []  # a second edge of one type between the same two nodes
        for relation in base.relations:
            if self.relations.setdefault(relation.key, relation) is not relation:
                self._repeats.append(relation)
        self.bank = {case.id: case for case in base.cases or ()}
        self.metadata = dict(base.metadata)
        self._cited: dict[str | RelationKey, dict[Citation, None]] = {}

    def node(self, name: str, kind: EntityType, label: str, citation: Citation, **attributes: object) -> str:
        """Add the node unless it is there, and cite the sentence on it."""
        if name not in self.entities:
            self.entities[name] = Entity(
                name, kind, label, attributes=attributes, source_text=citation.source_text
            )
        self.cite(name, citation)
        return name

    def edge(
        self, source: str, target: str, kind: RelationType, citation: Citation, **attributes: object
    ) -> None:
        key = (source, target, kind)
        if source != target:
            if key not in self.relations:
                self.relations[key] = Relation(
                    *key, is_causal=kind in CAUSAL_TYPES, evidence=citation.source_text, attributes=attributes
                )
            self.cite(key, citation)

    def cite(self, item: str | RelationKey, citation: Citation) -> None:
        self._cited.setdefault(item, {})[citation] = None

    def settle(self) -> None:
        """Write the new citations into their items. Doing so one at a time would take quadratic time."""
        for key, citations in self._cited.items():
            entries = [citation._asdict() for citation in citations]
            if isinstance(key, str):
                self.entities[key] = _also_citing(self.entities[key], entries)
            else:
                self.relations[key] = _also_citing(self.relations[key], entries)
        self._cited = {}

    def retract(self, cases: Container[str]) -> None:
        """Take back all that these cases taught, and nothing that another case or a person also gave."""
        self.settle()
        self.bank = {name: case for name, case in self.bank.items() if name not in cases}
        self.relations = {key: new for key, old in self.relations.items() if (new := _uncited(old, cases))}
        entities = {name: _uncited(entity, cases) for name, entity in self.entities.items()}
        self.entities = {
            name: entities[name] or with_attributes(old, provenance=[]) for name, old in self.entities.items()
        }
        self.remove(lambda item: isinstance(item, Entity) and entities[item.id] is None)

    def remove(self, unwanted: Callable[[Entity | Relation], bool]) -> None:
        """Remove the unwanted items that are not pinned. A node stays while a kept, stated edge needs it."""
        self.settle()
        kept = [edge for edge in self.relations.values() if is_pinned(edge) or not unwanted(edge)]
        needed = {end for edge in kept + self._repeats if not is_derived(edge) for end in edge.key[:2]}
        self.entities = {
            name: entity
            for name, entity in self.entities.items()
            if name in needed or is_pinned(entity) or not unwanted(entity)
        }
        self.relations = {e.key: e for e in kept if e.source in self.entities and e.target in self.entities}

    def merge(self, name: str, into: str) -> None:
        """Fold one node into another, with its edges, citations and banked cases."""
        self.settle()
        self.entities[into] = _also_citing(self.entities[into], provenance(self.entities.pop(name)))

        def moved(edge: Relation) -> Relation:
            source, target = (into if end == name else end for end in edge.key[:2])
            return replace(edge, source=source, target=target) if name in edge.key[:2] else edge

        edges, self.relations = (
            sorted(map(moved, self.relations.values()), key=lambda e: (not is_pinned(e), is_derived(e))),
            {},
        )
        for edge in (edge for edge in edges if not edge.source == edge.target == into):
            first = self.relations.get(edge.key)
            self.relations[edge.key] = _also_citing(first, provenance(edge)) if first else edge
        self._repeats = list(map(moved, self._repeats))
        for case in self.bank.values():
            causes, rivals = (
                tuple(dict.fromkeys(into if each == name else each for each in ids))
                for ids in (case.causes, case.rivals)
            )
            self.bank[case.id] = replace(
                case, causes=causes, rivals=tuple(r for r in rivals if r not in causes)
            )

    def learnt_cases(self) -> list[BankedCase]:
        """Return the banked cases whose causes are all in the graph, by id."""
        cases = (self.bank[name] for name in sorted(self.bank))
        return [case for case in cases if case.causes and all(c in self.entities for c in case.causes)]

    def topology(self) -> Topology:
        self.settle()
        return Topology(list(self.entities.values()), [*self.relations.values(), *self._repeats])

    def graph(self) -> Graph:
        self.settle()
        parts = tuple(self.entities.values()), causal_first((*self.relations.values(), *self._repeats))
        counts = {key: len(parts[index]) for key, index in _COUNTS.items() if key in self.metadata}
        metadata = self.metadata | counts | {"format_version": FORMAT_VERSION}
        return Graph(*parts, metadata, tuple(self.bank.values()), extra=self._base.extra)


def node_id(prefix: str, label: str, identity: str) -> str:
    """Return an id that a person can recognise, and that the same thing gets in any graph."""
    slug = "_".join(re.findall("[a-z0-9]+", label.lower()))[:24].strip("_")
    return "_".join(filter(None, (prefix, slug, hashlib.sha256(identity.encode()).hexdigest()[:10])))


def is_derived(item: Entity | Relation) -> bool:
    """Return whether learning works it out afresh from the case bank each time."""
    return bool(item.attributes.get("learnt")) and not is_pinned(item)


def with_attributes(item: Item, **attributes: object) -> Item:
    return item if is_pinned(item) else replace(item, attributes=item.attributes | attributes)


def without_attributes(item: Item, *keys: str) -> Item:
    """Return the item without these attributes. One that is pinned, or has none of them, is the same item."""
    if is_pinned(item) or item.attributes.keys().isdisjoint(keys):
        return item
    return replace(item, attributes={key: each for key, each in item.attributes.items() if key not in keys})


def label_key(label: str) -> str:
    """Return a key that is equal for two labels that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFC", label).casefold()


def citations(item: Entity | Relation) -> list[Citation]:
    """Return the report and the sentence of each well-formed entry in the item's provenance."""
    entries = (each for each in provenance(item) if isinstance(each, dict))
    return [Citation(str(each.get("report_id")), str(each.get("source_text") or "")) for each in entries]


def provenance(item: Entity | Relation) -> list[Any]:
    entries = item.attributes.get("provenance")
    return entries if isinstance(entries, list) else [] if entries is None else [entries]


def _also_citing(item: Item, entries: list[Any]) -> Item:
    known = provenance(item)
    held = set(map(_citation, known))
    fresh = [entry for entry in entries if _citation(entry) not in held]
    if not fresh:
        return item
    # An item that came with no citation at all is a person's, and outlives any retraction.
    by_hand = not known and _citation(fresh[0])[1] != (
        item.source_text if isinstance(item, Entity) else item.evidence
    )
    return with_attributes(item, provenance=known + fresh, **({"curated": True} if by_hand else {}))


def _citation(entry: object) -> tuple[str, str]:
    fields = entry if isinstance(entry, Mapping) else {"source_text": entry}
    return str(fields.get("report_id")), str(fields.get("source_text"))


def _uncited(item: Item, cases: Container[str]) -> Item | None:
    """Return the item without these cases' citations, or None if nothing else vouches for it."""
    entries = provenance(item)
    left = [entry for entry in entries if _citation(entry)[0] not in cases]
    if len(left) == len(entries) or is_pinned(item):
        return item
    item = with_attributes(item, provenance=left)
    if item.attributes.get("curated"):
        return item
    if not left:
        return None
    if isinstance(item, Entity):
        item = _unworded(item, entries, left)
    quote = _citation(left[0])[1]
    return replace(item, source_text=quote) if isinstance(item, Entity) else replace(item, evidence=quote)


def _unworded(entity: Entity, before: list[Any], left: list[Any]) -> Entity:
    """Return the entity without the aliases and description that came from sentences it no longer cites."""
    said, still_said = ("\n".join(_citation(e)[1] for e in entries).casefold() for entries in (before, left))

    def is_lost(wording: object) -> bool:
        return (text := str(wording).casefold()) in said and text not in still_said

    attributes = dict(entity.attributes)
    if isinstance(aliases := attributes.get("aliases"), list) and any(map(is_lost, aliases)):
        attributes["aliases"] = [alias for alias in aliases if not is_lost(alias)]
    description = None if entity.description and is_lost(entity.description) else entity.description
    return replace(entity, attributes=attributes, description=description)
