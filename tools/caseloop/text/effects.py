"""English verbs that hold their own effect: "the leak drained the tank" leaves the "tank drained"."""

import re

from caseloop.text.grammar import ARTICLES, AUXILIARIES, PREPOSITIONS, is_adverb, is_outcome, tells_of_fault
from caseloop.text.lexicon import words
from caseloop.text.spans import clauses
from caseloop.text.terms import Vocabulary

_HARMED = words("""
    exhausted drained depleted starved consumed filled flooded saturated overloaded overwhelmed swamped
    crashed killed stalled halted stopped blocked clogged jammed locked choked throttled restricted slowed
    delayed reduced lowered raised increased doubled shifted skewed distorted degraded weakened loosened
    damaged destroyed corrupted contaminated cracked warped melted burned scorched stained corroded eroded
    overheated tripped shorted disabled disconnected interrupted disrupted invalidated evicted erased
""")
_IRREGULAR = {"broke": "broken", "froze": "frozen", "blew": "blown", "tore": "torn", "wore": "worn"}
# What a thing may be caused, made or let to do.
_CHANGES = words("""
    fill fail crash stall stop hang freeze restart reboot reset run grow rise climb spike drop fall sag slow
    time back pile build overflow overheat leak drift slip stick jam seize trip open close shut lock block
    break crack burst bend warp melt burn expand shrink swell vibrate flicker flap flow lose miss reject retry
    return exceed expire read report send skip go turn wear corrode collapse die
""")
_LETTING = words("made making let letting")
_UNSOUND = re.compile(
    r"\b(?:(?:mal|mis|over|under|un)[a-z]{3,}(?:ed|ing)|inactive|idle|uneven|unstable|extra|runaway|rogue"
    r"|restricted|reduced|abandoned|orphaned|slipping|sticking|dirty|weak|poor|split|torn|bent|kinked|frayed"
    r"|pitted|burnt|fouled|rusty|swollen|snapped|chafed|pinched|shorted|blown)\b"
)
_REFERS_BACK = re.compile(r"(?:^|\bwhich |\bthis |\bthat )(?:in turn |then |also |\w+ly )?$")
_OBJECT_END = re.compile(
    rf" (?:and|or|so|as|{'|'.join(sorted(PREPOSITIONS - {'of'} | {'below', 'above'}))})(?= |$)"
)
_INFINITIVE = re.compile(r"(\w+) to (\w+)")
_SHORT_VOWEL = re.compile(r"[^aeiou]*[aeiou][bdgmnpt]")
_LONGEST_SUBJECT = 8  # words


def _gerund(verb: str) -> str:
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    return verb.removesuffix("e") + verb[-1] * bool(_SHORT_VOWEL.fullmatch(verb) or verb == "reset") + "ing"


_PARTICIPLES = {form: verb for verb in _HARMED for form in (verb, verb[:-2] + "ing")} | _IRREGULAR
VERBS = frozenset(_PARTICIPLES) | _LETTING


def acts(verb: str, before: str, after: str, vocabulary: Vocabulary) -> bool:
    """Whether the verb, between these folded words, tells what a fault did to something else.

    "Leaves blocked the drain" does not: nothing is wrong with leaves, so the whole clause is the fault.
    """
    first = next(iter(after.split()), "of")
    if not after.startswith(" ") or first in PREPOSITIONS | {"and", "or", "it", "up", "out", "down", "sure"}:
        return False
    if is_adverb(first) or not clauses(after)[0].strip() or first in AUXILIARIES:
        return False
    if verb.endswith("ing"):
        return before.endswith(", ") and first in ARTICLES
    if verb in _LETTING and not _complement(clauses(after)[0], vocabulary):
        return False
    if before and _REFERS_BACK.search(before[-40:]):
        return before.rstrip().endswith(", which") or not before.rstrip().endswith(("which", " that"))
    subject = clauses(before)[-1].rpartition(" and ")[2].removesuffix("had ").split()
    if not 1 < len(subject) <= _LONGEST_SUBJECT or subject[-1] in ARTICLES | PREPOSITIONS:
        return False
    return AUXILIARIES.isdisjoint(subject) and is_unsound(" ".join(subject), vocabulary)


def is_unsound(phrase: str, vocabulary: Vocabulary) -> bool:
    return tells_of_fault(phrase, vocabulary) or bool(_UNSOUND.search(phrase.lower()))


def effect_of(verb: str, clause: str) -> str:
    """The state in which the verb leaves the object that opens the clause."""
    clause = clause.strip(" .").removesuffix(" and")
    if verb in _LETTING:
        head = re.split(" and ", clause)[0].split()
        at = next((index for index in range(len(head) - 1, 0, -1) if head[index] in _CHANGES), 0)
        is_noun = not at or head[at - 1] in ARTICLES or head[-1].endswith(("able", "ible", "ic"))
        return " ".join(head if is_noun else [*head[:at], _gerund(head[at]), *head[at + 1 :]])
    thing = _OBJECT_END.split(clause)[0]
    if verb.startswith("starv"):
        return " starved of ".join(thing.split(" of ", 1)) if " of " in thing else f"{thing} starved"
    return f"{thing} {_PARTICIPLES[verb]}"


def without_infinitive(effect: str) -> str:
    """What was caused "to fill up" is "filling up"."""
    match = _INFINITIVE.search(effect)
    if not match or is_outcome(match[1].lower()) or match[2] not in _CHANGES | {"be", "become"}:
        return effect
    verb = _gerund(match[2]) if match[2] in _CHANGES else ""
    return f"{effect[: match.end(1)]} {verb}".rstrip() + effect[match.end() :]


def absence_of(prevented: str) -> str:
    """What follows from a thing's being prevented follows from its absence."""
    if not prevented.isascii():
        return f"{prevented}受阻"
    thing, joint, doing = prevented.partition(" from ")
    return f"{thing} not {doing}" if joint and doing.split()[0].endswith("ing") else f"no {prevented}"


def _complement(clause: str, vocabulary: Vocabulary) -> bool:
    """Whether the object does or becomes something: "made the shaft bend", and not "made a change"."""
    rest = clause.rstrip(".").split()[1 + (clause.split()[0] in ARTICLES) :]
    return not _CHANGES.isdisjoint(rest) or is_unsound(" ".join(rest), vocabulary)
