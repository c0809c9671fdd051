"""The stop check: one pure function, in exact arithmetic."""

from fractions import Fraction
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from caseloop.build.receipts import Spend
from caseloop.config.settings import LoopSettings
from caseloop.formats.document import read_versioned
from caseloop.loop.budget import has_budget, spent_limits
from caseloop.loop.standing import (
    Standing,
    caveats,
    exact,
    meets_pass_rate,
    shortfalls,
    trend_measure,
)

FORMAT_VERSION = 1
SMALL_SHARE = 0.005  # a corpus's plateau

_LARGE_CORPUS = 50  # cases, from which validation is steady enough to stop on
# A graph that was taught its queries is passed over only if it validates this much worse.
_NOISE = Fraction(1, 50)

Ruling = Literal["ACCEPT", "ACCEPT_WITH_CAVEATS", "ESCALATE", "REVISE"]
Reason = Literal["accepted", "unjudged", "plateau", "max_iters", "budget", "unrelated", "practised"]
Trend = Literal["improving", "flat", "declining"]


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """It carries all that the next decision needs of the past, so a long run's checks do not slow down.

    `stalled` counts the iterations in a row that gained too little. `spend` is kept only under a budget.
    `practised` is the latest iteration that was tested on practice questions.
    """

    format_version: int = FORMAT_VERSION
    decision: Ruling
    reason: Reason | None
    latest: Standing
    best: Standing
    first: Standing
    trend: Trend | None = None
    stalled: int = 0
    spend: Spend | None = None
    practised: Standing | None = None

    @property
    def stops(self) -> bool:
        return self.decision != "REVISE"


def stop_check(previous: Decision | None, latest: Standing, spend: Spend, loop: LoopSettings) -> Decision:
    """Return the decision after `latest`, on which `spend` was spent."""
    small = exact(SMALL_SHARE if latest.tally else loop.min_improvement)
    has_risen = bool(previous and _validation_gain(previous.latest, latest) >= small)
    has_gained = (
        has_risen
        or not previous
        or (not _is_validated(previous.latest) and _gain(previous.latest, latest) >= small)
    )
    if previous and previous.latest.practice and latest.practice:
        has_gained = latest.practice.share - previous.latest.practice.share >= exact(SMALL_SHARE)
    stalled = previous.stalled + 1 if previous and not has_gained else 0
    total = spend + previous.spend if previous and previous.spend else spend
    best = previous.best if previous and not _is_better(latest, previous.best, loop) else latest
    reason = _reason(latest, best, stalled, total, loop)
    if reason == "accepted" and _may_rise(latest, has_risen) and latest.iter < loop.max_iters:
        reason = "accepted" if spent_limits(total, loop) else None
    practised = latest if latest.practice else previous.practised if previous else None
    if latest.practice and reason != "unrelated":
        reason = _with_practice(reason, latest, stalled, total, loop)
    elif practised and reason == "unjudged":  # the examiner had nothing new to ask
        reason = "practised"
    first = previous.first if previous else latest
    return Decision(
        decision=_ruling(reason, best, practised, loop),
        reason=reason,
        latest=latest,
        best=best,
        first=first,
        trend=_trend(first, practised or latest, loop),
        stalled=stalled,
        spend=total if has_budget(loop) else None,
        practised=practised,
    )


def cut_short(previous: Decision | None, has_graph: bool, spend: Spend, loop: LoopSettings) -> Decision:
    """Return the decision when the budget runs out during the iteration after `previous`."""
    if previous:
        ruling = _ruling("budget", previous.best, previous.practised, loop)
        return replace(previous, decision=ruling, reason="budget", spend=spend)
    only = Standing(1 if has_graph else 0, None)
    return Decision(decision="ESCALATE", reason="budget", latest=only, best=only, first=only, spend=spend)


def read_decision(path: Path) -> Decision:
    return read_versioned(path, Decision, FORMAT_VERSION)


def _reason(
    latest: Standing, best: Standing, stalled: int, spend: Spend, loop: LoopSettings
) -> Reason | None:
    if latest.scores is None:
        return "unjudged"
    if len(latest.unrelated) >= (latest.tally.judged if latest.tally else 1):
        return "unrelated"
    if not shortfalls(best, loop):
        return "accepted"
    if (loop.patience and stalled >= loop.patience) or (
        stalled and (latest.derived or _is_validated(latest))
    ):
        return "plateau"
    if (
        latest.derived and latest.is_free and not latest.regressions
    ):  # it would read the same reports the same way
        return "plateau"
    if latest.iter >= loop.max_iters:
        return "max_iters"
    return "budget" if spent_limits(spend, loop) else None


