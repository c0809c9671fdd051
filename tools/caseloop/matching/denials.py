"""What a query says is not there, or not to blame."""

import re
from functools import lru_cache
from typing import NamedTuple

from caseloop.formats.diagnosis import RULED_OUT
from caseloop.matching.observations import DENIED, Statement
from caseloop.text import lexicon
from caseloop.text.negation import denials
from caseloop.text.terms import fault_terms, fold

_ANSWERED_NO = re.compile(rf"\W*{RULED_OUT}", re.IGNORECASE)
_COPULA = re.compile(r"(?:\b(?:is|was|are|were)|'s) ?(?:not|n't) (?:the|an?|our|its|their) $")


class Dismissal(NamedTuple):
    """The `terms` at `start:end` of a statement are absent or healthy.

    It `acquits` them if it says that they are not to blame, as "we ruled out X" and "it is not the X" do.
    """

    start: int
    end: int
    terms: frozenset[str]
    acquits: bool


@lru_cache(maxsize=4096)
def dismissals(statement: Statement) -> tuple[Dismissal, ...]:
    """Return the statement's dismissals. A negation that tells of a fault ("did not start") is none."""
    text = statement.text
    if _ANSWERED_NO.match(statement.line):
        start = prefix.end() if (prefix := _ANSWERED_NO.match(text)) else 0
        return (Dismissal(0, len(text), _terms(statement, start, len(text)), True),)
    if not any(word.term.startswith(DENIED) for word in statement.words):
        return ()
    found, folded = [], fold(text)
    for denial in denials(text):
        words = [word for word in statement.words if denial.start <= word.start < denial.end]
        if not words:
            continue
        terms = _terms(statement, denial.start, denial.end)
        cue = set(folded[denial.cue_start : denial.cue_end].split())
        is_named = bool(_COPULA.search(folded[max(0, words[0].start - 20) : words[0].start]))
        is_trouble = terms & (fault_terms() - {"low"}) or any(word.raw in lexicon.TROUBLES for word in words)
        if denial.dismissal or is_named or (is_trouble and not cue & lexicon.INABILITIES):
            span = min(denial.start, denial.cue_start), max(denial.end, denial.cue_end)
            acquits = is_named or (denial.dismissal and not cue & lexicon.ALL_CLEAR)
            found.append(Dismissal(*span, terms, acquits))
    return tuple(found)


def asserted(statement: Statement) -> str:
    """Return the statement's text without what it dismisses, or nothing if no word is left."""
    if not (spans := dismissals(statement)):
        return statement.text
    if all(any(each.start <= word.start < each.end for each in spans) for word in statement.words):
        return ""
    text = statement.text
    for each in spans:
        text = text[: each.start] + " " * (each.end - each.start) + text[each.end :]
    return " ".join(text.split())


def _terms(statement: Statement, start: int, end: int) -> frozenset[str]:
    return frozenset(word.term.removeprefix(DENIED) for word in statement.words if start <= word.start < end)
