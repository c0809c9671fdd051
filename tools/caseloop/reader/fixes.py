"""Ranking what was done about an incident, with the fix that worked first."""

from collections.abc import Mapping

from caseloop.formats.reading import Statement
from caseloop.reader.cues import cues_in, has, pattern, search, without
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import is_amiss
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
_SOON = 3  # sentences from a repair to the recovery that it is credited with


def read_fixes(told: Mapping[int, Line], causes: list[Statement], vocabulary: Vocabulary) -> list[Statement]:
    """What is only planned is offered last, and only if the report tells of nothing that was done.

    Once the `causes` are known, a deed that the story tells after them counts too, behind any surer fix.
    """
    order = list(told)
    sure = [cause for cause in causes if not cause.doubtful]
    broken = frozenset().union(*(topics(cause.label, vocabulary) for cause in sure))
    blaming = {cause.sentence for cause in sure}
    is_concluded = (
        any(told[index].section == "cause" for index in order[-1:]) and not told[order[-1]].labelled
    )
    done: list[tuple[float, Statement]] = []
    planned, deeds, pending = [], [], []
    onsets = {line.section: index for index, line in reversed(list(told.items())) if is_amiss(line.text)}
    for place, (index, line) in enumerate(told.items()):
        is_early = line.section in ("summary", "story") and index < onsets.get(line.section, 0)
        if is_early and not has(line.text, "curing"):
            continue  # a change that comes before any trouble is what began it
        is_deed = bool(causes) and not is_concluded and _is_deed(told, index, causes[0].sentence)
        if line.section != "fix" and not is_deed and not has(line.text, "repairing", "curing"):
            continue
        following = [told[each] for each in order[place + 1 : place + 1 + _SOON]]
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
            recovers = any(map(_tells_of_recovery, [text, *(each.text for each in following)]))
            closes = 0 < place >= len(order) - 2
            is_logged = text != line.text or without_stamp(line.heading) != line.heading
            is_told = line.section == "summary" or has(text, "curing")
            # A story tells of many changes, and the cause is often one.
            is_plain = is_told or is_logged or (not is_concluded and (recovers or closes))
            score += 1.5 * recovers + 1.0 * closes + 0.5 * is_logged
        is_plain = is_plain and (line.section == "fix" or has(line.text, "repairing", "curing"))
        if line.section == "plans" and not is_deed:
            planned.append((score, Statement(text, index)))
        elif line.item and has(line.heading, "pending") and not search("done", text):
            pending.append((score, Statement(text, index)))
        elif is_plain and (score >= _LEAST or (line.section == "fix" and index not in blaming)):
            done.append((score + is_deed, Statement(text, index)))
        elif is_deed:
            deeds.append((score - _SECTIONS.get(line.section, 0), Statement(text, index)))
    ranked = sorted(done, key=lambda each: -each[0])
    if not any(told[fix.sentence].section == "fix" for _, fix in done):
        ranked += sorted(deeds, key=lambda each: -each[0])[: max(0, _ENOUGH - len(done))]
    ranked = ranked + pending or sorted(planned, key=lambda each: -each[0])
    best = {fix.sentence: fix for _, fix in reversed(ranked)}.values()
    return list({fix.label: fix for _, fix in ranked if fix in best}.values())[:_MOST_FIXES]


def _is_deed(told: Mapping[int, Line], index: int, cause: int) -> bool:
    """Whether it tells of a repair that was made, later than the cause or in a part of its own."""
    line, text = told[index], without_stamp(told[index].text)
    if line.section in ("lessons", "symptom", "factors") or index == cause or not search("deed", text):
        return False
    if not has(text, "repairing", "curing") or has(text, "planning", "unreal", "habitual"):
        return False
    if cause > index and cause in told and told[cause].heading == line.heading:
        return False
    return not search("earlier", text) and index - 1 in told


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


def _tells_of_recovery(text: str) -> bool:
    return has(text, "recovered") and not search("futile", text)
