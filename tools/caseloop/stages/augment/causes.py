"""Finding the RootCause that a write-up means, so that one cause stays one node."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

from msgspec.structs import replace

from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, is_pinned
from caseloop.stages.augment.draft import Citation, Draft, node_id, with_attributes
from caseloop.text.names import Key, refines, spellings
from caseloop.text.terms import Vocabulary
from caseloop.text.wordings import Wording, adds_detail, read_wording, turns_round

_MOST_ALIASES = 12


class Causes:
    """A user's label means exactly itself. A cause in a writer's words also matches by its terms."""

    def __init__(self, draft: Draft, vocabulary: Vocabulary, glossary: Glossary) -> None:
        self._draft, self._glossary = draft, glossary
        self._wording = cache(partial(read_wording, vocabulary=vocabulary))
        self._by_label: dict[str, str] = {}
        self._by_key: dict[Key, dict[str, Wording]] = {}
        self._by_term: dict[str, dict[Key, None]] = {}
        self._effects: dict[str, Key] = {}
        topology = draft.topology()
        for cause in topology.causes:
            self._index(
                cause.id,
                [cause.label, *aliases_of(cause)],
                (e.label for e in topology.targets(cause.id, "CAUSES")),
            )
            self._by_label.setdefault(cause.label.casefold(), cause.id)

    def labelled(self, label: str, wording: str, citation: Citation) -> str:
        """`wording` is how the report puts the same cause, if it does."""
        label = self._glossary.preferred(label)
        name = self._by_label.get(label.casefold())
        if not name:
            unclaimed = [
                each for each in self._by_key.get(self._key(label), ()) if not self._is_labelled(each)
            ]
            name = unclaimed[0] if unclaimed else self._add(label, label.casefold(), citation)
            self._by_label[label.casefold()] = name
        entity = with_attributes(self._draft.entities[name], labelled=True)
        if wording and not entity.description and wording != entity.label and not is_pinned(entity):
            entity = replace(entity, description=wording)
        self._draft.entities[name] = entity
        return self._met(name, wording, (), citation)

    def worded(self, wording: str, effects: Sequence[str], citation: Citation, *, exact: bool = False) -> str:
        """`effects` are what the writer says that it causes directly."""
        label = self._glossary.preferred(wording)
        name = self._by_label.get(label.casefold()) or ("" if exact else self._find(label, effects))
        if not name:
            name = self._by_label[label.casefold()] = self._add(label, label.casefold(), citation)
        return self._met(name, label, effects, citation)

    def _find(self, label: str, effects: Sequence[str]) -> str:
        wordings = [self._wording(self._glossary.preferred(spelling)) for spelling in spellings(label)]
        for wording in wordings:
            owners = self._by_key.get(wording.key, {})
            if len(alike := [name for name in owners if not turns_round(wording, owners[name])]) == 1:
                return alike[0]
        wording, key, own = wordings[0], wordings[0].key, self._terms(effects)
        known_terms = sorted(key & self._by_term.keys())
        rare = sorted(known_terms, key=lambda term: len(self._by_term[term]))[: len(key) // 2 + 1]
        near = {
            name
            for other in {other for term in rare for other in self._by_term[term]}
            for name, known in self._by_key[other].items()
            if not turns_round(wording, known)
            and (
                adds_detail(wording, known)
                # "X" and "X stalls" are one cause if X is known to cause stalls.
                or (refines(key, other) and key - other <= self._effects[name])
                or (refines(other, key) and other - key <= own)
            )
        }
        # A vague name must not join two that differ: "valve fault" fits "inlet…" and "outlet…" alike.
        fitting = [name for name in near if not self._differs(key, name)]
        return fitting[0] if len(near) == len(fitting) == 1 else ""

    def _differs(self, key: Key, name: str) -> bool:
        entity = self._draft.entities[name]
        others = (self._key(spellings(each)[0]) for each in (entity.label, *aliases_of(entity)))
        return any(key & other and not key <= other and not other <= key for other in others)

    def _add(self, label: str, identity: str, citation: Citation) -> str:
        name = node_id("rc", label, identity)
        self._draft.node(name, "RootCause", label, citation)
        self._index(name, [label], ())
        return name

    def _met(self, name: str, wording: str, effects: Sequence[str], citation: Citation) -> str:
        self._draft.cite(name, citation)
        entity = self._draft.entities[name]
        known = [entity.label, *aliases_of(entity)]
        is_new = wording and all(self._key(wording) != self._key(each) for each in known)
        if is_new and len(known) <= _MOST_ALIASES:
            self._draft.entities[name] = with_attributes(entity, aliases=[*known[1:], wording])
        self._index(name, [wording] if is_new else [], effects)
        return name

    def _index(self, name: str, wordings: Iterable[str], effects: Iterable[str]) -> None:
        for wording in (self._wording(spelling) for each in wordings for spelling in spellings(each)):
            self._by_key.setdefault(wording.key, {}).setdefault(name, wording)
            for term in wording.key:
                self._by_term.setdefault(term, {})[wording.key] = None
        self._effects[name] = self._effects.get(name, frozenset()) | self._terms(effects)

    def _key(self, name: str) -> Key:
        return self._wording(name).key

    def _terms(self, labels: Iterable[str]) -> Key:
        return frozenset().union(*map(self._key, labels))

    def _is_labelled(self, name: str) -> bool:
        return bool(self._draft.entities[name].attributes.get("labelled"))


def apply_glossary(draft: Draft, glossary: Glossary) -> None:
    """Rename each cause to its preferred term, and merge those that then share a name."""
    preferred = {group[0] for group in glossary.groups}
    causes = [entity for entity in draft.entities.values() if entity.type == "RootCause"] if preferred else []
    owners: dict[str, str] = {}
    for cause in sorted(causes, key=lambda cause: not is_pinned(cause)):
        names = (glossary.preferred(spelling) for spelling in (cause.label, *spellings(cause.label)[:1]))
        label = next((name for name in names if name in preferred), "")
        if not label:
            continue
        owner = owners.setdefault(label, cause.id)
        if is_pinned(cause):
            continue
        if owner != cause.id:
            draft.merge(cause.id, owner)
        entity = draft.entities[owner]
        aliases = dict.fromkeys([*aliases_of(entity), cause.label, *aliases_of(cause)])
        if not is_pinned(entity) and (cause.label != label or owner != cause.id):
            renamed = replace(entity, label=label)
            draft.entities[owner] = with_attributes(
                renamed, aliases=[each for each in aliases if each != label]
            )


def aliases_of(entity: Entity) -> list[str]:
    aliases = entity.attributes.get("aliases")
    return [str(alias) for alias in aliases] if isinstance(aliases, list) else []
