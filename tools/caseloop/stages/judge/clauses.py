"""A sentence as clauses. A cause's name is found first, so that its own "not", "or" or comma does nothing."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from caseloop.stages.judge.expert import Expert
from caseloop.text import lexicon
from caseloop.text.terms import MARK, NEGATOR, STOP, Token, alternation, fold, term_of

_TABLE = lexicon.table("claims")
_FRAMING = frozenset(map(term_of, lexicon.words(_TABLE["words"]["framing"]) | lexicon.VAGUE))
_FRAMING_CHARACTERS = lexicon.STOP_CHARACTERS.union(_TABLE["words"]["framing_characters"])
PLACES = lexicon.words(_TABLE["words"]["places"])
_LIST_MARKS = r",(?!\d{3})|[|、+&()\[\]—–]|(?<!\d)/| - |(?<!\b[a-z])\. "
_LONG_NAME = 6  # terms; a longer name is a clause, which a paraphrase will not repeat in full
_PARAPHRASE = 0.75  # the share of a long name's terms that a paraphrase has


class Mention(NamedTuple):
    """Where a sentence names a cause. If `twisted`, the name is negated inside, or has its ends swapped."""

    cause: str
    start: int
    end: int
    twisted: bool = False


class Clause(NamedTuple):
    """`link` is the kind of joint before it. `before` and `after` are its tokens on each side of the name."""

    link: str
    text: str
    mention: Mention | None
    before: list[Token]
    after: list[Token]


def says_something(token: Token) -> bool:
    """Tell whether the token does more than join words or present a cause."""
    is_framing = token.term in _FRAMING or _FRAMING_CHARACTERS.issuperset(token.raw)
    return token.kind == NEGATOR or (token.kind not in (STOP, MARK) and not is_framing)


@cache
def phrases(kind: str) -> re.Pattern[str]:
    """Return the pattern for a row of the table's phrases."""
    return re.compile(_any_of(_TABLE["phrases"][kind]))


def read_clauses(expert: Expert, sentence: str) -> list[Clause]:
    """Return the sentence's clauses. One that names two causes comes twice."""
    mentions = find_mentions(expert, sentence)
    masked = without_names(sentence, mentions)
    tokens = [
        token
        for token in expert.vocabulary.tokens(sentence)
        if not any(token.start < each.end and each.start < token.end for each in mentions)
    ]
    clauses: list[Clause] = []
    link, start = "list", 0
    for joint in (*_joints().finditer(masked), None):
        end = joint.start() if joint else len(masked)
        own = [each for each in tokens if start <= each.start < end]
        named = [each for each in mentions if start <= each.start < end]
        text = sentence[start:end].strip(" .。")
        for mention in named:
            before = [each for each in own if each.start < mention.start]
            clauses.append(Clause(link, text, mention, before, own[len(before) :]))
        if not named and any(map(says_something, own)):
            clauses.append(Clause(link, text, None, [], own))
        if joint:  # of ", which caused", the comma says the least
            is_empty = not named and not any(map(says_something, own))
            link = link if is_empty and _kind(joint[0]) == "list" else _kind(joint[0])
            start = joint.end()
    return clauses


def without_names(sentence: str, mentions: list[Mention]) -> str:
    """Return the folded sentence with a plain word in the place of each name, at the same length."""
    masked = fold(sentence)
    for each in mentions:
        masked = masked[: each.start] + "x".center(each.end - each.start) + masked[each.end :]
    return masked


def find_mentions(expert: Expert, text: str) -> list[Mention]:
    """Return where the text names the expert's causes, in order. Of two that overlap, the longer stays."""
    found = [
        mention
        for cause, names in expert.names.items()
        for name in names
        for mention in (*_to_the_letter(cause, name, text), *_by_its_terms(expert, cause, name, text))
        if "_" not in text[max(0, mention.start - 1) : mention.start] + text[mention.end : mention.end + 1]
    ]
    kept: list[Mention] = []
    for each in sorted(
        found, key=lambda each: (each.twisted and _is_around(each, found), each.start - each.end)
    ):
        if all(each.end <= other.start or other.end <= each.start for other in kept):
            kept.append(each)
    return sorted(kept, key=lambda each: each.start)


def _is_around(mention: Mention, others: list[Mention]) -> bool:
    return any(not each.twisted and mention.start <= each.start < mention.end for each in others)


def _to_the_letter(cause: str, name: str, text: str) -> Iterator[Mention]:
    if (spelt := fold(name).strip(" .。")) and spelt in fold(text):
        yield from (Mention(cause, *each.span()) for each in re.finditer(alternation([spelt]), fold(text)))


def _by_its_terms(expert: Expert, cause: str, name: str, text: str) -> Iterator[Mention]:
    """Yield each stretch of the text that has the name's terms, in any order, and no other."""
    key = expert.comparable(name, text)
    needed = _PARAPHRASE * len(key) if len(key) > _LONG_NAME else len(key)
    spelt = {token.raw for token in expert.vocabulary.tokens(name)}
    doubts = [each for each in phrases("doubts").finditer(fold(text)) if each[0] not in fold(name)]

    def belongs(token: Token) -> bool:
        if any(each.start() <= token.start < each.end() for each in doubts):  # "ruled out" is no "rule"
            return False
        is_joint = token.kind == MARK or _joints().fullmatch(token.raw)
        return token.term in key or token.raw in spelt or (token.kind in (STOP, NEGATOR) and not is_joint)

    for is_inside, stretch in groupby(expert.vocabulary.tokens(text), belongs):
        firsts = {token.term: token for token in [*stretch][::-1] if is_inside and token.term in key}
        if len(own := sorted(firsts.values(), key=lambda token: token.start)) >= needed:
            words = text[own[0].start : own[-1].end]
            is_negated = _negators(expert, words) != _negators(expert, name)
            yield Mention(cause, own[0].start, own[-1].end, is_negated or _is_reversed(expert, name, words))


def _negators(expert: Expert, text: str) -> int:
    return sum(token.kind == NEGATOR for token in expert.vocabulary.tokens(text))


def _is_reversed(expert: Expert, name: str, text: str) -> bool:
    """Tell whether the name has a cause and its effect, and the text has them the other way round."""
    sides = []
    for each in (fold(name), fold(text)):
        for joint in _joints().finditer(each):
            if (kind := _kind(joint[0])) in ("forward", "backward"):
                ends = expert.key(each[: joint.start()]), expert.key(each[joint.end() :])
                sides.append(ends if kind == "forward" else ends[::-1])
                break
        else:
            return False
    (cause, effect), (blamed, _) = sides
    return len(blamed & effect) > len(blamed & cause)


@cache
def _joints() -> re.Pattern[str]:
    return re.compile(f"{_any_of('|'.join(_TABLE['links'].values()))}|{_LIST_MARKS}")


@cache
def _kind(joint: str) -> str:
    return next(
        (kind for kind, text in _TABLE["links"].items() if re.fullmatch(_any_of(text), joint)), "list"
    )


def _any_of(text: str) -> str:
    return alternation(lexicon.phrases(text)).replace(r"\*", "[a-z]*")
