"""What the name of a cause means, so that two writers' names for one cause can be matched."""

import re
from functools import cache
from typing import NamedTuple

from caseloop.text import paraphrases
from caseloop.text.grammar import fault_terms
from caseloop.text.lexicon import REVERSERS, VAGUE, phrases
from caseloop.text.names import Key, same
from caseloop.text.terms import HAN, NEGATOR, NUMBER, WORD, Vocabulary, alternation, fold, term_of

_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_")
_LETTER = re.compile(r"(?<=[a-z] )A\b|\bA(?=[^\x00-\x7f])", re.ASCII)  # "phase A": a name, not the article
_OCCASION = re.compile("|".join(paraphrases.OCCASIONS))
_REWRITES = [(re.compile(pattern), plain) for pattern, plain in paraphrases.REWRITES]
_ROUTE = re.compile(r"\b(?:from|to) (?:the )?(\w+)|[从到](.)")
_OTHER_WAY = {"from": "to", "to": "from", "从": "到", "到": "从"}
_LONGEST_NAME = 400


class Wording(NamedTuple):
    """`head` is the thing at fault: "seal", in "pump seal failure". `route` has "from A" and "to B"."""

    key: Key
    head: str = ""
    route: Key = frozenset()


def read_wording(name: str, vocabulary: Vocabulary) -> Wording:
    text = fold(_CAMEL.sub(" ", _LETTER.sub(" lettera ", name[:_LONGEST_NAME])))
    text = general if vocabulary.terms(general := _OCCASION.sub(" ", text)) else text
    route = frozenset(match[0].replace(" the ", " ") for match in _ROUTE.finditer(text))
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    pattern, folds = _synonyms()
    text = pattern.sub(lambda match: f" {folds[' '.join(match[0].split())]} ", text)
    terms: list[str] = []
    head, settled = "", False
    for token in vocabulary.tokens(text):
        term = _stems().get(token.term, token.term)
        if token.kind in (WORD, NUMBER, NEGATOR) and term not in _vague():
            # Chinese is compared by character, as each wording of a name is cut into other words.
            terms += term if HAN.match(term) else [term]
            if term not in _states() and token.raw not in paraphrases.MACHINES and not settled:
                head = terms[-1]
                continue
        settled = bool(head) and not HAN.match(token.raw)
    key = frozenset(terms)
    return Wording(key or frozenset({name.casefold()}), head, route)


def adds_detail(one: Wording, other: Wording) -> bool:
    """Whether one is the other with a little more detail: the same thing, with the same thing wrong."""
    short, long = sorted((one, other), key=lambda wording: len(wording.key))
    added = long.key - short.key
    is_letter = any((len(term) == 1 and term.isascii()) or term == "lettera" for term in added)
    return (
        same(short.key, long.key) and added.isdisjoint(_states()) and long.head not in added and not is_letter
    )


def turns_round(one: Wording, other: Wording) -> bool:
    """Whether one goes from A to B, and the other from B to A."""
    turned = {re.sub("^(?:from|to|从|到)", lambda way: _OTHER_WAY[way[0]], step) for step in one.route}
    return bool(turned & other.route - one.route)


@cache
def _synonyms() -> tuple[re.Pattern[str], dict[str, str]]:
    """Phrases and Chinese words are found in the text itself. Single English words go by stem."""
    rows = map(phrases, paraphrases.STATES + paraphrases.THINGS)
    folds = {phrase: row[0] for row in rows for phrase in row if not (phrase.isascii() and phrase.isalpha())}
    return re.compile(alternation(folds)), folds


@cache
def _stems() -> dict[str, str]:
    rows = map(phrases, paraphrases.STATES + paraphrases.THINGS)
    return {
        term_of(word): term_of(row[0]) for row in rows for word in row if word.isascii() and word.isalpha()
    }


@cache
def _states() -> Key:
    named = (term_of(phrases(row)[0]) for row in paraphrases.STATES)
    terms = {*named, *fault_terms(), *map(term_of, REVERSERS), "not"}
    return frozenset(_stems().get(term, term) for term in terms)


@cache
def _vague() -> Key:
    return frozenset(map(term_of, VAGUE | paraphrases.FILLERS))
