"""Cutting a sentence into clauses, and a clause down to the phrase that names something."""

import re
from itertools import pairwise, takewhile

from caseloop.text import cues
from caseloop.text.grammar import ARTICLES, AUXILIARIES, PREPOSITIONS, PRONOUNS, is_adverb, is_verb
from caseloop.text.terms import HAN, NEGATOR, NUMBER, WORD, Vocabulary, alternation, fold

_BOUNDARY = re.compile(
    rf"[;。!?]|,(?!\d{{3}})|:(?=\s|[^\x00-\x7f])|\s[-–—]{{1,2}}\s|—|{alternation(cues.JOINTS)}"
)
_ASIDE = re.compile(r" ?[(（][^()（）]*[)）]")
_ITEM = r"[^\s,;:]+(?: [^\s,;:]+){0,3}?"
_LIST = re.compile(rf"\s*(?:{_ITEM} ?, ){{1,8}}(?:{_ITEM} ?,? )?(?:and|or) ")
_CONJUNCTION = re.compile(r",\s*(?:and |or )?|\s(?:and/or|and|or|as well as)\s|、|以及")
_EXAMPLES = re.compile(rf"(?<=\w)(?<!look)(?<!looks)(?<!looked),? {alternation(cues.EXAMPLES)}")
_WORD = re.compile(r"\S+")
_LINKING = PREPOSITIONS | {"and", "or", "both", "all", "as"}
_LONGEST_ITEM = 6  # words; past that, "and" more likely joins clauses than names


def clauses(text: str) -> list[str]:
    folded, parts, start = fold(text), [], 0
    for boundary in _BOUNDARY.finditer(folded):
        parts.append(text[start : boundary.start()])
        start = boundary.end()
    return [*parts, text[start:]]


def first_clause(text: str, vocabulary: Vocabulary) -> str:
    """The first clause that says something. A list's commas do not end it."""
    text = without_examples(without_asides(text))
    listed = _LIST.match(text)
    if listed and len(clauses(listed[0])) == listed[0].count(",") + 1:
        return listed[0] + clauses(text[listed.end() :])[0]
    return next((clause for clause in clauses(text) if vocabulary.terms(clause)), "")


def last_clause(text: str, vocabulary: Vocabulary) -> str:
    parts = [clause for clause in clauses(_ASIDE.sub("", text)) if vocabulary.terms(clause)]
    if len(parts) > 1 and re.search(r"\b(?:and|or) ", parts[-1]):
        while len(parts) > 1 and _is_member(parts[-2]) and f"{parts[-2]},{parts[-1]}" in text:
            parts[-2:] = [f"{parts[-2]},{parts[-1]}"]
    return parts[-1] if parts else ""


def without_asides(text: str) -> str:
    return _ASIDE.sub("", text)


def without_examples(text: str) -> str:
    examples = _EXAMPLES.search(text)
    return text[: examples.start()] if examples else text


def closing_noun(text: str) -> str:
    """The noun phrase that ends a clause: "the crack in the wall", of "we found the crack in the wall"."""
    found = list(_WORD.finditer(text))
    lowered = [word[0].lower() for word in found]
    for index in range(len(found) - 2, -1, -1):
        if lowered[index] in AUXILIARIES or lowered[index] in PRONOUNS:
            return text[found[index].end() :]
        before = lowered[index - 1] if index else "of"
        if lowered[index] in ARTICLES and before not in _LINKING and not before.endswith(","):
            return text[found[index].start() :]
    return text


def opening_noun(text: str) -> str:
    """The noun phrase that opens a clause, up to its verb."""
    for word, following in pairwise(_WORD.finditer(f"{text} .")):
        takes_object = word[0].endswith("ed") and following[0] in ARTICLES
        if (word[0] in AUXILIARIES or takes_object) and text[: word.start()].strip():
            return text[: word.start()]
    return text


def items(text: str, *, opens: bool = True) -> list[str]:
    """The members of a list of short names, or else the text whole.

    The list `opens` the text, and a further clause may follow it; or else it closes the text.
    """
    parts = [part for part in _CONJUNCTION.split(text) if part.strip()]
    if not parts or any(len(part.split()) > _LONGEST_ITEM for part in parts[:-1]):
        return [text]
    if not opens and (len(parts[-1].split()) > _LONGEST_ITEM or any(map(_has_verb, parts[1:]))):
        return [text]
    if len(parts) == 2 and text.startswith(f"{parts[0]}, and ") and len(parts[1].split()) > 3:
        return parts[:1]  # after a comma, "and" more likely opens a clause
    if opens:
        parts[1:] = takewhile(lambda part: not _is_predicate(part), parts[1:])
    first, last = parts[0].lower().split(), parts[-1].lower().split()
    # In "wear of the belt and pulley", "and" joins the two things worn.
    if len(parts) > 1 and PREPOSITIONS.intersection(first[1:]) and len(last) <= 2 and last[0] not in ARTICLES:
        return [text[: text.rindex(parts[-1]) + len(parts[-1])]]
    return parts


def _is_member(text: str) -> bool:
    words = text.lower().split()
    return len(words) <= 3 and words[0] not in PREPOSITIONS and not _is_predicate(text)


def _has_verb(text: str) -> bool:
    return not AUXILIARIES.isdisjoint(text.split()[:-1])


def _is_predicate(text: str) -> bool:
    words = [word for word in text.lower().split() if not is_adverb(word)]
    return (
        not words
        or _has_verb(text)
        or is_verb(words[0])
        or words[0] in PRONOUNS
        or words[0] in PREPOSITIONS
        or (len(words) > 1 and words[1] in ARTICLES and words[0] not in _LINKING)
    )


def trim(text: str, vocabulary: Vocabulary, *, head: int = 0, tail: int = 0) -> str:
    """From the first word with meaning to the last, or only the `head` or `tail` so many of them."""
    tokens = [token for token in vocabulary.tokens(text) if token.kind in (WORD, NUMBER, NEGATOR)]
    while tokens and tokens[-1].kind == NEGATOR:
        tokens.pop()
    tokens = tokens[:head] if head else tokens[-tail:]
    if not tokens:
        return ""
    start, end = tokens[0].start, tokens[-1].end
    if particle := re.match(r" (?:(?:out|over|off|up|down)\b|A\b(?! [a-z]))", text[end:]):
        end += particle.end()
    phrase = text[start:end]
    for opening, closing in ("()", "（）", "[]", "“”", "「」"):
        phrase += closing * (phrase.count(opening) > phrase.count(closing))
    phrase += '"' * (phrase.count('"') % 2 == 1 and text[end : end + 1] == '"')
    return " ".join(phrase.split()) if not HAN.search(phrase) else re.sub(r"\s+", " ", phrase)
