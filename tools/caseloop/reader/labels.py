"""Cutting a sentence down to a phrase or a statement that can be read alone."""

import re
from itertools import pairwise

from caseloop.reader.cues import cues_in, folded, has, pattern, search, without
from caseloop.reader.dates import without_stamp
from caseloop.text.lexicon import NEGATORS, STOP_WORDS
from caseloop.text.terms import HAN, KANA, Vocabulary

LONGEST_LABEL = 30  # words

_WORDS_A_CHARACTER = 0.35  # 200 Chinese or Japanese characters say about as much as 70 words
_SURELY_SPECIFIC = 60  # characters
_CJK = re.compile(f"{HAN.pattern}|{KANA.pattern}")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_PUNCTUATION = re.compile(r"[;。!?]|,(?!\d{3})|:(?=\s|[^\x00-\x7f])|\s[-–—]{1,2}\s|—|(?<=[\u3041-\u309f])、")
_BRACKETS = re.compile(r" ?[(（][^()（）]*[)）]")
_ADDRESS = re.compile(r"(?: (?:at|in|on|see|via))? ?<?(?:https?:|\bwww\.[\w.-]+/)[^\s)>]*>?| ?\(\)")
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
_SMALL_WORDS = STOP_WORDS | NEGATORS
_EDGES = " ,;:.!?-–—，；：。！？．、"


def size(text: str) -> float:
    """Return the length in words. A script without spaces is measured by its characters."""
    return len(text.split()) + (0 if text.isascii() else _WORDS_A_CHARACTER * len(_CJK.findall(text)))


def topics(text: str, vocabulary: Vocabulary) -> frozenset[str]:
    """Return the terms that tell what a text is about."""
    text = without(text, "vague")
    terms = vocabulary.terms(text if text.isascii() else _HIRAGANA.sub(" ", text))  # hiragana is grammar
    return frozenset(term for term in terms if not term[0].isdigit())


def tidy(text: str) -> str:
    """Return the text without the small words and stray marks at either end."""
    text = text.lstrip(_EDGES.replace(".", ""))
    if lead := pattern("lead", text, r"(?:(?:{})[\s,:、]*)+").match(folded(text)):
        text = text[lead.end() :]
    while True:
        text = text.rstrip(_EDGES)
        tail = pattern("tail", text, "(?:{})$").search(folded(text), max(0, len(text) - 24))
        if not tail or (text[tail.start() :].istitle() and text.isascii()):  # "3 May"
            break
        text = text[: tail.start()]
    for opening, closing in ("()", "（）", "“”", "「」"):
        if text.count(opening) > text.count(closing):
            text = text[: text.rindex(opening)].rstrip(_EDGES) or text[1:]
        elif text.count(opening) < text.count(closing):
            text = text.replace(closing, "")
    return text.replace('"', "") if text.count('"') % 2 else text


def without_brackets(text: str) -> str:
    return _BRACKETS.sub("", text)


def news(text: str) -> str:
    """Return what a sentence tells, less when it was, who found it and where to read more."""
    text = " ".join(_without_addresses(_without_addresses(without_stamp(text))).split())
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
    """Return whether it says more than "this" or "a known issue" does."""
    if len(text) > _SURELY_SPECIFIC:
        return any(map(str.isalpha, text))
    return has_words(without(text, "vague", "pronoun"), vocabulary)


def has_words(text: str, vocabulary: Vocabulary) -> bool:
    """Return whether it has a term that is no number."""
    if not text.isascii():
        return any(not term.isdigit() for term in vocabulary.terms(_HIRAGANA.sub(" ", text)))
    return any(word not in _SMALL_WORDS and not word.isdigit() for word in _WORD.findall(text.lower()))


def is_amiss(text: str) -> bool:
    """Return whether it says that something is wrong."""
    if has(text, "all_clear"):
        return has(without(text, "all_clear"), "fault") or (text.isascii() and has(text, "negating"))
    return has(text, "fault", "mistake", "negating")


def name_in(text: str, vocabulary: Vocabulary) -> str:
    """Return the name that the text opens with, up to where its consequences begin."""
    text = tidy(pattern("inserted", text).sub("", _without_addresses(text)))
    ends = pattern("name_end", text, r"[;。]|\s[-–—]{1,2}\s|—|{}").finditer(_masked(text))
    end = next((end.start() for end in ends if is_specific(text[: end.start()], vocabulary)), len(text))
    return shortened(tidy(text[:end]))


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    """Return the text if it fits, and otherwise the run of whole clauses that says most of what is wrong."""
    if size(text) <= longest:
        return text
    if longest == LONGEST_LABEL and size(text := without_brackets(text)) <= longest:
        return text
    lower = _masked(text)
    starts = [0, *(joint.end() for joint in pattern("statement_start", text).finditer(lower))]
    ends = [end for _, end in clause_spans(text)]
    ends += [joint.start() for joint in pattern("statement_start", text).finditer(lower)]
    runs = [tidy(text[start : _last_end(text, start, ends, longest)]) for start in starts]
    return max(runs, key=lambda run: (size(run) > longest / 6, _faults(run)))


def _last_end(text: str, start: int, ends: list[int], longest: int) -> int:
    """Return the last clause's end that fits. Where one clause is too long, it ends before a phrase."""
    phrases = [joint.start() for joint in pattern("phrase_start", text).finditer(folded(text))]
    for places in (ends, phrases):
        fitting = [end for end in places if longest / 4 <= size(text[start:end]) <= longest]
        if start and size(text[start:]) <= longest:
            return len(text)
        if fitting:
            return max(fitting)
    spaces = [space.start() for space in re.finditer(f"\\s|$|{_CJK.pattern}", text)]
    return max((end for end in spaces if size(text[start:end]) <= longest), default=start)


def _without_addresses(text: str) -> str:
    """Return the text without links and empty brackets. Most have none, and the pattern is slow."""
    return _ADDRESS.sub("", text) if "http" in text or "www." in text or "()" in text else text


def _faults(text: str) -> int:
    return sum(has(text, kind) for kind in ("mistake", "fault", "change"))


def _masked(text: str) -> str:
    """Return the text folded, and with nothing in brackets that could end a clause."""
    text = folded(text)
    return _BRACKETS.sub(lambda aside: "_" * len(aside[0]), text) if "(" in text else text
