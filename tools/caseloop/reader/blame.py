"""The label for the cause that one sentence gives."""

import re
from collections.abc import Sequence

from caseloop.reader.cues import has, pattern, search, without
from caseloop.reader.labels import (
    LONGEST_LABEL,
    clauses,
    has_words,
    is_amiss,
    is_specific,
    name_in,
    news,
    shortened,
    size,
    tidy,
    topics,
)
from caseloop.reader.links import CausalStep
from caseloop.text.names import is_unknown
from caseloop.text.terms import Vocabulary, has_digit

_BRIEF = 7  # words, in a sentence that only comments on the one before
_ENOUGH_TOPICS = 4  # for "this key was erased by the nightly job" to be understood alone
_BARE_NAME = 3  # words
_LONGEST_ADMISSION = 16  # words


def named_causes(sentence: str, vocabulary: Vocabulary) -> list[str]:
    """Return what the sentence itself calls the cause, as in "the root cause was X"."""
    if not (text := _named(sentence)):
        return []
    is_plural = search("several", sentence.partition(text)[0])
    parts = pattern("between_causes", text).split(text) if is_plural else [text]
    return [label for part in parts if (label := given_cause(part, vocabulary))]


def given_cause(text: str, vocabulary: Vocabulary) -> str:
    """Return the label in words that are given as the cause, or nothing if they deny one or know of none."""
    if instead := search("instead", text):
        text = text[instead.start(1) :]
    elif admits_no_cause(text, vocabulary) or search("denial", text) or search("promise", text):
        return ""
    if affirmed := search("affirmed", text):
        text = text[: affirmed.start()]
    if admits_no_cause(label := name_in(text, vocabulary), vocabulary):
        return ""
    # "Root cause: bug" is an answer too, and so is "error 502".
    is_bare = label.isascii() and label.isalpha() and has(label, "fault", "change")
    return (
        label if is_bare or re.fullmatch(r"[^\W\d]+ #?\d+", label) or is_specific(label, vocabulary) else ""
    )


def admits_no_cause(text: str, vocabulary: Vocabulary) -> bool:
    """Return whether words that stand where the cause should only say that it has not been found."""
    if is_unknown(text):
        return True
    if size(text) > _LONGEST_ADMISSION or not has(text, "unknown", "negating"):
        return False
    rest = without(text, "unknown", "negating", "inquiry", "naming")
    return not has_words(rest, vocabulary) and not has_digit(rest)  # "404 not found" names something


def terse_label(sentence: str, steps: Sequence[CausalStep], vocabulary: Vocabulary) -> str:
    """Return the bare name of what a note or a verdict blames. Such names recur, so causes merge."""
    effects = {step.effect for step in steps}
    roots = [step for step in steps if step.cause and step.cause not in effects]
    root = min(roots, key=lambda step: step.mood != "confirmed", default=None)
    if root and root.is_backward:
        return given_cause(root.source, vocabulary)
    text = news(root.source if root else _without_question(sentence))
    parts = [part for part in clauses(text) if is_amiss(part) or not search("setting", part.strip())]
    start = next(filter(is_amiss, parts), "") if not text.isascii() else ""
    if start and start != parts[0] and search("fragment", start):  # its subject is in an earlier clause
        return full_label(sentence, steps, vocabulary)
    start = start or next(iter(parts), "")
    if search("opens_with_reason", text) and is_amiss(start):  # "If X, Y"
        return given_cause(start, vocabulary)
    return given_cause(text[text.find(start) :], vocabulary)


def full_label(sentence: str, steps: Sequence[CausalStep], vocabulary: Vocabulary) -> str:
    """Return the whole statement that a sentence makes, less an opening such as "this was caused by"."""
    blamed = next((step.source for step in steps[:1] if step.is_backward and not step.effect), "")
    named = _named(sentence)
    if instead := search("instead", named):
        named = named[instead.start(1) :]
    text = named or (blamed if len(clauses(sentence.partition(blamed or ".")[0])) < 2 else "")
    text = news(text or _without_question(sentence))
    # "Due to X, Y" needs its opening.
    whole = text.rstrip(". ") if search("opens_with_reason", text) else tidy(text)
    if size(whole) > LONGEST_LABEL and (reason := next((s.source for s in steps if s.is_backward), "")):
        whole = tidy(news(reason)) if len(topics(reason, vocabulary)) >= _ENOUGH_TOPICS else whole
    label = shortened(whole)
    return label if is_specific(label, vocabulary) and not admits_no_cause(label, vocabulary) else ""


def standing_alone(label: str, before: str, after: str, vocabulary: Vocabulary) -> str:
    """Return the label with a neighbouring statement if it needs one, or nothing if that does not fit."""
    if (
        after
        and search("bare_flaw", label)
        and size(told := f"{label}; {tidy(news(after))}") <= LONGEST_LABEL
    ):
        return told
    is_comment = size(after) <= _BRIEF and search("leaning", after) and is_amiss(after)
    if is_comment and not is_amiss(label) and _BARE_NAME < size(label) <= LONGEST_LABEL - _BRIEF:
        return f"{label}; {after[0].lower()}{after[1:].rstrip('. ')}"  # "The seal must be dry. It was not."
    if not (leaning := search("leaning", label)):
        return label
    joined = f"{shortened(tidy(news(before)))}; {label[0].lower()}{label[1:]}"
    if before and size(joined) <= LONGEST_LABEL and not search("leaning", joined):
        return joined
    has_noun = not search("pointing", label) and not leaning[0].startswith(("it", "they"))
    return label if has_noun and len(topics(label, vocabulary)) >= _ENOUGH_TOPICS else ""


def _named(sentence: str) -> str:
    doubt, turn, rest = sentence.partition(", but ")
    if turn and has(doubt, "unknown") and has(rest, "naming"):  # "it was unclear, but the cause is"
        sentence = rest
    if (
        not has(sentence, "naming")
        or search("not_named", sentence)
        or not (match := search("named", sentence))
    ):
        return ""
    text = sentence[slice(*match.span(1))]
    return news(text) if match.end(1) < match.end() else text  # "we found that X was the root cause"


def _without_question(sentence: str) -> str:
    return sentence[question.end() :] if (question := search("why", sentence)) else sentence
