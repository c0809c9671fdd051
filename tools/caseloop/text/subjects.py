"""Finding the subject of an English verb, past relative clauses and insertions."""

import re

from caseloop.text.grammar import AUXILIARIES, is_adverb, is_verb
from caseloop.text.spans import clauses, closing_noun, last_clause, opening_noun, without_asides
from caseloop.text.terms import Vocabulary

_RELATIVE = re.compile(r",? (?:that|which|who)$")
_RELATIVE_CLAUSE = re.compile(r"(?:^|[,;])([^,;]+) (?:that|which|who) (\w+) (?!.*\band$)[^,;]+$")
_DEFINITION = re.compile(r"\s*((?:[\w'-]+ +){1,4})(?:is|are) an? ", re.I)
_NO_NAME = re.compile(r"\b(?:this|that|it|there|here|cause|reason|result|problem|issue)\b", re.I)
_INSERTED = re.compile(r"(?:^|[,;])([^,;]+),[^;]+,$")


def without_next_subject(right: str) -> str:
    """In "A caused B and C caused D", C is not an effect of A."""
    before, joint, subject = right.rpartition(" and ")
    stem = without_helpers(subject)
    return before if joint and stem and len(clauses(subject)) == 1 else right


def without_helpers(left: str) -> str:
    """The words before a verb, less its auxiliaries and adverbs."""
    words = left.split()
    while words and (words[-1] in AUXILIARIES or words[-1] in ("be", "been") or is_adverb(words[-1])):
        words.pop()
    return " ".join(words).removesuffix(" in turn")


def noun_before(left: str, vocabulary: Vocabulary, *, finite: bool, describes: bool) -> tuple[str, bool]:
    """What the verb after `left` speaks of, and whether the sentence's own verb may be still to come."""
    stem = without_helpers(without_asides(left))
    if relative := _RELATIVE.search(stem):
        clause = last_clause(stem[: relative.start()], vocabulary)
        return (left, False) if relative[0].startswith(",") else (_described(clause), True)
    if not finite:
        if describes and _INSERTED.search(stem[-300:]) is None:
            left = _described(last_clause(stem, vocabulary)) or left
        return left, describes
    if inserted := _INSERTED.search(stem[-300:]):  # "the fan, a cheap one, caused…"
        return inserted[1], False
    if (inner := _RELATIVE_CLAUSE.search(stem[-300:])) and (is_verb(inner[2]) or inner[2].endswith("ed")):
        return inner[1], False  # "cracks that appear in winter are caused by…"
    if stem.endswith(" and") and (subject := opening_noun(stem)) != stem:  # "the fan is old and causes…"
        return subject, False
    return left, False


def _described(clause: str) -> str:
    """What words after the clause would describe. In "rust is a coating caused by…", that is the rust."""
    noun, defined = closing_noun(clause), _DEFINITION.match(clause)
    is_defined = defined and len(clause) - len(noun) <= defined.end() and not _NO_NAME.search(defined[1])
    return defined[1] if defined and is_defined else noun
