"""What the expert's report holds for a diagnosis to be measured against."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.reading import Reading
from caseloop.reader.agent_report import Claim
from caseloop.reader.chains import mentions, reach
from caseloop.text.measurements import Measure, read_measures
from caseloop.text.names import Key, key_of, spellings
from caseloop.text.terms import HAN, WORD, Token, Vocabulary, fault_terms, fold
from caseloop.text.wordings import read_wording

_REMEMBERED = 16384  # texts
_LONGEST_GLOSSED = 6  # words; brackets in a longer name hold an aside, and no other name for it


class Expected(NamedTuple):
    """A root cause. An agent may call it by any of `names`, whose `keys` hold `terms` in all.

    `effects` are downstream of it.
    """

    label: str
    names: tuple[str, ...]
    keys: tuple[Key, ...]
    terms: Key
    effects: tuple[str, ...]


class Figures(NamedTuple):
    """The measurements of one sentence."""

    sentence: str
    measures: list[Measure]


class Terms(Vocabulary):
    """Remembers each text's tokens and key. If `loose`, everyday words for one fault are one term."""

    def __init__(self, glossary: Glossary, *, loose: bool) -> None:
        super().__init__(glossary.groups)
        self._plain, self._loose = Vocabulary(glossary.groups), loose
        self._read = lru_cache(_REMEMBERED)(self._tokens)
        self._state = lru_cache(_REMEMBERED)(self._state_of)
        self.key = lru_cache(_REMEMBERED)(partial(key_of, vocabulary=self))

    def tokens(self, text: str) -> list[Token]:
        return self._read(text)

    def _tokens(self, text: str) -> list[Token]:
        tokens = self._plain.tokens(text)
        for index, token in enumerate(tokens if self._loose else ()):
            if token.kind == WORD and (state := self._state(token.raw)):
                tokens[index] = token._replace(term=state)
        return tokens

    def _state_of(self, word: str) -> str:
        found = read_wording(word, self._plain)
        return found.states[0] if len(found.states) == len(found.key) == 1 else ""


