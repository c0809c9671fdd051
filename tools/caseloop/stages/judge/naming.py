"""Where a sentence names one of the expert's causes, and what else the expert backs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from caseloop.reader.chains import mentions
from caseloop.stages.judge import wording
from caseloop.stages.judge.expert import Expected, Expert, comparable, covered
from caseloop.text.names import Key, opposed, reverses, same
from caseloop.text.terms import MARK, NEGATOR, NUMBER, STOP, WORD, Token, fold, has_digit

_LONG_NAME = 6  # terms; a longer name is a clause, which a paraphrase will not repeat in full
_PARAPHRASE = 0.75
_IDENTIFIER = re.compile(r"\b[^\W_]++_\w+", re.ASCII)
_DIRECTIONS = frozenset({"high", "low"})


class Mention(NamedTuple):
    """`twisted`: the name's words are there, but negated, or with its cause and effect swapped.

    `is_object`: they are a verb and its object, as in "snapped the belt".
    """

    cause: Expected
    start: int
    end: int
    twisted: bool = False
    is_object: bool = False


def find_mentions(expert: Expert, text: str) -> list[Mention]:
    """In order, and without overlap: a quoted long name or identifier wins, and then the longer of two."""
    found = [
        mention
        for cause in expert.causes
        for name in cause.names
        for mention in (*_spelt(expert, cause, name, text), *_miscut(expert, cause, name, text))
    ]
    quoted = [
        Mention(cause, *each.span())
        for cause in expert.causes
        for name in cause.names
        if name in text and ("_" in name or len(expert.key(name)) > _LONG_NAME)
        for each in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.ASCII)
    ]
    kept: list[Mention] = []
    for each in sorted(quoted + found, key=lambda each: (each not in quoted, each.start - each.end)):
        if all(each.end <= other.start or other.end <= each.start for other in kept):
            kept.append(each)
    return sorted(kept, key=lambda each: each.start)


def is_backed(expert: Expert, text: str) -> bool:
    """Whether the expert gives it a part. Sharing words with the cause is not enough: rivals do too."""
    key = expert.key(text)
    if is_excluded(expert, text) or any(
        _is_other_identifier(each, text, 0, len(text)) for each in expert.causes
    ):
        return False
    if any(key <= cause.terms for cause in expert.causes):
        return True
    if any(_is_about(comparable(factor, key), key) for factor in expert.factors):
        return True
    signs = [expert.key(symptom.label) for symptom in expert.reading.symptoms]
    signs += [measure.name for each in expert.figures for measure in each.measures]
    if any(map(has_digit, key)):
        signs += [expert.key(each.sentence) for each in expert.figures]
    return any(key - _DIRECTIONS <= sign for sign in signs)


def is_excluded(expert: Expert, text: str) -> bool:
    key = expert.key(text)
    return any(covered(expert.key(each.hypothesis), key) == 1 for each in expert.reading.exclusions)


def _is_about(factor: Key, key: Key) -> bool:
    shared = len(factor & key)
    return mentions(factor, key) and (shared == len(factor) or shared >= _PARAPHRASE * len(key))


def _spelt(expert: Expert, cause: Expected, name: str, text: str) -> Iterator[Mention]:
    tokens, whole = expert.vocabulary.tokens(text), expert.key(name)
    key = comparable(whole, expert.key(text))
    if len(key & expert.key(text)) * 2 < len(key):
        return
    own = [each for each in expert.vocabulary.tokens(name) if each.term in whole or each.kind in (STOP, MARK)]
    for first, last in _runs(tokens, own, gap=3 if len(key) > _LONG_NAME else 1):
        run = tokens[first : last + 1]
        terms = frozenset(token.term for token in run if token.kind not in (STOP, MARK))
        around = _attached(tokens[:first][::-1]) + _attached(tokens[last + 1 :])
        said = terms.union(token.term for token in around)
        if opposed(key, said) or reverses(key - {"not"}, said - {"not"} - (whole - key)):
            continue
        start, end = run[0].start, run[-1].end
        if name == cause.label and expert.case.root_causes:  # a label means exactly itself
            is_joined = "_" in text[max(0, start - 1) : start] + text[end : end + 1]
            is_bare = expert.key(text) <= said
            is_named = key <= terms and not is_joined and not (is_bare and said - cause.terms - {"not"})
        else:
            is_named = key <= terms or _abridges(expert, cause, own, tokens, terms & key, said)
        if is_named and not _is_other_identifier(cause, text, start, end):
            quoted = fold(text[start:end])
            is_own = quoted in fold(name)
            twisted = not is_own and ("not" in terms - whole or _is_reversed(expert, fold(name), quoted))
            is_object = not is_own and any(each.raw in wording.WORDS["determiners"] for each in run[1:2])
            yield Mention(cause, start, end, twisted, is_object)


def _is_other_identifier(cause: Expected, text: str, start: int, end: int) -> bool:
    """Two `snake_case` names that differ are two things, however many words they share."""
    own = {each.lower() for name in cause.names for each in _IDENTIFIER.findall(name)}
    used = {
        each[0].lower() for each in _IDENTIFIER.finditer(text) if each.start() < end and start < each.end()
    }
    return bool(own and used - own)


def _miscut(expert: Expert, cause: Expected, name: str, text: str) -> Iterator[Mention]:
    """A Chinese name that is there to the letter, but was cut into words together with its neighbour."""
    if not name.isascii() and (start := fold(text).find(fold(name))) >= 0:
        edges = (start, start + len(name))
        if any(each.start < edge < each.end for each in expert.vocabulary.tokens(text) for edge in edges):
            yield Mention(cause, *edges)


def _runs(tokens: Sequence[Token], name: Sequence[Token], gap: int) -> Iterator[tuple[int, int]]:
    """The first and last index of each stretch that has the name's terms, none more often than it does."""
    wanted = Counter(token.term for token in name if token.kind not in (STOP, MARK))
    small = {token.raw for token in name} | {":", "(", ")"}
    left, first, last, others = wanted.copy(), -1, -1, 0
    for index, token in enumerate(tokens):
        is_own = token.term in wanted and token.kind not in (STOP, MARK)
        parts = gap == 1 and token.raw not in small and (token.kind == MARK or token.raw in ("or", "and"))
        others += not is_own and token.kind in (WORD, NUMBER)
        if first >= 0 and (parts or others > gap or (is_own and not left[token.term])):
            yield first, last
            left, first = wanted.copy(), -1
        if is_own and not (first < 0 and token.kind == NEGATOR and _has_later_negator(tokens, index, name)):
            left[token.term] -= 1
            first, last, others = index if first < 0 else first, index, 0
    if first >= 0:
        yield first, last


