"""Joining a write-up's separate links into chains, and finding where the chains begin."""

from collections.abc import Callable, Iterable, Sequence

from caseloop.text.causal import Link
from caseloop.text.names import Key, opposed, reverses
from caseloop.text.statements import Named

_NEARBY = 12  # links; farther apart, a short name need not mean a longer one
_MOST_DETAIL = 3
_MOST_ROOTS = 4

KeyOf = Callable[[str], Key]


def mentions(one: Key, other: Key) -> bool:
    """Whether, within one write-up, the two phrases speak of the same thing."""
    shared, shortest = len(one & other), min(len(one), len(other))
    enough = shared == shortest or (shared >= 2 and shared > shortest / 2)
    return (
        bool(one & other - {"high", "low", "not"})
        and enough
        and not opposed(one, other)
        and not reverses(one, other)
    )


def join(links: Sequence[Link], roots: Sequence[Named], key: KeyOf) -> list[Link]:
    """The links, with a cause renamed to the root, or to the nearby effect, that it mentions."""
    joined = []
    for index, link in enumerate(links):
        nearby = [*reversed(links[max(0, index - _NEARBY) : index]), *links[index + 1 : index + _NEARBY]]
        names = [root.label for root in roots]
        names += [
            other.effect
            for other in nearby
            if other.effect not in ("", link.effect) and other.cause != link.cause and not other.weak
            if other.kind != "PREVENTS"
            # One word is too little to recognise a long statement by.
            if len(key(other.effect)) <= _MOST_DETAIL * len(key(link.cause))
        ]
        exact = next((name for name in names if key(name) == key(link.cause)), None)
        names = [] if link.weak else names
        cause = exact or next((name for name in names if mentions(key(name), key(link.cause))), link.cause)
        joined.append(link if cause == link.effect else link._replace(cause=cause))
    return list(dict.fromkeys(joined))


def find_roots(links: Sequence[Link], symptoms: Sequence[Key], key: KeyOf) -> list[Named]:
    """Sources that the writer confirmed, and any other source that has a symptom of its own."""
    sources = _sources([link for link in links if link.certainty != "guessed"] or links)
    confirmed = [link for link in sources if link.certainty == "confirmed"]
    blamed = [link for link in sources if not link.effect]
    chosen = confirmed or blamed[:1] or sorted(sources[:50], key=lambda s: -len(reach(s.cause, links)))[:1]
    explained = {_symptom(root.cause, links, symptoms, key) for root in chosen}
    if explained == {None} and (bridged := _bridge(chosen, links)):
        explained = {_symptom(bridged.cause, links, symptoms, key)}
    for source in sources[:50]:
        symptom = _symptom(source.cause, links, symptoms, key)
        if symptom is not None and symptom not in explained and None not in explained:
            chosen.append(source)
            explained.add(symptom)
    chosen = [link for link in sources if link in chosen]
    return [Named(link.cause, link.sentence) for link in chosen[:_MOST_ROOTS]]


def bridges(roots: Sequence[Named], links: Sequence[Link], symptoms: Sequence[Key], key: KeyOf) -> list[Link]:
    """Writers work back from the symptom, and seldom repeat that the root explains the last step found."""
    found: list[Link] = []
    named = [Link(root.label, "", root.sentence) for root in roots]
    for root in roots:
        reached = reach(root.label, links)
        loose = _symptom(root.label, links, symptoms, key) is None if symptoms else not reached
        if loose and (source := _bridge(named + found, links)):
            found.append(
                Link(reached[-1] if reached else root.label, source.cause, root.sentence, "inferred")
            )
            named.append(source)
    return found


def reach(start: str, links: Iterable[Link]) -> list[str]:
    """Everything downstream of `start`, nearest first."""
    effects: dict[str, list[str]] = {}
    for link in links:
        if link.kind != "PREVENTS":
            effects.setdefault(link.cause, []).append(link.effect)
    found, seen = [start], {start, ""}
    for name in found:
        fresh = [effect for effect in dict.fromkeys(effects.get(name, ())) if effect not in seen]
        seen.update(fresh)
        found += fresh
    return found[1:]


def _sources(links: Sequence[Link]) -> list[Link]:
    """For each cause that is nothing's effect, its most certain link."""
    effects = {link.effect for link in links}
    sources: dict[str, Link] = {}
    for link in links:
        if link.cause not in effects and (link.cause not in sources or link.certainty == "confirmed"):
            sources[link.cause] = link
    return list(sources.values())


def _bridge(taken: Sequence[Link], links: Sequence[Link]) -> Link | None:
    used = {link.cause for link in taken}
    loose = [each for each in _sources(links) if each.cause not in used and each.certainty != "guessed"]
    return next(
        (each for each in reversed(loose) if each.effect and used.isdisjoint(reach(each.cause, links))), None
    )


def _symptom(source: str, links: Sequence[Link], symptoms: Sequence[Key], key: KeyOf) -> int | None:
    """Which symptom the source's chain ends nearest to."""
    reached = frozenset().union(*map(key, reach(source, links))) - {"high", "low", "not"}
    overlaps = [len(reached & symptom) for symptom in symptoms]
    return overlaps.index(max(overlaps)) if any(overlaps) else None
