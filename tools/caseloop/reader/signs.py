"""What a write-up says was seen: its symptoms, what a sign means, and what a check ruled out."""

import re
from collections.abc import Collection, Iterator, Sequence

from caseloop.formats.reading import Exclusion, Meaning, Statement
from caseloop.reader.account import Account
from caseloop.reader.cues import cues_in, folded, has, pattern, search
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import (
    clauses,
    is_amiss,
    is_specific,
    news,
    shortened,
    tidy,
    topics,
    without_brackets,
)
from caseloop.reader.links import CausalStep
from caseloop.reader.outline import Line
from caseloop.text.measurements import without_readings
from caseloop.text.terms import HAN, Vocabulary

_QUOTED = re.compile(r'["“「]([^"“”「」]{3,})["”」]')
_CODE = re.compile(r"[A-Za-z][A-Za-z_-]*\d[A-Za-z\d_-]*")
_MOST_SYMPTOMS = 3
_OPENING = 5  # sentences; further into a summary or a story, a fault is more often a finding than a symptom


def symptom_sentences(account: Account, spent: Collection[int]) -> list[int]:
    """Return the sentences that tell what was seen to be wrong. Those `spent` tell of a cause or a fix."""
    opening = {index for name in ("", "summary", "story") for index in account.section(name)[:_OPENING]}
    expected = account.section("symptom")  # where a sentence is a symptom without a word for a fault
    expected = expected if len(expected) <= _MOST_SYMPTOMS else []
    expected += account.section("summary") + account.section("")[:1] if account.is_note else []
    found = []
    for index, line in account.told.items():
        text = without_stamp(line.text)
        if index in expected or line.section == "symptom":
            is_seen = is_amiss(text) or (
                index in expected and not has(text, "all_clear", "responding", "further")
            )
        else:
            is_seen = line.section in ("", "summary", "story") and not account.blaming(index)
            is_reported = has(text, "reporting") and (account.is_note or has(text, "fault"))
            is_seen = is_seen and (is_reported or (index in opening and is_amiss(text)))
            is_seen = is_seen and (bool(line.heading) or account.is_note or index in opening)
            is_seen = is_seen and not has(text, "responding", "repairing", "mistake", "change", "planning")
        if (
            is_seen
            and index not in spent
            and index not in account.unknown
            and _is_sign(text, account.vocabulary)
        ):
            found.append(index)
    return found


def read_symptoms(account: Account, sentences: Sequence[int]) -> list[Statement]:
    """Return the chief symptoms as short phrases: a symptom section's, or else the first that is told."""
    stated = [index for index in sentences if account.told[index].section == "symptom"]
    labels = {
        i: _symptom(account.told[i].text, account.vocabulary)
        for i in stated[:_MOST_SYMPTOMS] or sentences[:1]
    }
    return [Statement(label, i) for i, label in labels.items() if len(account.vocabulary.terms(label)) > 1]


def _is_sign(text: str, vocabulary: Vocabulary) -> bool:
    """Return whether it can be read alone, is stated as a fact, and gives something to look for."""
    if text.endswith((":", "：", "?", "？")) or has(text, "guessing", "curing", "recovered"):
        return False
    is_other = any(
        search(name, text) for name in ("leaning", "no_sign", "spared", "noticing", "paperwork", "futile")
    )
    return not is_other and len(topics(news(text), vocabulary)) + has(text, "fault") > 1


def _symptom(sentence: str, vocabulary: Vocabulary) -> str:
    """Return the sentence's first full clause that does not say all is well."""
    parts = clauses(without_brackets(news(sentence)))
    parts = [part for part in parts if is_amiss(part) or not has(part, "all_clear", "further")]
    full = [part for part in parts if len(vocabulary.terms(part)) > 1 and not search("setting", part.strip())]
    measured = next((part for part in full[:2] if any(map(str.isdigit, part))), "")
    chosen = tidy(measured or next(filter(is_amiss, full), "") or next(iter(full or parts), ""))
    name = tidy(without_readings(chosen, vocabulary))
    return shortened(name if is_amiss(name) else chosen)  # "delay was 9 s" says nothing without its reading


def read_meanings(sentence: str, previous: str, index: int, vocabulary: Vocabulary) -> Iterator[Meaning]:
    for cue in cues_in(sentence).get("meaning", ()):
        meant = next(iter(clauses(sentence[cue.end :])), "")
        if has(meant, "forward", "backward") or has(tidy(meant)[:6], "negating"):
            continue
        sign = _sign(sentence[: cue.start], vocabulary) or _sign(previous, vocabulary)
        meaning = shortened(tidy(re.split("[来來]自", meant)[-1]))
        if sign and is_specific(meaning, vocabulary):
            yield Meaning(sign, meaning, index)


def _sign(before: str, vocabulary: Vocabulary) -> str:
    """Return what a reader would look for: a quoted message, a code amid Chinese, or else the clause."""
    clause = next((part for part in reversed(clauses(before)) if is_specific(part, vocabulary)), "")
    marked = _QUOTED.findall(clause) or (_CODE.findall(clause) if HAN.search(before) else [])
    return marked[-1] if marked else shortened(tidy(news(clause)))


def read_exclusions(
    line: Line, previous: str, index: int, steps: Sequence[CausalStep], vocabulary: Vocabulary
) -> list[Exclusion]:
    text = line.text
    names = [step.cause for step in steps if step.mood == "denied"]
    names = [part for name in names for part in re.split(r"(?i)^neither | nor ", name)]
    match = (
        search("excluded", text) if not names and pattern("may_exclude", text).search(folded(text)) else None
    )
    if match and not search("not_excluded", text):
        name = pattern("before_grounds", text).split(text[slice(*match.span(1))])[0]
        names = [name if is_specific(name, vocabulary) else _suspect(f"{previous} {text[: match.start(1)]}")]
    elif not names and line.section == "excluded" and (line.item or line.labelled):
        names = clauses(text)[:1]
    labels = [shortened(tidy(news(name))) for name in names]
    is_bare = len(clauses(text)) < 2 and not has(text, "meaning") and not line.item
    grounds = f"{previous} {text}".strip() if is_bare else text
    return [
        Exclusion(label, grounds, index) for label in dict.fromkeys(labels) if is_specific(label, vocabulary)
    ]


def _suspect(text: str) -> str:
    """Return what "it" stands for in "we ruled it out"."""
    guesses = cues_in(text).get("guessing")
    return next(iter(clauses(text[guesses[-1].end :])), "").split(". ")[0] if guesses else ""
