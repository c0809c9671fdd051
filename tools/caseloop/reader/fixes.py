"""Choosing what was done about an incident, with what ended it first."""

from caseloop.formats.reading import Statement
from caseloop.formats.weights import Weights
from caseloop.reader.cues import has, pattern, search, without
from caseloop.reader.dates import without_stamp
from caseloop.reader.features import Account, Features
from caseloop.reader.labels import topics
from caseloop.reader.ranking import NONE, ranked

_MOST_FIXES = 5
_UNLIKELY = 0.7  # the chance that no sentence tells the fix, past which none is offered
_RIVAL = 0.25  # of the best fix's chance, for another outside a fix section to be offered too


def read_fixes(account: Account, cause: int | None, weights: Weights) -> list[Statement]:
    """Return the best fix, then the rest of a fix section in order, or else the best one's close rivals."""
    deeds = deeds_in(account)
    chances = ranked(fix_options(account, deeds, cause), weights)
    given = [index for index in deeds if account.told[index].section == "fix"]
    labelled = [index for index in given if account.told[index].labelled and not account.beside(index, 1)]
    if not given and chances[NONE] > _UNLIKELY:
        return []
    best = next(iter(labelled or (index for index in chances if index != NONE)))
    least = max(_RIVAL * chances[best], chances[NONE])
    is_procedure = best in given and cause not in given
    others = given if is_procedure else [i for i in chances if i != NONE and chances[i] >= least]
    fixes = {deeds[index].label: deeds[index] for index in (best, *others) if index == best or index != cause}
    return list(fixes.values())[:_MOST_FIXES]


def fix_options(account: Account, deeds: dict[int, Statement], cause: int | None) -> dict[int, Features]:
    """Return the features of each sentence that may be the fix, and of `NONE`."""
    return {index: account.as_fix(index, cause) for index in deeds} | {NONE: {"none": 1}}


def deeds_in(account: Account) -> dict[int, Statement]:
    """Return each sentence that may tell of a fix, as it would be offered."""
    deeds: dict[int, Statement] = {}
    for index, line in account.told.items():
        text = _successful_part(without_stamp(line.text))
        if line.section in ("title", "excluded") or not text or _is_undone(account.beside(index, 1)):
            continue
        if line.section != "fix" and not has(text, "repairing", "curing") and not search("deed", text):
            continue
        is_wish = line.section == "plans" or (line.section != "fix" and has(text, "planning"))
        if is_wish and not search("deed", text):
            continue
        if search("pointing", text) and has(text, "curing") and not has(text, "repairing"):
            if deed := deeds.get(index - 1):  # "This fixed it" needs the sentence before
                deeds[index] = deeds[index - 1] = Statement(f"{deed.label} {text}", index - 1)
        elif _says_what(text, account) and not any(not step.cause for step in account.blaming(index)[:1]):
            deeds[index] = Statement(text, index)
    return deeds


def _says_what(text: str, account: Account) -> bool:
    """Return whether it says more than that the incident was opened, closed or over."""
    return not search("paperwork", text) and bool(
        topics(without(text, "recovered", "curing"), account.vocabulary)
    )


def _successful_part(text: str) -> str:
    """Return B of "A did not help, but B did", nothing if all failed, and otherwise the text."""
    if not (futile := search("futile", text)):
        return text
    turn = pattern("next_attempt", text).search(text, futile.end())
    rest = text[turn.end() :].strip() if turn else ""
    return rest if has(rest, "repairing", "curing") and not search("futile", rest) else ""


def _is_undone(following: str) -> bool:
    """Return whether the next sentence says that this one did not help, or did harm."""
    text = without_stamp(following)
    if futile := search("futile", text):
        return not has(text[: futile.start()], "repairing", "responding")
    return (
        bool(search("pointing", text))
        and has(text, "forward")
        and not has(text, "recovered", "curing")
        and has(text, "fault")
    )
