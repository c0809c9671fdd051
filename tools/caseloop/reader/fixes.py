"""Choosing what was done about an incident, with what ended it first."""

from caseloop.formats.reading import Statement
from caseloop.formats.weights import Features, Weights
from caseloop.reader.account import Account
from caseloop.reader.cues import has, pattern, search, without
from caseloop.reader.dates import is_stamped, without_stamp
from caseloop.reader.features import Describer
from caseloop.reader.labels import clauses, size, topics
from caseloop.reader.outline import Line
from caseloop.reader.ranking import NONE, ranked
from caseloop.reader.repairs import is_repair

_MOST_FIXES = 5
_MOST_RANKED = 2  # of a long write-up's fixes that no section lists; later ones are mostly mere deeds
_UNLIKELY = 0.6  # the chance that no sentence tells the fix, past which none is offered
_RIVAL = 0.25  # of the best fix's chance, for another outside a fix section to be offered too
_INSTRUCTIONS = 0.75  # of a fix section; if more of it is not in the past tense, it is a procedure
_BARE_OUTCOME = 6  # words, as in "the line is back to normal"
_LONGEST_VERDICT = 15  # words; a longer sentence is about more than how the last attempt went


def read_fixes(describer: Describer, cause: int | None, weights: Weights) -> list[Statement]:
    """Return the best fix, then the rest of a fix section in order, or else the best one's closest rival."""
    account = describer.account
    deeds = deeds_in(account)
    chances = ranked(fix_options(describer, deeds, cause), weights)
    given = [index for index in deeds if account.told[index].section == "fix"]
    if not given and chances[NONE] > _UNLIKELY:
        return []
    likely = [index for index in chances if index != NONE]
    undone = {index for index in given if not search("deed", deeds[index].label)}
    pending = {index for index in undone if has(account.told[index].heading, "pending")}
    pending |= set(account.section("plans") if given else ())
    done = [index for index in likely if index not in pending and chances[index] > _RIVAL * chances[NONE]]
    labelled = [index for index in given if account.told[index].labelled and not account.beside(index, 1)]
    if given and account.is_note:  # what a note tells before its fix section is what went wrong
        done = [index for index in done if index >= given[0] or has(deeds[index].label, "curing")] or given
        done.sort(key=lambda index: not (index in given and _ended_it(deeds[index].label)))
    best = (labelled or done or likely)[0]
    is_story = account.is_postmortem or (account.is_note and account.section("summary", "story"))
    if best not in given or cause in given:
        order = [best, *(i for i in likely if chances[i] >= max(_RIVAL * chances[best], chances[NONE]))]
        order = [i for i in order if i == best or _helped(account, i)][
            : None if account.is_note else _MOST_RANKED
        ]
    elif len(undone) > _INSTRUCTIONS * len(given) and not labelled and not is_story:
        steps = [i for i in given if i == best or account.told[i].item or has(deeds[i].label, "repairing")]
        order = given[given.index(steps[0]) :]  # a guide's procedure is followed from its first step
    else:
        order = [best, *(index for index in given if _helped(account, index))]
    fixes = {deeds[index].label: deeds[index] for index in order if index == best or index != cause}
    return list(fixes.values())[:_MOST_FIXES]


def fix_options(describer: Describer, deeds: dict[int, Statement], cause: int | None) -> dict[int, Features]:
    """Return the features of each sentence that may be the fix, and of `NONE`."""
    return {index: describer.as_fix(index, cause) for index in deeds} | {NONE: {"none": 1}}


