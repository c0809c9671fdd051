"""Choosing what was done about an incident, with what ended it first."""

from caseloop.formats.reading import Statement
from caseloop.formats.weights import Features, Weights
from caseloop.reader.account import Account
from caseloop.reader.cues import has, pattern, search, without
from caseloop.reader.dates import without_stamp
from caseloop.reader.features import Describer
from caseloop.reader.labels import size, topics
from caseloop.reader.ranking import NONE, ranked

_MOST_FIXES = 5
_UNLIKELY = 0.7  # the chance that no sentence tells the fix, past which none is offered
_RIVAL = 0.25  # of the best fix's chance, for another outside a fix section to be offered too
_LONGEST_VERDICT = 15  # words; a longer sentence is about more than how the last attempt went


def read_fixes(describer: Describer, cause: int | None, weights: Weights) -> list[Statement]:
    """Return the best fix, then the rest of a fix section in order, or else the best one's close rivals."""
    account = describer.account
    deeds = deeds_in(account)
    chances = ranked(fix_options(describer, deeds, cause), weights)
    given = [index for index in deeds if account.told[index].section == "fix"]
    if not given and chances[NONE] > _UNLIKELY:
        return []
    likely = [index for index in chances if index != NONE]
    labelled = [index for index in given if account.told[index].labelled and not account.beside(index, 1)]
    pending = {
        i for i in given if has(account.told[i].heading, "pending") and not search("deed", deeds[i].label)
    }
    done = [index for index in likely if index not in pending and chances[index] > _RIVAL * chances[NONE]]
    best = (labelled or done or likely)[0]
    least = max(_RIVAL * chances[best], chances[NONE])
    others = given if best in given and cause not in given else [i for i in likely if chances[i] >= least]
    fixes = {deeds[index].label: deeds[index] for index in (best, *others) if index == best or index != cause}
    return list(fixes.values())[:_MOST_FIXES]


def fix_options(describer: Describer, deeds: dict[int, Statement], cause: int | None) -> dict[int, Features]:
    """Return the features of each sentence that may be the fix, and of `NONE`."""
    return {index: describer.as_fix(index, cause) for index in deeds} | {NONE: {"none": 1}}


def deeds_in(account: Account) -> dict[int, Statement]:
    """Return each sentence that may tell of a fix, as it would be offered."""
    deeds: dict[int, Statement] = {}
    for index, line in account.told.items():
        text = without_stamp(line.text)
        if not _may_mend(text, line.section) or _is_harm(text) or _is_undone(account.beside(index, 1)):
            continue
        text = _successful_part(text)
        if search("pointing", text) and has(text, "curing"):
            if deed := deeds.get(index - 1):  # "This fixed it" needs the sentence before
                deeds[index] = deeds[index - 1] = Statement(f"{deed.label} {text}", index - 1)
        elif topics(without(text, "recovered", "curing"), account.vocabulary):  # more than "it is over"
            deeds[index] = Statement(text, index)
    return deeds


def _may_mend(text: str, section: str) -> bool:
    """Return False for the record of an incident's handling, for a wish, and for what tells of no deed."""
    if section in ("title", "excluded") or (section == "symptom" and not has(text, "curing")):
        return False
    if section != "fix" and not search("deed", text):
        is_wish = section == "plans" or has(text, "planning")
        return has(text, "repairing", "curing") and not is_wish and not search("paperwork", text)
    return not search("paperwork", text)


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
    if size(text) <= _LONGEST_VERDICT and (futile := search("futile", text)):
        return not has(text[: futile.start()], "repairing", "responding")
    return _is_harm(text)


def _is_harm(text: str) -> bool:
    """Return whether it tells what went wrong through the sentence before: "this led to a second outage"."""
    is_effect = search("pointing", text) and has(text, "forward")
    return bool(is_effect) and has(text, "fault") and not has(text, "recovered", "curing")
