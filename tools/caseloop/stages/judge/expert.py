"""What the expert's report holds for a diagnosis to be measured against."""

from functools import cache, partial
from typing import NamedTuple

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.text.chains import reach
from caseloop.text.names import Key, key_of, spellings
from caseloop.text.terms import HAN, Vocabulary
from caseloop.text.writeup import read_writeup


class Expected(NamedTuple):
    """A root cause. An agent may name it by any of `keys`. `effects` are downstream of it."""

    label: str
    keys: tuple[Key, ...]
    effects: tuple[str, ...]


class Expert:
    def __init__(self, case: Case, vocabulary: Vocabulary, glossary: Glossary) -> None:
        self.case, self.vocabulary = case, vocabulary
        self.key = cache(partial(key_of, vocabulary=vocabulary))
        self.writeup = writeup = read_writeup(case.report, case.query, vocabulary)
        self.names_cause = writeup.names_cause or bool(case.root_causes)
        stated = [root.label for root in writeup.roots]
        if len(case.root_causes) == 1 and len(stated) == 1 and writeup.names_cause:
            names = [(case.root_causes[0], *stated)]
        else:
            names = [(label,) for label in case.root_causes or stated]
        self.causes = [
            Expected(
                glossary.preferred(own[0]),
                tuple(
                    dict.fromkeys(
                        self.key(glossary.preferred(s)) for name in own for s in (name, *spellings(name))
                    )
                ),
                tuple(reach(own[-1], writeup.links)),
            )
            for own in names
        ]
        factors = [end for link in writeup.links for end in (link.cause, link.effect) if end]
        self.factors = list(dict.fromkeys(factors + [meaning.meaning for meaning in writeup.meanings]))


def comparable(key: Key, other: Key) -> Key:
    """The terms of `key` that a text with the terms `other` could share.

    Across languages these are identifiers, numbers and the glossary's terms.
    """
    if any(HAN.match(term) for term in other - key):
        return key
    return frozenset(term for term in key if term in other or not HAN.match(term)) or key


def covered(key: Key, other: Key) -> float:
    terms = comparable(key, other)
    return len(terms & other) / len(terms)
