"""What one sentence blames: how firmly it does so, and the label for it."""

import re
from collections.abc import Sequence
from typing import Literal

from caseloop.reader.cues import cues_in, folded, has, pattern, search
from caseloop.reader.labels import (
    LONGEST,
    is_amiss,
    is_specific,
    name_in,
    news,
    shortened,
    statement_in,
    tidy,
)
from caseloop.reader.links import Step
from caseloop.text.names import is_unknown
from caseloop.text.negation import denials, is_denied
from caseloop.text.terms import Vocabulary

# "The root cause was X"; "this was caused by X"; "X caused Y"; or no cause is spoken of.
Blame = Literal["named", "blamed", "linked", ""]

_FEWEST_TERMS = 3  # for a label that says that something is wrong to stand alone in a long report


def named_causes(sentence: str, vocabulary: Vocabulary) -> list[str]:
    """What the sentence itself calls the cause."""
    match = _naming(sentence)
    if not match or search("promise", match[1][:60]):
        return []
    text = sentence[slice(*match.span(1))]
    if match.end(1) < match.end():  # "we found that X was the root cause"
        text = news(text)
    several = search("several", match.string[: match.start(1)])
    parts = pattern("and").split(text) if several else [text]
    return [label for part in parts if (label := given_cause(part, vocabulary))]


def given_cause(text: str, vocabulary: Vocabulary) -> str:
    """The label in words that are given as the cause. Empty if they say that it is unknown, or deny one."""
    if instead := search("instead", text):
        text = text[instead.start(1) :]
    elif is_unknown(text) or search("no_cause", text):
        return ""
    if affirmed := search("affirmed", text):
        text = text[: affirmed.start()]
    label = name_in(text, vocabulary)
    is_bare = (
        label.isascii() and label.isalpha() and has(label, "fault", "changing")
    )  # "Root cause: bug" is an answer too
    is_numbered = re.fullmatch(r"[^\W\d]+ #?\d+", label)  # and so is "error 502"
    return label if is_bare or is_numbered or is_specific(label, vocabulary) else ""


def says_unknown(sentence: str) -> bool:
    """Whether it says that the cause is not known."""
    return has(sentence, "negating", "naming", "unknown") and bool(search("unknown", sentence))


def blame_in(sentence: str, steps: Sequence[Step], vocabulary: Vocabulary) -> Blame:
    if named_causes(sentence, vocabulary):
        return "named"
    if any(step.certainty == "confirmed" or (step.cause and not step.effect) for step in steps):
        return "blamed"
    return "blamed" if _locating(sentence) else "linked" if steps else ""


def cause_in(sentence: str, steps: Sequence[Step], vocabulary: Vocabulary, *, terse: bool) -> str:
    """The label for what a sentence blames or, failing that, says is wrong. Empty if it denies that.

    A `terse` label may be a bare name. Otherwise a fragment gives way to its whole clause.
    """
    effects = {step.effect for step in steps}
    sources = [step for step in steps if step.cause and step.cause not in effects]
    sources.sort(key=lambda step: step.certainty != "confirmed")
    if located := _locating(sentence):
        label = name_in(sentence[slice(*located.span(1))], vocabulary)
    elif sources:
        step = sources[0]
        label = (name_in if step.backward else statement_in)(step.source, vocabulary)
        if (terse or not sentence.isascii()) and is_specific(label, vocabulary):
            return label
        if (
            step.backward
            and not step.effect
            and len(vocabulary.terms(label)) > 1
            and is_specific(label.partition(",")[0], vocabulary)
        ):
            return label
    else:
        label = statement_in(sentence, vocabulary)
    is_half = bool(sources) and sources[0].backward  # the fault is on the other side of "because"
    tells = located or (is_amiss(label) and not is_half)
    is_fragment = not tells or len(vocabulary.terms(label)) < _FEWEST_TERMS
    opens_vaguely = not is_specific(label.partition(",")[0], vocabulary)
    if opens_vaguely or (is_fragment and not terse and sentence.isascii()):
        label = _whole(sentence, label)
    if search("pointing", label):
        return ""
    return (
        ""
        if _is_dismissed(sentence, label) or is_unknown(label) or not is_specific(label, vocabulary)
        else label
    )


def _is_dismissed(sentence: str, label: str) -> bool:
    """Whether the sentence says that the thing is not there, or is fine."""
    start = sentence.find(label)
    if start < 0 or not has(sentence, "negating", "clear"):
        return False
    end = start + len(label)
    is_cleared = any(
        each.dismissal and start <= each.start < end <= max(each.end, each.cue_end)
        for each in denials(sentence)
    )
    return is_cleared or is_denied(sentence, start, end)


def _whole(sentence: str, fragment: str) -> str:
    """The sentence, from its start if the fragment is still within a label's length from there."""
    text = news(sentence)
    reason = next((cue.end for cue in cues_in(text).get("backward", ()) if not cue.start), 0)
    text = text.rstrip(". ") if reason and ", " in text else tidy(text)  # "Due to X, Y" needs its opening
    if len(text.split()) > LONGEST and fragment not in shortened(text) and fragment in text:
        text = text[text.index(fragment) :]
    starts = [joint.end() for joint in pattern("coordinating").finditer(text)]
    parts = [shortened(text), *(shortened(tidy(text[start:])) for start in starts)]
    return max(parts, key=lambda part: has(part, "fault", "slip", "lingering"))


def _naming(sentence: str) -> re.Match[str] | None:
    may_name = has(sentence, "naming") or "-cause" in folded(sentence)
    return search("named", sentence) if may_name and not search("not_named", sentence) else None


def _locating(sentence: str) -> re.Match[str] | None:
    return search("located", sentence) if has(sentence, "vague") else None