def _with_practice(
    reason: Reason | None, latest: Standing, stalled: int, spend: Spend, loop: LoopSettings
) -> Reason | None:
    """Return why to stop, given the `reason` that the cases' own queries give. Either may ask for more."""
    is_only_test = latest.scores is None or latest.derived
    limit: Reason | None = None
    if latest.iter >= loop.max_iters or spent_limits(spend, loop):
        limit = "max_iters" if latest.iter >= loop.max_iters else "budget"
    own: Reason | None = limit
    if latest.practice and meets_pass_rate(latest.practice, loop):
        own = "accepted"
    elif not latest.has_more_questions:
        own = "practised"
    elif loop.patience and stalled >= loop.patience:
        own = "plateau"
    if latest.regressions and latest.scores is None and latest.iter == 1:
        return limit  # feedback has one try at mending them
    if own is None or reason is None:
        return None
    return own if latest.scores is None or (is_only_test and reason != "accepted") else reason


def _is_validated(standing: Standing) -> bool:
    """Return whether validation alone measures a gain, as it does once a large corpus is fully taught."""
    held_out = standing.validation
    return bool(held_out and held_out.judged >= _LARGE_CORPUS and standing.is_free and not standing.untaught)


def _may_rise(latest: Standing, has_risen: bool) -> bool:
    """Return whether a passing corpus is worth another iteration: to learn its queries, or as it gains."""
    if not (latest.is_free and latest.tally):
        return False
    return latest.untaught or (has_risen and latest.tally.share < 1)


def _ruling(reason: Reason | None, best: Standing, practised: Standing | None, loop: LoopSettings) -> Ruling:
    """Return the decision for a reason to stop. Derived queries and practice questions never escalate."""
    if reason is None:
        return "REVISE"
    if reason == "unrelated":
        return "ESCALATE"
    if not shortfalls(best, loop):
        return "ACCEPT_WITH_CAVEATS" if caveats(best, loop, practised) else "ACCEPT"
    if (
        best.scores is None
        or best.derived
        or min(best.scores.accuracy, best.scores.overall) >= loop.caveat_floor
    ):
        return "ACCEPT_WITH_CAVEATS"
    return "ESCALATE"


def _is_better(latest: Standing, best: Standing, loop: LoopSettings) -> bool:
    """Return whether `latest` beats `best`: by meeting the thresholds, then by validation, then by scores."""
    if latest.practice and (latest.scores is None or latest.derived):
        return len(latest.regressions) <= len(best.regressions)  # it has learnt all that the other has
    is_met, was_met = (not shortfalls(each, loop) for each in (latest, best))
    if is_met != was_met:
        return is_met
    gain = _validation_gain(best, latest)
    if latest.tally and best.untaught and not latest.untaught:
        if is_met and _is_validated(latest):
            return gain >= 0
        return gain >= -_NOISE or _rank(latest) > _rank(best)
    if latest.practice and not gain:
        return _rank(latest) >= _rank(best)
    return gain > 0 if gain else _rank(latest) > _rank(best)


def _validation_gain(before: Standing, after: Standing) -> Fraction:
    return (
        after.validation.share - before.validation.share
        if before.validation and after.validation
        else Fraction(0)
    )


def _rank(standing: Standing) -> tuple[Fraction | float, ...]:
    if standing.tally:
        return standing.tally.share, -len(standing.regressions)
    scores = standing.scores
    return (scores.accuracy, scores.overall, scores.chain or 0) if scores else ()


def _trend(first: Standing, latest: Standing, loop: LoopSettings) -> Trend | None:
    if first.iter == latest.iter or not (latest.scores or latest.practice):
        return None
    gain, small = _gain(first, latest), exact(loop.min_improvement)
    if measure := trend_measure(first, latest):
        gain, small = measure[2].share - measure[1].share, exact(SMALL_SHARE)
    if not gain or abs(gain) < small:
        return "flat"
    return "improving" if gain > 0 else "declining"


def _gain(before: Standing, after: Standing) -> Fraction:
    return _level(after) - _level(before)  # in floats, 8.2 - 7.2 is below 1


def _level(standing: Standing) -> Fraction:
    if standing.tally:
        return standing.tally.share
    return exact(standing.scores.overall if standing.scores else 0)
