"""The stop check: one pure function, in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from caseloop.build.receipts import Spend
from caseloop.config.settings import LoopSettings, Scores
from caseloop.formats.document import read_versioned
from caseloop.formats.feedback import Thresholds
from caseloop.formats.verdict import Verdict
from caseloop.text.messages import first_few

FORMAT_VERSION = 1
SMALL_SHARE = 0.005  # a corpus's plateau

_WEAK = Fraction(3, 5)  # validation below this is a caveat,
_FEWEST_VALIDATED = 10  # if it rests on so many cases
_LARGE_CORPUS = 50  # cases, from which validation is steady enough to stop on
_NOISE = Fraction(
    1, 50
)  # a graph that was taught its queries must validate this much worse, to be passed over

Ruling = Literal["ACCEPT", "ACCEPT_WITH_CAVEATS", "ESCALATE", "REVISE"]
Reason = Literal["accepted", "unjudged", "plateau", "max_iters", "budget", "unrelated", "practised"]
Trend = Literal["improving", "flat", "declining"]


class Tally(msgspec.Struct, frozen=True):
    """How many of a corpus's judged cases meet the thresholds. At least one was judged."""

    passed: int
    judged: int

    @property
    def share(self) -> Fraction:
        return Fraction(self.passed, self.judged)

    @property
    def percent(self) -> str:
        return percent(self.passed, self.judged)

    def __str__(self) -> str:
        return f"{self.passed:,} of {self.judged:,} ({self.percent})"


class Standing(msgspec.Struct, frozen=True):
    """How one iteration did. `regressions` are the ids of earlier cases that its graph gets wrong.

    A corpus has a `tally`, and its `scores` are means. Both are None if no case was judged. They are
    `derived` if no case has a query of its own. `validation` counts cases that the graph was kept from.
    `unrelated` are the ids of cases whose query is not about their report. `untaught` says that feedback has
    queries to teach, and `is_free` that another iteration costs only this machine's time.
    `practice` counts the practice questions that were new to its graph.
    """

    iter: int
    scores: Scores | None
    regressions: tuple[str, ...] = ()
    tally: Tally | None = None
    validation: Tally | None = None
    unrelated: tuple[str, ...] = ()
    derived: bool = False
    untaught: bool = False
    is_free: bool = False
    practice: Tally | None = None
    has_more_questions: bool = False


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


class BudgetSpent(Exception):
    """The run has spent `spend`, and so its next call may not be made. `done` of a pass's `total` were."""

    def __init__(self, spend: Spend, done: int, total: int) -> None:
        super().__init__(spend, done, total)
        self.spend, self.done, self.total = spend, done, total


def stop_check(previous: Decision | None, latest: Standing, spend: Spend, loop: LoopSettings) -> Decision:
    """The decision after `latest`, on which `spend` was spent."""
    small = _exact(SMALL_SHARE if latest.tally else loop.min_improvement)
    has_risen = bool(previous and _validation_gain(previous.latest, latest) >= small)
    has_gained = (
        has_risen
        or not previous
        or (not _is_validated(previous.latest) and _gain(previous.latest, latest) >= small)
    )
    if previous and previous.latest.practice and latest.practice:
        has_gained = latest.practice.share - previous.latest.practice.share >= _exact(SMALL_SHARE)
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
    """The decision when the budget ran out within the iteration after `previous`, which has no scores."""
    if previous:
        ruling = _ruling("budget", previous.best, previous.practised, loop)
        return replace(previous, decision=ruling, reason="budget", spend=spend)
    only = Standing(1 if has_graph else 0, None)
    return Decision(decision="ESCALATE", reason="budget", latest=only, best=only, first=only, spend=spend)


def shortfalls(standing: Standing, loop: LoopSettings) -> list[str]:
    """Each condition of acceptance that is not met."""
    scores, tally = standing.scores, standing.tally
    if scores is None:
        unmet = [] if standing.practice else ["no case was judged"]
    elif tally:
        is_enough = _is_enough(tally, loop)
        unmet = [] if is_enough else [f"{tally} pass, which is below {loop.stop_pass_rate * 100:g}%"]
    else:
        wanted = (
            ("accuracy", scores.accuracy, loop.stop_accuracy),
            ("composite", scores.overall, loop.stop_overall),
            ("chain", scores.chain or 0, loop.stop_chain),
        )
        unmet = [f"{name} {score:g} is below {goal:g}" for name, score, goal in wanted if score < goal]
    if standing.unrelated and (unmet or not tally):
        cases = first_few(standing.unrelated)
        unmet.append(f"the query has next to nothing in common with the report, so it is not taught: {cases}")
    if len(standing.regressions) > 1:
        return [*unmet, f"{len(standing.regressions):,} earlier cases are now diagnosed wrongly"]
    return unmet + [f"the earlier case {case} is now diagnosed wrongly" for case in standing.regressions]


