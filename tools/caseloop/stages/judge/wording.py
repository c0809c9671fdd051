"""The words by which a diagnosis asserts, hedges or doubts. text/tables/claims.toml lists them."""

import re
from functools import cache
from typing import Literal, get_args

from caseloop.reader.cues import phrases_of
from caseloop.text import lexicon
from caseloop.text.terms import Token, alternation, term_of

Link = Literal["", "forward", "backward", "choice", "list", "contrast", "turn", "reason", "detail", "stop"]

_TABLE = lexicon.table("claims")
_NEGATION = lexicon.table("negation")["cues"]
_VERDICTS = lexicon.words(_NEGATION["verdicts"])
WORDS = {role: lexicon.words(text) for role, text in _TABLE["words"].items()}
_FRAMING = frozenset(map(term_of, WORDS["framing"] | lexicon.VAGUE))
_SMALL = WORDS["framing"] | WORDS["copulas"]
_FRAMING_CHARACTERS = lexicon.STOP_CHARACTERS.union(*WORDS["framing_characters"])
_MARKS: dict[Link, str] = {
    "list": r",(?!\d{3})|[|、+&()\[\]]|\b[a-z\d]\) |(?<!\b\d)/(?![a-z]\b)|[—–]| - ",
    "forward": "->|=>",
    "backward": "<-|←",
    "stop": r";|\.\.\.|…|(?<!\b[a-z])\. ",
}
_CUES: dict[Link, tuple[str, ...]] = {"forward": ("forward", "making"), "backward": ("backward", "made")}


def is_framing(token: Token) -> bool:
    return token.term in _FRAMING or token.raw in _SMALL or _FRAMING_CHARACTERS.issuperset(token.raw)


def is_act(token: Token) -> bool:
    """Whether it is a verb for what a cause does to something."""
    return token.raw in WORDS["acts"] or token.term in _harms()


def without_idioms(text: str) -> str:
    """Blank what only looks like doubt: "no doubt", and "unlikely to clear", which foretells an act."""

    def blank(match: re.Match[str]) -> str:
        verb = match["verb"]
        is_doubt = verb and (verb in _VERDICTS or verb in lexicon.STOP_WORDS)
        return match[0] if is_doubt else " " * len(match[0])

    return _idioms().sub(blank, text)


@cache
def pattern(kind: str) -> re.Pattern[str]:
    return re.compile(_any_of(lexicon.phrases(_TABLE["phrases"][kind])))


@cache
def link_of(words: str) -> Link:
    """What a match of `links()` does, if anything."""
    if pattern("nouns").fullmatch(words):
        return ""
    return next(kind for kind, each in reversed(_links().items()) if each.fullmatch(words))


@cache
def links() -> re.Pattern[str]:
    phrases = [phrase for kind in get_args(Link) for phrase in _phrases(kind)]
    phrases += lexicon.phrases(_TABLE["phrases"]["nouns"])
    return re.compile("|".join([_any_of(tuple(phrases)), *_MARKS.values()]))


@cache
def _links() -> dict[Link, re.Pattern[str]]:
    kinds: tuple[Link, ...] = get_args(Link)[1:]
    return {kind: re.compile(f"{_any_of(_phrases(kind))}|{_MARKS.get(kind, '(?!)')}") for kind in kinds}


def _phrases(kind: Link) -> tuple[str, ...]:
    cues = (cue for name in _CUES.get(kind, ()) for cue in phrases_of(name))
    return (*cues, *lexicon.phrases(_TABLE["links"].get(kind, "")))


@cache
def _harms() -> frozenset[str]:
    return frozenset(map(term_of, phrases_of("harming")))


@cache
def _idioms() -> re.Pattern[str]:
    void = lexicon.phrases(_NEGATION["void"])
    return re.compile(rf"{_any_of(void)}|{pattern('forecasts').pattern} (?P<verb>[a-z]+)")


def _any_of(phrases: tuple[str, ...]) -> str:
    return alternation(phrases).replace(r"\*", "[a-z]*")
