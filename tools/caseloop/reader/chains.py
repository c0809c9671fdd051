"""Joining a report's separate links into chains that run from its causes to its symptoms."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from caseloop.formats.reading import Link, Statement
from caseloop.reader.cues import search
from caseloop.text.names import Key, opposed, reverses

_NEARBY = 12  # links; farther apart, a short name need not mean a longer one
_MOST_DETAIL = 3  # one word is too little to recognise a long statement by
_DIRECTIONS = frozenset({"high", "low", "not"})

KeyOf = Callable[[str], Key]


def mentions(one: Key, other: Key) -> bool:
    """Whether, within one report, the two phrases speak of the same thing."""
    shared, shortest = len(one & other), min(len(one), len(other))
    enough = shared == shortest or (shared >= 2 and shared > shortest / 2)
    return enough and bool(one & other - _DIRECTIONS) and not opposed(one, other) and not reverses(one, other)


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


def join(links: Sequence[Link], causes: Sequence[Statement], key: KeyOf) -> list[Link]:
    """The links, with each source renamed to the cause, or to the nearby effect, that it mentions."""
    joined: dict[tuple[str, str, int], Link] = {}
    for index, link in enumerate(links):
        own = key(link.cause)
        roots = [
            cause.label
            for cause in causes
            if cause.sentence == link.sentence or len(key(cause.label)) <= 2 * _MOST_DETAIL * len(own)
        ]
        nearby = [*reversed(links[max(0, index - _NEARBY) : index]), *links[index + 1 : index + _NEARBY]]
        effects = [
            other.effect
            for other in nearby
            if other.effect != link.effect and other.cause != link.cause and other.kind != "PREVENTS"
            if len(key(other.effect)) <= _MOST_DETAIL * len(own)
        ]
        exact = (name for name in roots + effects if key(name) == own)
        told = key(link.effect) - own  # a label that tells the whole step is not its start
        alike = (
            name for name in roots + effects if mentions(key(name), own) and not (told and told <= key(name))
        )
        source = next(exact, "") or next(alike, link.cause)
        target = next((name for name in roots if key(name) == key(link.effect)), link.effect)
        if key(source) != key(target):
            joined.setdefault((source, target, link.sentence), replace(link, cause=source, effect=target))
    return list(joined.values())


def bridge(cause: Statement, links: Sequence[Link], causes: Sequence[Statement]) -> list[Link]:
    """A writer who works back from the symptom seldom repeats that the cause explains the last step found."""
    known = {name for each in causes for name in (each.label, *reach(each.label, links))}
    effects = {link.effect for link in links}
    if len(reach(cause.label, links)) > 1:
        return []
    loose = [link for link in links if link.sentence < cause.sentence and link.cause not in known | effects]
    return [Link(cause.label, link.cause, cause.sentence, inferred=True) for link in loose[-1:]]


def onset(cause: Statement, links: Sequence[Link], sentence: str) -> list[Link]:
    """A sentence that tells events in order may leave the first joint unsaid: "A, B, which caused C"."""
    own = [link for link in links if link.sentence == cause.sentence]
    if not own or any(link.cause == cause.label for link in links):
        return []
    follows = 0 <= sentence.find(cause.label) <= sentence.find(own[0].cause) - len(cause.label)
    return [Link(cause.label, own[0].cause, cause.sentence, inferred=True)] if follows else []


def endings(
    causes: Sequence[Statement], links: Sequence[Link], symptoms: Sequence[Statement], key: KeyOf
) -> list[Link]:
    """For a cause whose chain stops short of every symptom, the step to the nearest."""
    found = []
    named = {key(cause.label) for cause in causes}
    symptoms = [
        each for each in symptoms if key(each.label) not in named and not search("pointing", each.label)
    ]
    for cause in causes if symptoms else ():
        chain = [cause.label, *reach(cause.label, links)]
        ends = {symptom.label for symptom in symptoms}
        if ends.isdisjoint(chain) and not any(
            mentions(key(name), key(end)) for name in chain for end in ends
        ):
            pairs = [(name, symptom) for symptom in symptoms for name in reversed(chain[1:] or chain)]
            name, symptom = max(pairs, key=lambda pair: len(key(pair[0]) & key(pair[1].label)))
            is_aside = not key(name) & key(symptom.label) and key(cause.label) & key(symptom.label)
            if not is_aside:  # a sign of the cause itself does not follow from the end of its chain
                found.append(Link(name, symptom.label, symptom.sentence, inferred=True))
    return found
