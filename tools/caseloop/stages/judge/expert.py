"""What the expert's report holds for a diagnosis to be measured against."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.reader.chains import mentions, reach
from caseloop.reader.report import read_report
from caseloop.text.measurements import Measure, read_measures
from caseloop.text.names import Key, spellings
from caseloop.text.terms import HAN, Vocabulary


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


class Expert:
    def __init__(
        self, case: Case, vocabulary: Vocabulary, glossary: Glossary, key: Callable[[str], Key]
    ) -> None:
        self.case, self.vocabulary, self.key = case, vocabulary, key
        self.observed = [text for line in case.query.split("\n") if (text := line.strip())]
        self.lines = {*self.observed, *map(str.strip, case.report.split("\n"))} - {""}
        self.reading = reading = read_report(case.report, vocabulary)
        signs = {symptom.label for symptom in reading.symptoms}
        self.links = [link for link in reading.links if not (link.inferred and link.effect in signs)]
        self.fixes = [fix.label for fix in reading.fixes]
        self.names_cause = reading.names_cause or bool(case.root_causes)
        sure = [cause.label for cause in reading.causes if not cause.doubtful]
        # A report that names no cause is still about something, which its guess or its opening tells.
        stated = (
            sure or [*(cause.label for cause in reading.causes), *(s.text for s in reading.sentences)][:1]
        )
        if len(case.root_causes) == 1 and len(stated) == 1 and reading.names_cause:
            groups = [(case.root_causes[0], *stated)]
        else:
            groups = [(label,) for label in case.root_causes or stated]
        self.causes = []
        for own in groups:
            names = tuple(dict.fromkeys(glossary.preferred(s) for n in own for s in _spellings(n)))
            keys = tuple(dict.fromkeys(map(key, names)))
            effects = tuple(reach(own[-1], self.links))
            self.causes.append(Expected(names[0], names, keys, frozenset().union(*keys), effects))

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
        roots = {root.label for root in self.reading.causes}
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
        for each in self.reading.meanings:
            if any(mentions(self.key(each.meaning), key) for key in chain):
                steps.setdefault(each.sign, []).append(each.meaning)
        return steps

    @cached_property
    def statements(self) -> list[Key]:
        return list(map(self.key, {*self.observed, *(each.text for each in self.reading.sentences)}))


def identifier_of(name: str) -> str:
    """The identifier that a name opens with and then glosses, as in "disk_full (no space left)"."""
    glossed = re.match(r"\s*(\w+_\w+) \(", name, re.ASCII)
    return glossed[1] if glossed else ""


def _spellings(name: str) -> list[str]:
    """An identifier that is glossed in brackets is a name by itself, whatever follows the gloss."""
    return [name, *spellings(name), *filter(None, [identifier_of(name)])]


def comparable(key: Key, other: Key) -> Key:
    """The terms of `key` that a text with the terms `other` could share.

    Across languages these are identifiers, numbers and the glossary's terms.
    """
    if all(map(str.isascii, key)) or any(HAN.match(term) for term in other - key):
        return key
    return frozenset(term for term in key if term in other or not HAN.match(term)) or key


def covered(key: Key, other: Key) -> float:
    terms = comparable(key, other)
    return len(terms & other) / len(terms)
