"""Joining the steps that a write-up states into chains that run from its causes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from caseloop.formats.graph import reach
from caseloop.formats.reading import Link, Statement
from caseloop.reader.account import Account
from caseloop.reader.cues import has, search
from caseloop.reader.labels import is_amiss, name_in, news, size
from caseloop.text.names import Key, opposed, reverses

_LONGEST_STEP = 14  # words
_NEARBY = 12  # links; farther apart, a short name need not mean a longer one
_MOST_DETAIL = 3  # one word is too little to recognise a long statement by
_DIRECTIONS = frozenset({"high", "low", "not"})

KeyOf = Callable[[str], Key]


def read_links(
    account: Account, causes: Sequence[Statement], ruled_out: Sequence[str], key: KeyOf
) -> list[Link]:
    """Return the steps that sentences state, with the ends that mean one thing given one name."""
    excluded, guessed = set(map(key, ruled_out)), {cause.sentence for cause in causes}
    stated = [
        link
        for link in _stated(account, causes)
        if key(link.cause) not in excluded and (not link.inferred or link.sentence in guessed)
    ]
    links = _joined(stated, causes, key)
    for cause in causes:
        links = _going_on(cause, links, key)
    if not account.is_note:  # a ranked cause's chain must lead on, or end in something that is wrong
        ranked, sources = {c.label for c in causes if c.certainty < 1}, {link.cause for link in links}
        links = [e for e in links if e.cause not in ranked or e.effect in sources or is_amiss(e.effect)]
    for cause in causes if account.is_note else ():
        if any(step.mood == "confirmed" for step in account.steps[cause.sentence]):
            links += _worked_back(cause, links, causes)
    return links


def mentions(one: Key, other: Key) -> bool:
    """Return whether, within one report, the two phrases speak of the same thing."""
    shared, shortest = len(one & other), min(len(one), len(other))
    enough = shared == shortest or (shared >= 2 and shared > shortest / 2)
    return enough and bool(one & other - _DIRECTIONS) and not opposed(one, other) and not reverses(one, other)


def _stated(account: Account, causes: Sequence[Statement]) -> Iterator[Link]:
    roots = {cause.sentence: cause.label for cause in reversed(causes)}
    for index, steps in account.steps.items():
        for step in steps if account.told[index].section not in ("plans", "lessons") else ():
            cause, effect = step.cause, step.effect
            if not cause and (before := account.beside(index, -1)):  # "This led to…"
                earlier = [each.effect for each in account.steps[index - 1] if each.effect and each.is_real]
                cause = (
                    earlier[-1]
                    if earlier
                    else roots.get(index - 1) or name_in(news(before), account.vocabulary)
                )
            if step.kind == "consequent" and not account.is_note and not is_amiss(effect):
                continue  # in a long account, "so" mostly tells what people did next
            if step.is_real and _is_readable(effect) and (cause in roots.values() or _is_readable(cause)):
                link = Link(cause, effect, index, inferred=step.mood == "guessed")
                yield replace(link, kind="PREVENTS") if step.kind == "preventing" else link


def _is_readable(phrase: str) -> bool:
    """Return whether it is short, stands alone, and tells of the incident rather than of the response."""
    is_deed = has(phrase, "repairing", "recovered") and search("deed", phrase) and not is_amiss(phrase)
    is_response = is_deed or has(phrase, "curing") or search("response", phrase)
    is_cut = search("leaning", phrase) or search("fragment", phrase)
    return 0 < size(phrase) <= _LONGEST_STEP and not is_cut and not is_response


def _joined(links: Sequence[Link], causes: Sequence[Statement], key: KeyOf) -> list[Link]:
    """Return the links, with each source renamed to the cause, or to the nearby effect, that it mentions."""
    joined: dict[tuple[str, str, int], Link] = {}
    for index, link in enumerate(links):
        own = key(link.cause)
        roots = [
            cause.label
            for cause in causes
            if cause.sentence == link.sentence or len(key(cause.label)) <= _MOST_DETAIL * len(own)
        ]
        nearby = [*reversed(links[max(0, index - _NEARBY) : index]), *links[index + 1 : index + _NEARBY]]
        effects = [
            other.effect
            for other in nearby
            if other.effect != link.effect and other.cause != link.cause and other.kind != "PREVENTS"
            if len(key(other.effect)) <= _MOST_DETAIL * len(own)
        ]
        told = key(link.effect) - own - _DIRECTIONS  # a label that tells the whole step is not its start
        exact = (name for name in roots + effects if key(name) == own)
        alike = (n for n in roots + effects if mentions(key(n), own) and not (told and told <= key(n)))
        source = next(exact, "") or next(alike, link.cause)
        target = next((name for name in roots if key(name) == key(link.effect)), link.effect)
        if key(source) != key(target):
            joined.setdefault((source, target, link.sentence), replace(link, cause=source, effect=target))
    return list(joined.values())


def _going_on(cause: Statement, links: Sequence[Link], key: KeyOf) -> list[Link]:
    """Return the links less the steps that the label itself tells. Its chain goes on from their effects."""
    own = (link.effect for link in links if link.sentence == cause.sentence)
    told = {effect for effect in own if key(effect) <= key(cause.label)}
    return [
        replace(link, cause=cause.label) if link.cause in told and link.effect not in told else link
        for link in links
        if link.cause != cause.label or link.effect not in told
    ]


def _worked_back(cause: Statement, links: Sequence[Link], causes: Sequence[Statement]) -> list[Link]:
    """Return the step from a note's conclusion to the last step found on the way back from the symptom."""
    known = {name for each in causes for name in (each.label, *_downstream(each.label, links))}
    known |= {link.effect for link in links}
    loose = [link for link in links if link.sentence < cause.sentence and link.cause not in known]
    is_told = len(_downstream(cause.label, links)) > 1
    return (
        []
        if is_told
        else [Link(cause.label, link.cause, cause.sentence, inferred=True) for link in loose[-1:]]
    )


def _downstream(start: str, links: Iterable[Link]) -> list[str]:
    return reach(
        start, ((link.cause, link.effect) for link in links if link.kind != "PREVENTS" and link.effect)
    )
