"""A case and its findings, as terms in which an agent's words can be looked up."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial

from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.stages.judge.findings import Findings
from caseloop.text.names import Key, key_of, spellings
from caseloop.text.quotes import gist
from caseloop.text.terms import HAN, WORD, Token, Vocabulary, fault_terms
from caseloop.text.wordings import read_wording

_REMEMBERED = 16384  # texts
_LONGEST_GLOSSED = 6  # words; brackets in a longer name hold an aside, and no other name for it
_DIGIT = re.compile(r"(?<!\w)\d")
_GLOSSED_IDENTIFIER = re.compile(r"\w+_\w+(?= \()", re.ASCII)


class Terms(Vocabulary):
    """A vocabulary in which everyday words for one fault, such as "stuck" and "jammed", are one term."""

    def __init__(self, glossary: Glossary) -> None:
        super().__init__(glossary.groups)
        self._plain = Vocabulary(glossary.groups)
        self._state = lru_cache(_REMEMBERED)(self._state_of)
        self.key = lru_cache(_REMEMBERED)(partial(key_of, vocabulary=self))

    def tokens(self, text: str) -> list[Token]:
        return [
            replace(each, term=state) if each.kind == WORD and (state := self._state(each.raw)) else each
            for each in self._plain.tokens(text)
        ]

    def _state_of(self, word: str) -> str:
        found = read_wording(word, self._plain)
        return found.states[0] if len(found.states) == len(found.key) == 1 else ""


_terms = lru_cache(maxsize=2)(Terms)


class Expert:
    """`names` has, for each cause's label, all that an agent may call it. Guesses count as one cause."""

    def __init__(self, case: Case, findings: Findings, glossary: Glossary) -> None:
        self.case, self.findings, self.vocabulary = case, findings, _terms(glossary)
        self.key = self.vocabulary.key
        self.observed = [text for line in case.query.split("\n") if (text := line.strip())]
        self.names: dict[str, list[str]] = {}
        for cause in findings.causes:
            label = glossary.preferred((findings.causes[0] if findings.is_guess else cause).label)
            own = (each for name in (cause.label, *cause.aliases) for each in _spellings(name))
            self.names.setdefault(label, []).extend(dict.fromkeys(map(glossary.preferred, own)))

    def is_quoted(self, text: str) -> bool:
        """Tell whether the text stands in the case, word for word."""
        return gist(text) in self._gist

    def backs(self, text: str) -> bool:
        """Tell whether the text names a step of the expert's account, or something that was observed.

        Without the query, only the report's readings count as observed.
        """
        steps = [end for link in self.findings.links for end in link]
        key = self.key(text) - {"high", "low"}
        is_excluded = any(self.share(name, text) == 1 for name in self.findings.excluded)
        seen = self.observed or [line for line in self.case.report.splitlines() if _DIGIT.search(text)]
        return not is_excluded and any(key <= self.key(each) for each in (*steps, *seen))

    def is_upstream(self, text: str) -> bool:
        """Tell whether the expert too gives the text as what led to a root cause."""
        names = {name for own in self.names.values() for name in own}
        return any(effect in names and self.share(cause, text) == 1 for cause, effect in self.findings.links)

    def comparable(self, name: str, text: str) -> Key:
        """Return the name's terms that the text could have. Across scripts, those are its identifiers."""
        key = self.key(name)
        shared = frozenset(term for term in key if not HAN.match(term) or term in self.key(text))
        return key if HAN.search(text) or shared <= fault_terms() else shared

    def share(self, name: str, text: str) -> float:
        """Return how much of the name the text has, from 0 to 1."""
        key = self.comparable(name, text)
        return len(key & self.key(text)) / len(key)

    def mentioned(self, names: Iterable[str], lines: Iterable[str]) -> list[str]:
        """Return the names of which some line has at least half."""
        lines = list(lines)
        return [name for name in names if any(self.share(name, line) >= 0.5 for line in lines)]

    @cached_property
    def _gist(self) -> str:
        return gist(f"{self.case.title}\n{self.case.report}\n{self.case.query}")


def _spellings(name: str) -> list[str]:
    """Return the name, and its code and its gloss alone if it has them: "E4: pump stalled"."""
    main, *others = spellings(name)
    identifier = _GLOSSED_IDENTIFIER.match(name)
    if len(main.split()) > _LONGEST_GLOSSED:
        others = [code for code in others if name.startswith(code)]
    return [name, main, *others, *([identifier[0]] if identifier else [])]