def caveats(standing: Standing, loop: LoopSettings, practised: Standing | None = None) -> list[str]:
    """Return the shortfalls, weak validation, and a low score at the last `practised` iteration."""
    held_out = standing.validation
    is_weak = held_out and held_out.judged >= _FEWEST_VALIDATED and held_out.share < _WEAK
    found = shortfalls(standing, loop) + [f"only {held_out} are right when held out"] * bool(is_weak)
    marks = (practised or standing).practice
    # People confirm what was missed, so a few confirmations do not count against a graph with other tests.
    if marks and not _is_enough(marks, loop) and (marks.judged >= _FEWEST_VALIDATED or not standing.scores):
        found.append(f"{marks} unseen questions are right, which is below {loop.stop_pass_rate * 100:g}%")
    return found


def trend_measure(first: Standing, latest: Standing) -> tuple[str, Tally, Tally] | None:
    """Return the most independent measure that both iterations of a corpus have, and its two values."""
    measures = (
        ("of unseen questions", first.practice, latest.practice),
        ("held out", first.validation, latest.validation),
        ("pass", first.tally, latest.tally),
    )
    return next(((name, before, after) for name, before, after in measures if before and after), None)


def mean_scores(verdicts: Sequence[Verdict]) -> Scores | None:
    """A mean is rounded down to two decimals, so that rounding never lifts it to a threshold."""

    def mean(scores: Sequence[float]) -> float:
        return scores[0] if len(scores) == 1 else sum(map(_exact, scores)) * 100 // len(scores) / 100

    if not verdicts:
        return None
    chains = [chain for verdict in verdicts if (chain := verdict.chain) is not None]
    return Scores(
        mean([verdict.accuracy for verdict in verdicts]),
        mean([verdict.composite_score for verdict in verdicts]),
        mean(chains) if chains else None,
    )


def percent(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part * 1000 // whole / 10:.1f}%"


def thresholds(loop: LoopSettings) -> Thresholds:
    return Thresholds(loop.stop_accuracy, loop.stop_overall, loop.stop_chain)


def has_budget(loop: LoopSettings) -> bool:
    return any((loop.max_tokens, loop.max_cost, loop.max_seconds))


def spent_limits(spend: Spend, loop: LoopSettings) -> list[str]:
    limits = (
        ("max_tokens", spend.tokens, loop.max_tokens),
        ("max_cost", spend.cost, loop.max_cost),
        ("max_seconds", spend.seconds, loop.max_seconds),
    )
    return [name for name, used, limit in limits if limit is not None and used >= limit]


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
    if latest.practice and _is_enough(latest.practice, loop):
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


def _is_enough(tally: Tally, loop: LoopSettings) -> bool:
    return tally.share >= _exact(loop.stop_pass_rate)


def _is_validated(standing: Standing) -> bool:
    """Whether validation alone says if the next iteration gains: all is taught, and the cases are many."""
    held_out = standing.validation
    return bool(held_out and held_out.judged >= _LARGE_CORPUS and standing.is_free and not standing.untaught)


def _may_rise(latest: Standing, has_risen: bool) -> bool:
    """Whether a corpus that passes is worth another iteration: to learn its queries, or while it gains."""
    if not (latest.is_free and latest.tally):
        return False
    return latest.untaught or (has_risen and latest.tally.share < 1)


def _ruling(reason: Reason | None, best: Standing, practised: Standing | None, loop: LoopSettings) -> Ruling:
    """Derived queries never escalate a run. Nor do practice questions, which the graph then learns."""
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
    """One that meets the thresholds comes first. Then validation decides, and then the training scores."""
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
    gain, small = _gain(first, latest), _exact(loop.min_improvement)
    if measure := trend_measure(first, latest):
        gain, small = measure[2].share - measure[1].share, _exact(SMALL_SHARE)
    if not gain or abs(gain) < small:
        return "flat"
    return "improving" if gain > 0 else "declining"


def _gain(before: Standing, after: Standing) -> Fraction:
    return _level(after) - _level(before)  # in floats, 8.2 - 7.2 is below 1


def _level(standing: Standing) -> Fraction:
    if standing.tally:
        return standing.tally.share
    return _exact(standing.scores.overall if standing.scores else 0)


def _exact(score: float) -> Fraction:
    return Fraction(str(score))
