"""What a report says was seen: its symptoms, what a sign means, and what a check ruled out."""

import re
from collections.abc import Iterator, Mapping, Sequence

from caseloop.formats.reading import Exclusion, Meaning, Statement
from caseloop.reader.cues import cues_in, folded, has, pattern, search
from caseloop.reader.labels import clauses, is_amiss, is_specific, news, shortened, tidy, without_brackets
from caseloop.reader.links import Step
from caseloop.reader.outline import Line
from caseloop.text.measurements import without_readings
from caseloop.text.terms import HAN, Vocabulary

_QUOTED = re.compile(r'["“「]([^"“”「」]{3,})["”」]')
_CODE = re.compile(r"[A-Za-z][A-Za-z_-]*\d[A-Za-z\d_-]*")
_MOST_SYMPTOMS = 3
_OPENING = 5  # sentences
_NOTE_WORDS = 18
_NOTE = 8  # sentences; so short a report begins with its symptom, whatever the words


def read_symptoms(
    told: Mapping[int, Line],
    steps: Mapping[int, Sequence[Step]],
    causes: Sequence[Statement],
    vocabulary: Vocabulary,
) -> list[Statement]:
    """What the symptom section says. Without one, what the cause explains, or the report opens with."""
    blaming = {cause.sentence for cause in causes}
    stated = [index for index, line in told.items() if line.section == "symptom"]
    effects = {
        index: [step.effect for step in steps.get(index, ()) if step.is_real and step.effect]
        for index in blaming
    }
    if not stated:
        opening = [
            i for i, line in told.items() if line.section in ("", "summary", "story") and i not in blaming
        ]
        opening = opening[:_OPENING]
        amiss = [index for index in opening if has(told[index].text, "fault")]
        explained = [
            index
            for index in sorted(blaming)
            if effects[index] and (told[index].section == "cause" or index < min(opening, default=index + 1))
        ]
        first = told[opening[0]].text if opening and opening[0] < min(blaming, default=opening[0] + 1) else ""
        is_note = first and len(first.split()) <= (_NOTE_WORDS if len(told) <= _NOTE else _NOTE_WORDS // 3)
        summed_up = [index for index in amiss if told[index].section == "summary"]
        stated = summed_up[:1] or explained[:1] or (opening[:1] if is_note else amiss[:1])
    found = []
    for index in stated[: 3 * _MOST_SYMPTOMS]:
        label = effects[index][0] if effects.get(index) else _symptom(told[index].text, vocabulary)
        if is_specific(label, vocabulary):
            found.append(Statement(label, index))
    return found[:_MOST_SYMPTOMS]


def _symptom(sentence: str, vocabulary: Vocabulary) -> str:
    """Its first full clause that does not say all is well."""
    parts = clauses(without_brackets(news(sentence)))
    parts = [part for part in parts if is_amiss(part) or not has(part, "clear", "further")]
    full = [part for part in parts if len(vocabulary.terms(part)) > 1 and not search("setting", part.strip())]
    chosen = next((part for part in full[:2] if any(map(str.isdigit, part))), "")
    chosen = chosen or next(filter(is_amiss, full), "") or next(iter(full or parts), "")
    return shortened(tidy(without_readings(tidy(chosen), vocabulary)))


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
    """What a reader would look for: a quoted message, a code amid Chinese, or else the clause."""
    clause = next((part for part in reversed(clauses(before)) if is_specific(part, vocabulary)), "")
    marked = _QUOTED.findall(clause) or (_CODE.findall(clause) if HAN.search(before) else [])
    return marked[-1] if marked else shortened(tidy(news(clause)))


def read_exclusions(
    line: Line, previous: str, index: int, steps: Sequence[Step], vocabulary: Vocabulary
) -> list[Exclusion]:
    text = line.text
    names = [step.cause for step in steps if step.certainty == "denied"]
    names = [part for name in names for part in re.split(r"(?i)^neither | nor ", name)]
    match = search("excluded", text) if not names and pattern("may_exclude").search(folded(text)) else None
    if match and not search("not_excluded", text):
        name = pattern("reason").split(text[slice(*match.span(1))])[0]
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
    """What "it" stands for in "we ruled it out"."""
    guesses = cues_in(text).get("guessing")
    return next(iter(clauses(text[guesses[-1].end :])), "").split(". ")[0] if guesses else ""
