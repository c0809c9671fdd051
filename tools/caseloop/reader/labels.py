"""Cutting a chosen sentence down to a label that stands alone."""

import re
from itertools import pairwise

from caseloop.reader.cues import cues_in, folded, has, pattern, search, without
from caseloop.reader.dates import without_stamp
from caseloop.text.lexicon import NEGATORS, STOP_WORDS
from caseloop.text.terms import HAN, Vocabulary

LONGEST = 30  # words
_SURELY_SPECIFIC = 60  # characters

_PUNCTUATION = re.compile(r"[;。!?]|,(?!\d{3})|:(?=\s|[^\x00-\x7f])|\s[-–—]{1,2}\s|—")
_BRACKETS = re.compile(r" ?[(（][^()（）]*[)）]")
_ADDRESS = re.compile(r"\(?<?https?:\S+")
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
_SMALL_WORDS = STOP_WORDS | NEGATORS
_EDGES = " ,;:.!?-–—，；：。！？．、"


def tidy(text: str) -> str:
    """Without the small words and marks at either end."""
    text = text.lstrip(_EDGES.replace(".", ""))
    if lead := pattern("lead", r"(?:(?:{})[\s,:]*)+").match(folded(text)):
        text = text[lead.end() :]
    while True:
        text = text.rstrip(_EDGES)
        tail = pattern("tail", "(?:{})$").search(folded(text), max(0, len(text) - 14))
        if not tail or text[tail.start() :].istitle():  # "3 May"
            break
        text = text[: tail.start()]
    for opening, closing in ("()", "（）", "“”"):
        if text.count(opening) > text.count(closing):
            text = text[: text.rindex(opening)].rstrip(_EDGES) or text[1:]
        elif text.count(opening) < text.count(closing):
            text = text.replace(closing, "")
    return text.replace('"', "") if text.count('"') % 2 else text


def without_brackets(text: str) -> str:
    return _BRACKETS.sub("", text)


def news(text: str) -> str:
    """What a sentence tells, less when it was, who found it and where to read more."""
    text = " ".join(_ADDRESS.sub("", without_stamp(text)).split())
    telling = search("telling", text)
    return text[telling.end() :] if telling and len(text) > telling.end() + 1 else text


def clause_spans(text: str) -> list[tuple[int, int]]:
    lower = _masked(text)
    marks = [mark.span() for mark in _PUNCTUATION.finditer(lower)]
    marks += [cue[:2] for cue in cues_in(text).get("joint", ()) if lower[cue.start] != "_"]
    ends = pairwise([(0, 0), *sorted(marks), (len(text), len(text))])
    return [(before[1], after[0]) for before, after in ends if text[before[1] : after[0]].strip()]


def clauses(text: str) -> list[str]:
    return [text[start:end] for start, end in clause_spans(text)]


def is_specific(text: str, vocabulary: Vocabulary) -> bool:
    """Whether it says more than "this" or "a known issue" does."""
    if len(text) > _SURELY_SPECIFIC:
        return any(map(str.isalpha, text))
    return has_words(without(text, "vague", "pronoun"), vocabulary)


def has_words(text: str, vocabulary: Vocabulary) -> bool:
    """Whether it has a term that is no number."""
    if not text.isascii():
        return any(not term.isdigit() for term in vocabulary.terms(text))
    return any(word not in _SMALL_WORDS and not word.isdigit() for word in _WORD.findall(text.lower()))


def is_amiss(text: str) -> bool:
    """Whether it says that something is wrong."""
    if has(text, "clear"):
        return has(without(text, "clear"), "fault") or (text.isascii() and has(text, "negating"))
    return has(text, "fault", "slip", "negating")


def name_in(text: str, vocabulary: Vocabulary) -> str:
    """The name that the text opens with, up to where its consequences begin."""
    text = tidy(pattern("inserted").sub("", _ADDRESS.sub("", text)))
    lower = _masked(text)
    ends = [end.start() for end in pattern("name_end", r"[;。]|\s[-–—]{1,2}\s|—|{}").finditer(lower)]
    for cue in cues_in(text).get("sequel", ()):
        is_inner = cue.phrase in ("which", "so") and not lower.endswith(", ", 0, cue.start)
        is_governed = re.search(
            r"\b(?:in|of|on|to|for|by|with|at|from) $", lower[: cue.start][-6:]
        )  # "in which"
        if (
            lower[cue.start] != "_"
            and not is_governed
            and (not is_inner or _says_enough(text[: cue.start], vocabulary))
        ):
            ends.append(cue.start)
    end = next((end for end in sorted(ends) if is_specific(text[:end], vocabulary)), len(text))
    return shortened(tidy(text[:end]))


def statement_in(sentence: str, vocabulary: Vocabulary) -> str:
    """What a sentence says is wrong, without the clauses that only set the scene."""
    text = news(sentence)
    starts = [0, *(mark.end() for mark in re.finditer(r", (?!and |or )|,(?=[^\d ])|; ", _masked(text)))]
    parts = [(start, text[start:end]) for start, end in pairwise([*starts, len(text)])]
    if HAN.search(text):
        start = next((start for start, part in parts if is_amiss(part)), None)
        plain = (start for start, part in parts if not search("setting", part))
        return name_in(text[next(plain, 0) if start is None else start :], vocabulary)
    if folded(text).startswith(("if ", "when ")) and len(parts) > 1 and is_amiss(parts[0][1]):
        return name_in(parts[0][1], vocabulary)
    if (
        len(parts) > 1
        and search("setting", parts[0][1])
        and not has(parts[0][1], "fault", "slip", "changing")
    ):
        text = news(text[parts[1][0] :])
    name = name_in(text, vocabulary)
    return name if is_amiss(name) or not is_amiss(text) else shortened(tidy(text))


def standing_alone(label: str, before: str, after: str, vocabulary: Vocabulary) -> str:
    """The label, with what it leans on in the sentence before, or only announces of the sentence after."""
    parts = [label]
    if leaning := search("leaning", label):
        noun = set(vocabulary.terms(leaning[1] or ""))
        named = (part for part in clauses(news(before)) if noun and noun <= set(vocabulary.terms(part)))
        parts.insert(0, tidy(next(named, "")) if leaning[1] else statement_in(before, vocabulary))
    elif search("announcing", label) and not has(after, "curing", "recovered", "planning", "responding"):
        parts.append("" if search("announcing", told := statement_in(after, vocabulary)) else told)
    joined = "; ".join(parts)
    fits = len(joined.split()) <= LONGEST and all(
        is_specific(part, vocabulary) for part in parts if part != label
    )
    return joined if fits else label


def shortened(text: str) -> str:
    """At most `LONGEST` words, ending where a clause does if one ends late enough."""
    if len(text.split()) > LONGEST:
        text = without_brackets(text)
    words = text.split()
    if len(words) <= LONGEST and len(HAN.findall(text)) <= 2 * LONGEST:
        return text
    limit = min(len(" ".join(words[:LONGEST])), 2 * LONGEST if HAN.search(text) else len(text))
    ends = [end for _, end in clause_spans(text)] + [
        joint.start() for joint in re.finditer(" and | that ", text)
    ]
    return tidy(text[: max((end for end in ends if limit / 2 <= end <= limit + 1), default=limit)])


def _says_enough(text: str, vocabulary: Vocabulary) -> bool:
    return is_amiss(text) and len(vocabulary.terms(text)) > 3


def _masked(text: str) -> str:
    """Folded, and with nothing in brackets that could end a clause."""
    return _BRACKETS.sub(lambda aside: "_" * len(aside[0]), folded(text))