def _has_later_negator(tokens: Sequence[Token], index: int, name: Sequence[Token]) -> bool:
    """The first "not" of "not key not found" is no part of the name."""
    return sum(each.kind == NEGATOR for each in tokens[index : index + len(name) + 2]) > sum(
        each.kind == NEGATOR for each in name
    )


def _attached(tokens: Sequence[Token]) -> list[Token]:
    """The next word, if it goes on with the same phrase."""
    return [token for token in tokens[:1] if token.kind in (WORD, NUMBER) and not wording.is_framing(token)]


def _abridges(
    expert: Expert, cause: Expected, name: Sequence[Token], text: Sequence[Token], kept: Key, said: Key
) -> bool:
    """Whether words were only left out. Another word in the place of one makes a near miss."""
    key = frozenset(token.term for token in name if token.kind not in (STOP, MARK))
    if "not" in key - kept:
        return False
    if said <= key and (same(key, kept) or key - kept <= frozenset().union(*map(expert.key, cause.effects))):
        return True
    own, other = (("", *(t.term for t in each if t.kind in (WORD, NUMBER)), "") for each in (name, text))
    places = {(a, c) for a, b, c in zip(other, other[1:], other[2:], strict=False) if b not in key}
    swapped = any(b not in other and (a, c) in places for a, b, c in zip(own, own[1:], own[2:], strict=False))
    return len(key) > _LONG_NAME and len(kept) >= _PARAPHRASE * len(key) and not swapped


def _is_reversed(expert: Expert, name: str, text: str) -> bool:
    """Whether the name tells of a cause and its effect, and the text has them the other way round."""
    sides = []
    for each in (name, text):
        cues = ((cue, wording.link_of(cue[0])) for cue in wording.links().finditer(each))
        for cue, link in cues:
            if link in ("forward", "backward"):
                ends = expert.key(each[: cue.start()]), expert.key(each[cue.end() :])
                sides.append(ends if link == "forward" else ends[::-1])
                break
        else:
            return False
    (cause, effect), (blamed, _) = sides
    return len(blamed & effect) > len(blamed & cause)
