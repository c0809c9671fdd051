"""Ranking what was done about an incident, with the fix that worked first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from caseloop.formats.reading import Statement
from caseloop.reader.cues import cues_in, has, pattern, search, without
from caseloop.reader.dates import is_stamped, without_stamp
from caseloop.reader.labels import is_amiss
from caseloop.reader.narrative import Story, Traits, worth
from caseloop.reader.outline import Line
from caseloop.reader.weights import topics
from caseloop.text.terms import Vocabulary

_SECTIONS = {
    "fix": 3.0,
    "summary": 0.5,
    "plans": -0.5,
    "lessons": -2.0,
    "symptom": -3.0,
    "cause": -1.5,
    "factors": -3.0,
}
_LEAST = 2.0
_OUTCOME_WORDS = 7  # "Error rates returned to normal" is no fix
_MOST_FIXES = 5
_ENOUGH = 3
_LIKELY, _BEHIND = 3.0, 1.5  # in a story, the least that a fix is worth, and how far it may trail the best
_SOON = 3  # sentences from a repair to the recovery that it is credited with


class Attempt(NamedTuple):
    """What is merely `told` may or may not be a repair."""

    score: float
    fix: Statement
    standing: Literal["done", "pending", "planned", "told"]


def read_fixes(told: Mapping[int, Line], causes: list[Statement], vocabulary: Vocabulary) -> list[Statement]:
    """What is only planned is offered last, and only if the report tells of nothing that was done."""
    attempts = sorted(attempts_in(told, causes, vocabulary), key=lambda each: -each.score)
    done, pending, planned = (
        [each.fix for each in attempts if each.standing == standing]
        for standing in ("done", "pending", "planned")
    )
    if weighed := {fix: worth(traits, "fix") for fix, traits in in_story(told, causes, attempts, vocabulary)}:
        least = max(_LIKELY, max(weighed.values()) - _BEHIND)
        likely = [fix for fix in weighed if weighed[fix] >= least or fix in done[:2]]
        done = sorted(likely, key=lambda fix: -weighed[fix])[:_ENOUGH]
    ranked = done + sorted(pending, key=lambda fix: fix.sentence) or planned
    best = {fix.sentence: fix for fix in reversed(ranked)}.values()
    return list({fix.label: fix for fix in ranked if fix in best}.values())[:_MOST_FIXES]


def in_story(
    told: Mapping[int, Line], causes: list[Statement], attempts: Sequence[Attempt], vocabulary: Vocabulary
) -> Iterator[tuple[Statement, Traits]]:
    """Each attempt with its traits, if no section gives the fix and the story goes on past the cause."""
    is_given = any(each.standing == "done" and told[each.fix.sentence].section == "fix" for each in attempts)
    if causes and not is_given and not _is_concluded(told) and causes[0].sentence < max(told, default=0):
        story, broken = Story(told, vocabulary), topics(causes[0].label, vocabulary)
        for score, fix, standing in attempts:
            if standing == "done" or (fix.sentence != causes[0].sentence and _may_act(told[fix.sentence])):
                yield fix, story.of_fix(fix.sentence, broken) | {"worded": score / 3}


def _may_act(line: Line) -> bool:
    """To look, to think and to find mend nothing."""
    text = without_stamp(line.text)
    if not _is_deed(line) and not is_stamped(line.text) and not search("repair", text):
        return False
    is_looking = has(text, "responding", "finding") and not has(text, "repairing", "curing")
    is_thought = has(text, "minding", "guessing") or search("telling", text)
    return line.section not in ("lessons", "symptom", "factors") and not is_looking and not is_thought


def _is_concluded(told: Mapping[int, Line]) -> bool:
    return any(line.section == "cause" and not line.labelled for line in list(told.values())[-1:])


def attempts_in(
    told: Mapping[int, Line], causes: list[Statement], vocabulary: Vocabulary
) -> Iterator[Attempt]:
    order, is_concluded = list(told), _is_concluded(told)
    sure = [cause for cause in causes if not cause.doubtful]
    broken = frozenset().union(*(topics(cause.label, vocabulary) for cause in sure))
    blaming = {cause.sentence for cause in sure}
    onsets = {line.section: index for index, line in reversed(list(told.items())) if is_amiss(line.text)}
    for place, (index, line) in enumerate(told.items()):
        is_early = line.section in ("summary", "story") and index < onsets.get(line.section, 0)
        if is_early and not has(line.text, "curing"):
            continue  # a change that comes before any trouble is what began it
        is_worded = line.section == "fix" or has(line.text, "repairing", "curing")
        following = [told[each] for each in order[place + 1 : place + 1 + _SOON]]
        if not is_worded and (not sure or is_concluded or not _may_mend(line, following)):
            continue
        text = _successful_part(without_stamp(line.text))
        is_verdict = search("pointing", text) and has(text, "curing") and not has(text, "forward")
        if is_verdict and index - 1 in told:  # "This fixed it"
            deed = told[index - 1]
            if deed.section != "cause" and not search("futile", deed.text):
                text, index = f"{without_stamp(deed.text)} {text}", index - 1
        is_outcome = (
            has(text, "recovered")
            and not has(text, "repairing", "curing")
            and len(text.split()) <= _OUTCOME_WORDS
        )
        if (
            not text
            or is_outcome
            or _is_undone([each.text for each in following[:1] if each.section == line.section])
            or not topics(without(text, "recovered"), vocabulary)
        ):
            continue
        score = _SECTIONS.get(line.section, 0) + _wording(text) - 1.5 * (index in blaming)
        score += (
            0.5 * min(2, len(topics(text, vocabulary) & broken)) * (index not in blaming and not line.item)
        )
        is_plain = True
        if line.section not in ("fix", "plans", "lessons", "cause"):
            recovers = _recovers(text, following)
            closes = 0 < place >= len(order) - 2
            is_logged = text != line.text or is_stamped(line.heading)
            is_told = line.section == "summary" or has(text, "curing")
            # A story tells of many changes, and the cause is often one.
            is_plain = is_told or is_logged or (not is_concluded and (recovers or closes))
            score += 1.5 * recovers + 1.0 * closes + 0.5 * is_logged
        fix = Statement(text, index)
        if not is_worded:
            yield Attempt(score, fix, "told")
        elif line.section == "plans":
            yield Attempt(score, fix, "planned")
        elif line.item and has(line.heading, "pending") and not search("done", text):
            yield Attempt(score, fix, "pending")
        else:
            is_given = line.section == "fix" or (line.section == "summary" and _is_deed(line))
            is_done = is_plain and (score >= _LEAST or (is_given and index not in blaming))
            yield Attempt(score + _is_deed(line), fix, "done" if is_done else "told")


def _may_mend(line: Line, following: Sequence[Line]) -> bool:
    """A timeline's entry need not be in the past tense, if recovery follows it."""
    return _is_deed(line) or (is_stamped(line.text) and _recovers(line.text, following))


