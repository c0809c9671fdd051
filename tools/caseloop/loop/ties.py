"""Which iteration is the best, of several that did equally well."""

from collections.abc import Sequence

from msgspec.structs import astuple, replace

from caseloop.loop.decision import Decision
from caseloop.loop.plan import Plan


def with_tie_broken(last: Decision, decisions: Sequence[Decision], plan: Plan) -> Decision:
    """Return the decision with the plan's choice of tied iterations: earliest, least changed or latest."""
    if plan.prefer_earlier or not decisions:
        return last
    from caseloop.formats.diff import read_diff

    def changes(iteration: int) -> int:
        diff = replace(read_diff(plan.layout.iteration(iteration).diff), conflicts=())
        return sum(map(len, astuple(diff)))

    tied = [each.latest for each in decisions if replace(each.latest, iter=last.best.iter) == last.best]
    best = min(tied, key=lambda each: (changes(each.iter) if plan.prefer_smaller_diff else 0, -each.iter))
    return replace(last, best=best)
