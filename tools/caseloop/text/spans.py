"""Cutting a sentence into clauses, and a clause down to the phrase that names something."""

import re

from caseloop.text import cues
from caseloop.text.terms import HAN, NEGATOR, NUMBER, WORD, Vocabulary, alternation, fold

_BOUNDARY = re.compile(
    rf"[;。!?]|,(?!\d{{3}})|:(?=\s|[^\x00-\x7f])|\s[-–—]{{1,2}}\s|—|{alternation(cues.JOINTS)}"
)
_ASIDE = re.compile(r" ?[(（][^()（）]*[)）]")
_ITEM = r"[^\s,;:]+(?: [^\s,;:]+){0,3}?"
_LIST = re.compile(rf"\s*(?:{_ITEM} ?, ){{1,8}}(?:{_ITEM} ?,? )?(?:and|or) ")
_CONJUNCTION = re.compile(r",\s*(?:and |or )?|\s(?:and|or|as well as)\s|、|以及")
_LONGEST_ITEM = 6  # words; past that, "and" more likely joins clauses than names


def clauses(text: str) -> list[str]:
    folded, parts, start = fold(text), [], 0
    for boundary in _BOUNDARY.finditer(folded):
        parts.append(text[start : boundary.start()])
        start = boundary.end()
    return [*parts, text[start:]]


def first_clause(text: str, vocabulary: Vocabulary) -> str:
    """The first clause that says something. A list's commas do not end it."""
    text = _ASIDE.sub("", text)
    listed = _LIST.match(text)
    if listed and not any(clause.strip() == "" for clause in clauses(listed[0])[:-1]):
        return listed[0] + clauses(text[listed.end() :])[0]
    return next((clause for clause in clauses(text) if vocabulary.terms(clause)), "")


def last_clause(text: str, vocabulary: Vocabulary) -> str:
    parts = [clause for clause in clauses(_ASIDE.sub("", text)) if vocabulary.terms(clause)]
    if len(parts) > 1 and re.search(r"\b(?:and|or) ", parts[-1]):
        while len(parts) > 1 and len(parts[-2].split()) <= 2 and f"{parts[-2]},{parts[-1]}" in text:
            parts[-2:] = [f"{parts[-2]},{parts[-1]}"]
    return parts[-1] if parts else ""


def items(text: str) -> list[str]:
    """The members of a list of short names, or else the text whole."""
    parts = [part for part in _CONJUNCTION.split(text) if part.strip()]
    return parts if all(len(part.split()) <= _LONGEST_ITEM for part in parts[:-1]) else [text]


def trim(text: str, vocabulary: Vocabulary, *, head: int = 0, tail: int = 0) -> str:
    """From the first word with meaning to the last, or only the `head` or `tail` so many of them."""
    tokens = [token for token in vocabulary.tokens(text) if token.kind in (WORD, NUMBER, NEGATOR)]
    while tokens and tokens[-1].kind == NEGATOR:
        tokens.pop()
    tokens = tokens[:head] if head else tokens[-tail:]
    if not tokens:
        return ""
    start, end = tokens[0].start, tokens[-1].end
    if particle := re.match(r" (?:out|over|off|up|down)\b", text[end:]):
        end += particle.end()
    phrase = text[start:end]
    for opening, closing in ("()", "（）", "[]", "“”", "「」"):
        phrase += closing * (phrase.count(opening) > phrase.count(closing))
    phrase += '"' * (phrase.count('"') % 2 == 1 and text[end : end + 1] == '"')
    return " ".join(phrase.split()) if not HAN.search(phrase) else re.sub(r"\s+", " ", phrase)
