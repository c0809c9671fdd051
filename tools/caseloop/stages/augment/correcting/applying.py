"""Applying a list of corrections to a graph. Where two contradict each other, the later one wins."""

from collections.abc import Mapping, Sequence

from caseloop.formats.corrections import Correction
from caseloop.stages.augment.correcting.editing import Editor
from caseloop.stages.augment.correcting.recurrences import mark_recurrences
from caseloop.text.terms import fold


def apply_corrections(editor: Editor, corrections: Sequence[Correction]) -> None:
    labels, leaders = _decided_causes(corrections)
    # Every new cause is cited before any old one is withdrawn, so two cases can swap theirs.
    named: dict[str, tuple[str, ...]] = {c: (editor.cause_named(label, c),) for c, label in labels.items()}
    named |= {case: named.get(leader, editor.causes[leader]) for case, leader in leaders.items()}
    for case in (case for case in named if named[case]):
        editor.set_causes(case, named[case])
    mark_recurrences(
        editor.draft, corrections, {case: editor.causes[case] for case in (*named, *leaders.values())}
    )
    for case, fix in {each.case: each.fix for each in corrections if each.fix}.items():
        editor.set_fix(case, fix)
    standing = _standing(corrections, editor.causes)
    for case in dict.fromkeys(each.case for each in standing):
        own = [each for each in standing if each.case == case]
        editor.set_observations(
            case, [each.confirm for each in own if each.confirm], [each.reject for each in own if each.reject]
        )


def _decided_causes(corrections: Sequence[Correction]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the cases that were last given a label, and those that take their causes from another case."""
    labels: dict[str, str] = {}
    follows: dict[str, str] = {}

    def line_of(case: str) -> list[str]:
        line = [case]
        while line[-1] in follows:
            line.append(follows[line[-1]])
        return line

    for each in corrections:
        if each.cause:
            follows.pop(each.case, None)
            labels[each.case] = each.cause
        elif each.same_as and each.case not in line_of(each.same_as):
            labels.pop(each.case, None)
            follows[each.case] = each.same_as
    return labels, {case: line_of(case)[-1] for case in follows}


def _standing(corrections: Sequence[Correction], causes: Mapping[str, Sequence[str]]) -> list[Correction]:
    """Return the confirmations and rejections that no later one repeats or contradicts."""

    def yields(old: Correction, new: Correction) -> bool:
        shares_cause = not set(causes[old.case]).isdisjoint(causes[new.case])
        if old.confirm and new.confirm:
            return old.case == new.case or not shares_cause
        return old.case == new.case or (shares_cause and not (old.reject and new.reject))

    by_text: dict[str, list[Correction]] = {}
    for new in (each for each in corrections if each.confirm or each.reject):
        text = " ".join(fold(new.confirm or new.reject).split())
        by_text[text] = [*(old for old in by_text.get(text, ()) if not yields(old, new)), new]
    return [each for same in by_text.values() for each in same]