class Expert:
    def __init__(self, case: Case, reading: Reading, vocabulary: Terms, glossary: Glossary) -> None:
        self.case, self.reading, self.vocabulary, self.key = case, reading, vocabulary, vocabulary.key
        self.observed = [text for line in case.query.split("\n") if (text := line.strip())]
        self.lines = {*self.observed, *map(str.strip, case.report.split("\n"))} - {""}
        signs = {symptom.label for symptom in reading.symptoms}
        self.links = [link for link in reading.links if not (link.inferred and link.effect in signs)]
        self._is_chinese = bool(HAN.search(case.report))
        self.fixes = [fix.label for fix in reading.fixes]
        self.names_cause = reading.names_cause or bool(case.root_causes)
        sure = [cause.label for cause in reading.causes if not cause.doubtful]
        if not self.names_cause:  # it is still about something, which its guesses or its opening tell
            opening = [*filter(None, (case.title, reading.title)), *(s.text for s in reading.sentences[:1])]
            guesses = tuple(cause.label for cause in reading.causes) or tuple(opening)
            groups = [guesses] if guesses else []
        elif len(case.root_causes) == len(sure) == 1:
            groups = [(case.root_causes[0], *sure)]
        else:
            groups = [(label,) for label in case.root_causes or sure]
        self.causes: list[Expected] = []
        for own in groups:
            names = tuple(dict.fromkeys(glossary.preferred(s) for n in own for s in _spellings(n)))
            keys = tuple(dict.fromkeys(map(self.key, names)))
            effects = tuple(reach(own[-1], self.links)) if self.names_cause else ()
            self.causes.append(Expected(names[0], names, keys, frozenset().union(*keys), effects))

    def cause_called(self, claim: Claim) -> Expected | None:
        """The cause whose very name the claim is. A guess may be any words of the report."""
        if claim.doubtful and not self.names_cause and self.has_said(claim.text):
            return self.causes[0]
        text = _squeezed(claim.text)
        return next((cause for cause in self.causes if text in map(_squeezed, cause.names)), None)

    def has_said(self, line: str) -> bool:
        """Whether the line is quoted from the case."""
        return line in self.lines or _squeezed(line) in self._text

    def knows(self, words: Iterable[Token]) -> bool:
        """Whether the case has any of the words."""
        return any(each.term in self._terms for each in words)

    def speaks(self, words: Iterable[Token]) -> bool:
        """Whether the words are in the script of the report."""
        return all(bool(HAN.match(each.raw)) == self._is_chinese for each in words if each.kind == WORD)

    def is_upstream(self, text: str) -> bool:
        """Whether the expert too gives it as what led to a cause."""
        names = {name for cause in self.causes for name in cause.names}
        key = self.key(text)
        return any(link.effect in names and mentions(self.key(link.cause), key) for link in self.links)

    @cached_property
    def downstream(self) -> Key:
        """The terms of the effects and the symptoms, apart from the causes' own."""
        texts = [*(e for cause in self.causes for e in cause.effects), *self.observed]
        texts += [symptom.label for symptom in self.reading.symptoms]
        return frozenset().union(*map(self.key, texts)).difference(*(cause.terms for cause in self.causes))

    @cached_property
    def _text(self) -> str:
        told = (each.text for each in self.reading.sentences)
        return _squeezed(" | ".join((self.case.title, *self.observed, *told)))

    @cached_property
    def _terms(self) -> Key:
        told = (each.text for each in self.reading.sentences)
        return frozenset().union(*map(self.key, (*self.observed, *told)))

    @cached_property
    def figures(self) -> list[Figures]:
        """What the expert measured. Pasted output, the query's lines and fixes are left out."""
        told = (each.text for each in self.reading.sentences if each.role not in ("output", "fix", "aside"))
        texts = [text for text in told if text not in self.observed and any(map(str.isdigit, text))]
        found = (Figures(text, read_measures(text, self.vocabulary.tokens(text))[0]) for text in texts)
        return [each for each in found if each.measures]

    @cached_property
    def factors(self) -> list[Key]:
        """All that the expert gives a part in the incident, besides its causes."""
        names = [end for link in self.links for end in (link.cause, link.effect) if end]
        names += [meaning.meaning for meaning in self.reading.meanings]
        roots = {root.label for root in self.reading.causes if not root.doubtful}
        names += [root.label for root in self.reading.causes if not self.case.root_causes]
        return [self.key(name) for name in dict.fromkeys(names) if name not in roots]

    @cached_property
    def steps(self) -> dict[str, list[str]]:
        """What follows from the causes, and the signs of any of it, each with what the expert ties it to."""
        effects = [effect for cause in self.causes for effect in cause.effects]
        steps: dict[str, list[str]] = {effect: [] for effect in effects}
        for link in self.links:
            if link.effect in steps:
                own = [name for cause in self.causes if link.cause in cause.names for name in cause.names]
                steps[link.effect] += own or [link.cause]
        chain = [*map(self.key, effects), *(key for cause in self.causes for key in cause.keys)]
        for each in self.reading.meanings if self.names_cause else ():
            if any(mentions(self.key(each.meaning), key) for key in chain):
                steps.setdefault(each.sign, []).append(each.meaning)
        return steps


def _squeezed(text: str) -> str:
    return " ".join(fold(text).replace("\\", "").replace("`", "").split()).strip(".。… ")


def identifier_of(name: str) -> str:
    """The identifier that a name opens with and then glosses: "disk_full (no space)", or "E17: no signal"."""
    glossed = re.match(r"\s*(\w+_\w+(?= \()|[A-Z]+\d+(?=: ))", name, re.ASCII)
    return glossed[1] if glossed else ""


def _spellings(name: str) -> list[str]:
    """An identifier that is glossed in brackets is a name by itself, whatever follows the gloss."""
    main, *others = spellings(name)
    others = others if len(main.split()) <= _LONGEST_GLOSSED else []
    return [name, main, *others, *filter(None, [identifier_of(name)])]


def comparable(key: Key, other: Key) -> Key:
    """The terms of `key` that a text with the terms `other` could share.

    Across languages these are identifiers, numbers and the glossary's terms.
    """
    if all(map(str.isascii, key)) or any(HAN.match(term) for term in other - key):
        return key
    shared = frozenset(term for term in key if term in other or not HAN.match(term))
    return key if shared <= fault_terms() else shared


def covered(key: Key, other: Key) -> float:
    terms = comparable(key, other)
    return len(terms & other) / len(terms)