def _is_deed(line: Line) -> bool:
    """Whether it tells of something that was done, or of how things are now."""
    text = without_stamp(line.text)
    is_past = search("deed", text) or search("agency", text) or search("perfect", text)
    return bool(is_past) and not has(text, "planning", "unreal", "habitual") and not search("earlier", text)


def _wording(text: str) -> float:
    cues = cues_in(text)
    return (
        2.0 * ("curing" in cues)
        + 1.0 * ("repairing" in cues or bool(search("prompt", text)))
        - 1.0 * ("planning" in cues or "unreal" in cues)
        - 0.7 * ("responding" in cues or "guessing" in cues or "reporting" in cues)
        - 0.7 * ("curing" not in cues and ("backward" in cues or "forward" in cues or "finding" in cues))
        - 0.5 * text.endswith((":", "："))
    )


def _successful_part(text: str) -> str:
    """Of "A did not help, but B did", B."""
    if not (futile := search("futile", text)):
        return text
    turn = pattern("turn").search(text, futile.end())
    rest = text[turn.end() :].strip() if turn else ""
    return rest if has(rest, "repairing", "curing") and not search("futile", rest) else ""


def _is_undone(following: list[str]) -> bool:
    """Whether the next sentence says that this did not help, and tells of no attempt of its own."""
    text = without_stamp(following[0]) if following else ""
    futile = search("futile", text)
    return futile is not None and not has(text[: futile.start()], "repairing", "responding")


def _recovers(text: str, following: Sequence[Line]) -> bool:
    texts = (text, *(each.text for each in following))
    return any(has(each, "recovered") and not search("futile", each) for each in texts)
