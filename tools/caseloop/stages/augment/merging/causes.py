"""Finding the RootCause that a write-up means, so that one cause stays one node."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, partial
from itertools import combinations

from msgspec.structs import replace

from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, is_pinned
from caseloop.stages.augment.draft import Citation, Draft, label_key, node_id, with_attributes
from caseloop.text.names import Key, refines, remarks, spellings
from caseloop.text.terms import Vocabulary
from caseloop.text.wordings import Wording, adds_detail, identifies, read_wording, same_roles

_MOST_ALIASES = 12
_LONGEST_REFINED = 8  # terms; a longer name matches only one with all the same terms


class CauseIndex:
    """A user's label means exactly itself. A cause in a writer's words also matches by its terms.

    Two nodes for one cause cost less than one node for two, so a doubtful match is none. Each match is a
    look-up by a set of terms, or by that set less a word, and never a comparison with every cause.
    """

    def __init__(self, draft: Draft, vocabulary: Vocabulary, glossary: Glossary) -> None:
        self._draft, self._glossary = draft, glossary
        self._wording = cache(partial(read_wording, vocabulary=vocabulary))
        self._by_label: dict[str, str] = {}
        self._by_key: dict[Key, dict[str, Wording]] = {}
        self._by_shorter: dict[Key, dict[str, Wording]] = {}
        self._effects: dict[str, set[str]] = {}
        topology = draft.topology()
        for cause in topology.causes:
            self._index(
                cause.id,
                [cause.label, *aliases_of(cause)],
                (e.label for e in topology.targets(cause.id, "CAUSES")),
            )
            self._by_label.setdefault(label_key(cause.label), cause.id)

    def labelled(self, label: str, wording: str, citation: Citation) -> str:
        """Return the node of a cause that the user labelled. `wording` is how the report puts it, if so."""
        label = self._glossary.preferred(label)
        name = self._by_label.get(label_key(label))
        if not name:
            unclaimed = [each for each in self._alike(self._wording(label)) if not self._is_labelled(each)]
            name = unclaimed[0] if unclaimed else self._add(label, citation)
            self._by_label[label_key(label)] = name
        entity = with_attributes(self._draft.entities[name], labelled=True)
        if wording and not entity.description and wording != entity.label and not is_pinned(entity):
            entity = replace(entity, description=wording)
        self._draft.entities[name] = entity
        return self._cite_with_alias(name, wording, (), citation)

    def worded(self, wording: str, effects: Sequence[str], citation: Citation, *, exact: bool = False) -> str:
        """Return the node of a cause in a writer's words. `effects` are what it is said to cause directly."""
        label = self._glossary.preferred(wording)
        name = self._by_label.get(label_key(label)) or ("" if exact else self._find(label, effects))
        if not name:
            name = self._by_label[label_key(label)] = self._add(label, citation)
        return self._cite_with_alias(name, label, effects, citation)

    def _find(self, label: str, effects: Sequence[str]) -> str:
        main, *others = (self._glossary.preferred(spelling) for spelling in spellings(label))
        for spelling in (main, *others):
            alike = [name for name in self._alike(self._wording(spelling)) if self._agrees(label, name)]
            # A remark that two names share, such as "(see the log)", does not make them one.
            if len(alike) == 1 and (spelling not in remarks(label) or self._is_named(alike[0], spelling)):
                return alike[0]
        wording = self._wording(main)
        near = set(self._near(wording, self._terms(effects)))
        # A vague name must not join two that differ: "valve fault" fits "inlet…" and "outlet…" alike.
        if len(near) == 1 and not self._differs(wording.key, name := near.pop()):
            return name if self._agrees(label, name) else ""
        return ""

    def _alike(self, wording: Wording) -> list[str]:
        return [
            name for name, known in self._by_key.get(wording.key, {}).items() if same_roles(wording, known)
        ]

    def _near(self, wording: Wording, effects: Key) -> Iterator[str]:
        """Yield the causes whose name has a word or two more, or less."""
        for key in _shortened(wording):
            for name, known in self._by_key.get(key, {}).items():
                if _extends(known, wording, self._effects[name]):
                    yield name
        for name, known in self._by_shorter.get(wording.key, {}).items():
            if _extends(wording, known, effects):
                yield name

    def _agrees(self, label: str, name: str) -> bool:
        """Return False if both names have a code or remark of their own: "leak (left)", "leak (right)"."""
        key, known = self._key(label), self._key(self._draft.entities[name].label)
        return not (any(map(identifies, key - known)) and any(map(identifies, known - key)))

    def _is_named(self, name: str, spelling: str) -> bool:
        return self._key(spellings(self._draft.entities[name].label)[0]) == self._key(spelling)

    def _differs(self, key: Key, name: str) -> bool:
        entity = self._draft.entities[name]
        others = (self._key(spellings(each)[0]) for each in (entity.label, *aliases_of(entity)))
        return any(key & other and not key <= other and not other <= key for other in others)

    def _add(self, label: str, citation: Citation) -> str:
        name = node_id("rc", label, label_key(label))
        self._draft.node(name, "RootCause", label, citation)
        self._index(name, [label], ())
        return name

    def _cite_with_alias(self, name: str, wording: str, effects: Sequence[str], citation: Citation) -> str:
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
            for key in _shortened(wording):
                self._by_shorter.setdefault(key, {}).setdefault(name, wording)
        self._effects.setdefault(name, set()).update(self._terms(effects))

    def _key(self, name: str) -> Key:
        return self._wording(name).key

    def _terms(self, labels: Iterable[str]) -> Key:
        return frozenset().union(*map(self._key, labels))

    def _is_labelled(self, name: str) -> bool:
        return bool(self._draft.entities[name].attributes.get("labelled"))


def _shortened(wording: Wording) -> Iterator[Key]:
    """Yield the key without one of its terms, and without two."""
    if len(wording.key) <= _LONGEST_REFINED:
        for count in range(1, min(3, len(wording.key))):
            yield from map(wording.key.difference, combinations(wording.key, count))


def _extends(short: Wording, long: Wording, effects: Set[str]) -> bool:
    """Return whether both name one cause, as "X" and "X stalls" do if X is known to cause stalls."""
    is_effect = refines(long.key, short.key) and long.key - short.key <= effects
    return (is_effect or adds_detail(short, long)) and same_roles(short, long)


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
