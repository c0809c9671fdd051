"""What the fit learns about itself, from cases that it was fitted without."""

from msgspec.structs import replace

from caseloop.formats.diagnosis import SURE
from caseloop.matching.scoring import Scorer, shares
from caseloop.stages.augment.draft import Draft, with_attributes, without_attributes
from caseloop.stages.augment.fitting.examples import Example, winner
from caseloop.stages.augment.fitting.indicators import Fitter

_TRUST = 2  # right answers that a cause is credited with before any is tested


def cross_check(draft: Draft, scorer: Scorer, fitter: Fitter) -> None:
    """Give each common cause how often a sure answer was right, and mark each case that a fold held out.

    Only the fit's own examples are used, so a graph with no common cause costs nothing. `scorer` must know
    no fitted indicator.
    """
    sure: dict[str, list[bool]] = {}
    for name, example in fitter.examples.items():
        case = draft.bank[name]
        if case.unrelated or not fitter.common.issuperset(case.causes):
            continue
        if case.withheld:  # its example is its report, and its query is the better test
            example = Example.of(case, case.query, scorer, fitter.common, alone=False)
        scores = fitter.unseen[name].scores(example) if name in fitter.unseen else example.totals({})
        top = winner(scores)
        is_right = top in case.causes
        draft.bank[name] = replace(
            case, held_out="right" if is_right else "wrong", taken_for=top * (not is_right)
        )
        if top in fitter.common and shares(scores)[top] >= SURE:
            sure.setdefault(top, []).append(is_right)
    for cause, marks in sure.items():
        if not all(marks):
            precision = round((sum(marks) + _TRUST) / (len(marks) + _TRUST), 2)
            draft.entities[cause] = with_attributes(draft.entities[cause], held_out_precision=precision)


def forget_cross_check(draft: Draft) -> None:
    """Take back what an earlier fit found."""
    for name, case in draft.bank.items():
        if case.held_out != "untested":
            draft.bank[name] = replace(case, held_out="untested", taken_for="")
    for name, entity in draft.entities.items():
        draft.entities[name] = without_attributes(entity, "held_out_precision")
