"""What the name of a cause means, so that two writers' names for one cause can be matched."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from caseloop.text import lexicon
from caseloop.text.names import Key, has_opposite, same
from caseloop.text.terms import (
    HAN,
    NEGATOR,
    NUMBER,
    STOP,
    WORD,
    Token,
    Vocabulary,
    alternation,
    fault_terms,
    fold,
    has_digit,
    term_of,
)

_TABLE = lexicon.table("paraphrases")
_WORDS = {role: lexicon.words(text) for role, text in _TABLE["words"].items()}
_ROWS = lexicon.synonyms(_TABLE["states"] | _TABLE["forms"])
_OCCASION = re.compile("|".join(_TABLE["occasions"].values()))
_REWRITES = [(re.compile(pattern), plain) for pattern, plain in _TABLE["rewrites"].items()]
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_")
# Capitals that are a name, though they spell a small word: "phase A", "the US office".
_CAPITALS = re.compile(r"(?<=\w[ -])[AI]\b|\bA(?=[^\x00-\x7f]|-)|\b[A-Z]{2,3}\b", re.ASCII)
_SIGNED = re.compile(r"(?<![\w+])(\w{1,3})([+-])(?![\w+-])")  # "Na+", "the B- lead"
_NAMED = "0"  # marks such a name, so that it is an identifier like any with a digit
_LONGEST_PHRASE = 5  # words; a longer name is a clause, in which each word has its place


class Wording(NamedTuple):
    """A cause's name, parsed for comparison.

    `things` and `states` split the terms of `key`, each in its order. "A of B" is ordered as "B A".
    `head` is the thing at fault: "seal", in "pump seal failure". `route` has "from A" and "to B".
    `participles` may stand on either side of their thing: "a patched hose", "the hose was patched".
    """

    key: Key
    things: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    head: str = ""
    route: frozenset[tuple[bool, str]] = frozenset()
    participles: Key = frozenset()
    is_clause: bool = False


def read_wording(name: str, vocabulary: Vocabulary) -> Wording:
    tokens = vocabulary.tokens(_plain(name, vocabulary))
    parts: list[list[str]] = [[]]
    participles, head, settled, count = set(), "", False, 0
    for token in tokens:
        terms = _terms(token)
        parts[-1] += terms
        count += bool(terms)
        if token.raw in _WORDS["inverters"]:
            parts.append([])
        if token.raw.endswith("ed"):
            participles.update(terms)
        if terms and terms[-1] not in _states() and not settled:
            head = terms[-1]
        else:
            settled = bool(head) and not HAN.match(token.raw)
    ordered = [term for part in reversed(parts) for term in part]
    is_clause = count > _LONGEST_PHRASE
    return Wording(
        frozenset(ordered or [fold(name)]),
        tuple(term for term in ordered if is_clause or term not in _states()),
        tuple(term for term in ordered if term in _states()),
        head,
        frozenset(_route(tokens)),
        frozenset(() if is_clause else participles),
        is_clause,
    )


def same_roles(one: Wording, other: Wording) -> bool:
    """Return whether shared terms play the same parts: "oil in water" is not "water in oil"."""
    if any((not is_origin, place) in other.route - one.route for is_origin, place in one.route):
        return False
    fixed = (one.key & other.key) - one.participles - other.participles
    if one.is_clause != other.is_clause:
        fixed -= _states()
    if _kept(one.things, fixed) != _kept(other.things, fixed):
        return False
    return len(one.things) < 2 or _kept(one.states, other.key) == _kept(other.states, one.key)


def adds_detail(short: Wording, long: Wording) -> bool:
    """Return whether `long` is `short` with a word more: the same thing, with the same thing wrong."""
    added = long.key - short.key
    return (
        not long.is_clause
        and same(short.key, long.key)
        and (len(added) == 1 or all(map(HAN.match, added)))
        and long.head not in added
        and not any(term in _states() or identifies(term) for term in added)
    )


def identifies(term: str) -> bool:
    """Return whether the term picks one of several alike: a number, a letter, a symbol or a side."""
    is_letter = len(term) == 1 and not HAN.match(term)
    return (
        is_letter
        or has_digit(term)
        or not term.isalpha()
        or has_opposite(term)
        or term in _WORDS["contrasts"]
    )


def _plain(name: str, vocabulary: Vocabulary) -> str:
    text = name if name.isupper() else _CAPITALS.sub(_as_name, name)
    text = fold(_CAMEL.sub(" ", text))
    text = _SIGNED.sub(lambda match: f"{match[1]}{'plus' if match[2] == '+' else 'minus'}{_NAMED}", text)
    if (general := _OCCASION.sub(" ", text)) != text and vocabulary.terms(general):
        text = general
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    pattern, folds = _phrases(text.isascii())
    return pattern.sub(lambda match: f" {folds[' '.join(match[0].split())]} ", text)


def _as_name(match: re.Match[str]) -> str:
    return f"{match[0]}{_NAMED} " if match[0].lower() in lexicon.STOP_WORDS else match[0]


def _terms(token: Token) -> list[str]:
    term = _stems().get(token.term, token.term)
    if token.raw in _WORDS["contrasts"]:
        return [token.raw]
    if token.kind not in (WORD, NUMBER, NEGATOR) or term in _vague():
        return []
    # Chinese is compared by character, as each wording of a name is cut into other words.
    return list(term) if HAN.match(term) else [term]


def _route(tokens: Sequence[Token]) -> Iterator[tuple[bool, str]]:
    is_origin = None
    for token in tokens:
        if token.raw in _WORDS["origins"] or token.raw in _WORDS["destinations"]:
            is_origin = token.raw in _WORDS["origins"]
        elif is_origin is not None and token.kind != STOP:
            yield is_origin, token.term
            is_origin = None


def _kept(terms: Sequence[str], wanted: Key) -> list[str]:
    return list(dict.fromkeys(term for term in terms if term in wanted))


@cache
def _phrases(only_ascii: bool) -> tuple[re.Pattern[str], dict[str, str]]:
    """Return a pattern for phrases and Chinese words, and their plain forms. English words go by stem."""
    folds = {
        phrase: row[0]
        for row in _ROWS
        for phrase in row
        if (not phrase.isalpha() if phrase.isascii() else not only_ascii)
    }
    return re.compile(alternation(folds)), folds


@cache
def _stems() -> dict[str, str]:
    return {
        term_of(word): term_of(row[0]) for row in _ROWS for word in row if word.isascii() and word.isalpha()
    }


@cache
def _states() -> Key:
    terms = {*map(term_of, (*_TABLE["states"], *lexicon.REVERSERS)), *fault_terms(), "not"}
    return frozenset(_stems().get(term, term) for term in terms)


@cache
def _vague() -> Key:
    return frozenset(map(term_of, lexicon.VAGUE | _WORDS["fillers"]))