def deeds_in(account: Account) -> dict[int, Statement]:
    """Return each sentence that may tell of a fix, as it would be offered."""
    deeds: dict[int, Statement] = {}
    # An inquiry that ends on its verdict tells of many deeds that led to the incident, and seldom of a fix.
    last = max(account.told, default=NONE)
    is_concluded = last in account.section("cause") or (not account.is_note and bool(account.named[last]))
    is_concluded = (
        is_concluded and not account.told[last].labelled and not account.section("summary", "story")
    )
    opening = account.section("summary")[:1]
    for index, line in account.told.items():
        text = without_stamp(line.text)
        if not _may_mend(line, text, is_concluded, account.is_postmortem) or _is_harm(text):
            continue
        is_remark = account.is_postmortem and _is_remark(line, text, index in opening)
        if is_remark or _is_undone(account.beside(index, 1)):
            continue
        text = _successful_part(text)
        # It must say more than "it is over", and without a verb of repair, more than "Step 2".
        least = 1 if account.is_note or has(text, "repairing", "operating") else 2
        if search("pointing", text) and has(text, "curing") and not search("cured_by", text):
            if deed := deeds.get(index - 1):  # "This fixed it" needs the sentence before
                deeds[index] = deeds[index - 1] = Statement(f"{deed.label} {text}", index - 1)
        elif len(topics(without(text, "recovered", "curing"), account.vocabulary)) >= least:
            deeds[index] = Statement(text, index)
    return deeds


def _may_mend(line: Line, text: str, is_concluded: bool, is_postmortem: bool) -> bool:
    """Return False for the record of an incident's handling, for a wish, and for what tells of no deed."""
    if line.section in ("title", "excluded") or search("paperwork", text) or _only_handles(text):
        return False
    if line.section == "fix":
        return not has(text, "erring") or is_repair(text) or has(text, "curing")
    is_wish = (line.section == "plans" or has(text, "planning")) and not search("deed", text)
    if is_wish or has(text, "curing") or is_concluded or line.section == "symptom":
        return has(text, "curing") and not is_wish
    is_timed = text != line.text or is_stamped(line.heading)  # a timeline need not be in the past tense
    if has(text, "repairing") or (is_postmortem and has(text, "operating")):
        return is_timed or line.item or bool(search("deed", text)) or has(text, "recovered", "undoing")
    return bool(search("deed", text)) and (
        is_timed or has(text, "recovered") or bool(search("own_deed", text))
    )


def _only_handles(text: str) -> bool:
    """Return whether it tells who was told or how the incident was run, and of no repair besides."""
    if not has(text, "handling") or has(text, "undoing", "curing"):
        return False
    parts = (part for clause in clauses(text) for part in pattern("listing", clause).split(clause))
    return all(has(part, "handling") or not is_repair(part) for part in parts)


def _is_remark(line: Line, text: str, is_opening: bool) -> bool:
    """Return whether it only tells the damage or the outcome, leads in to a list, guesses or plans."""
    if search("cure", text) or search("attack", text):
        return not search("cure", text)
    if is_repair(text):
        is_outcome = has(text, "recovered", "curing")
        return (is_opening and not is_outcome) or (text.endswith((":", "：")) and not search("deed", text))
    is_outcome = has(text, "recovered") and not search("means", text)
    is_mention = line.section == "lessons" or (has(text, "repairing", "wishing") and line.section != "fix")
    return is_opening or is_outcome or is_mention or has(text, "guessing") or text.endswith((":", "："))


def _ended_it(text: str) -> bool:
    """Return whether the sentence tells of a repair, and of the recovery that followed it."""
    return is_repair(text) and has(text, "recovered") and not has(text, "negating", "planning")


def _helped(account: Account, index: int) -> bool:
    """Return whether it may follow the best fix: in a postmortem, only a repair that was made may."""
    line = account.told[index]
    text = without_stamp(line.text)
    if not account.is_postmortem:
        return not (has(text, "recovered") and size(text) <= _BARE_OUTCOME and not is_repair(text))
    if line.section in ("plans", "lessons") or account.named[index] or search("leaning", text):
        return False
    is_other = has(text, "guessing", "unknown", "finding") or text.endswith((":", "："))
    harms = (step for step in account.blaming(index) if not step.is_backward and has(step.effect, "fault"))
    is_told = search("deed", text) or line.item or has(text, "undoing", "curing")
    return bool((is_repair(text) and is_told) or search("cure", text)) and not is_other and not any(harms)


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
