"""The stop check: one pure function, in exact decimal arithmetic."""

from decimal import Decimal
from pathlib import Path
from typing import Literal

import msgspec

from caseloop.build.receipts import Spend
from caseloop.formats.document import check_version, convert, read_json
from caseloop.loop.settings import LoopSettings, Scores

FORMAT_VERSION = 1

Ruling = Literal["ACCEPT", "ACCEPT_WITH_CAVEATS", "ESCALATE", "REVISE"]
Reason = Literal["accepted", "plateau", "max_iters", "budget"]
Trend = Literal["improving", "flat", "declining"]


class Standing(msgspec.Struct, frozen=True):
    """How one iteration did. `regressions` are the ids of earlier cases that its graph gets wrong."""

    iter: int
    scores: Scores
    regressions: tuple[str, ...] = ()


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """It carries all that the next decision needs of the past, so a long run's checks do not slow down.

    `stalled` counts the iterations in a row that gained too little. `spend` is kept only under a budget.
    """

    format_version: int = FORMAT_VERSION
    decision: Ruling
    reason: Reason | None
    latest: Standing
    best: Standing
    first_overall: float
    trend: Trend | None
    stalled: int
    spend: Spend | None = None

    @property
    def stops(self) -> bool:
        return self.decision != "REVISE"


def stop_check(previous: Decision | None, latest: Standing, spend: Spend, loop: LoopSettings) -> Decision:
    """The decision after `latest`, on which `spend` was spent."""
    stalled = 0
    if previous and _gain(previous.latest.scores.overall, latest.scores.overall) < _exact(
        loop.min_improvement
    ):
        stalled = previous.stalled + 1
    total = spend + previous.spend if previous and previous.spend else spend
    reason = _reason(latest, stalled, total, loop)
    keeps_best = previous and reason != "accepted" and _rank(previous.best) >= _rank(latest)
    best = previous.best if previous and keeps_best else latest
    first = previous.first_overall if previous else latest.scores.overall
    return Decision(
        decision=_ruling(reason, best.scores, loop),
        reason=reason,
        latest=latest,
        best=best,
        first_overall=first,
        trend=_trend(_gain(first, latest.scores.overall), loop) if previous else None,
        stalled=stalled,
        spend=total if has_budget(loop) else None,
    )


def shortfalls(standing: Standing, loop: LoopSettings) -> list[str]:
    """Each condition of acceptance that is not met."""
    scores = standing.scores
    wanted = (
        ("accuracy", scores.accuracy, loop.stop_accuracy),
        ("composite", scores.overall, loop.stop_overall),
        ("chain", scores.chain or 0, loop.stop_chain),
    )
    unmet = [f"{name} {score:g} is below {goal:g}" for name, score, goal in wanted if score < goal]
    return unmet + [f"the earlier case {case} is now diagnosed wrongly" for case in standing.regressions]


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
    decision = convert(read_json(path), Decision, str(path))
    check_version(decision.format_version, FORMAT_VERSION, str(path))
    return decision


def _reason(latest: Standing, stalled: int, spend: Spend, loop: LoopSettings) -> Reason | None:
    if not shortfalls(latest, loop):
        return "accepted"
    if loop.patience and stalled >= loop.patience:
        return "plateau"
    if latest.iter >= loop.max_iters:
        return "max_iters"
    return "budget" if spent_limits(spend, loop) else None


def _ruling(reason: Reason | None, best: Scores, loop: LoopSettings) -> Ruling:
    if reason is None:
        return "REVISE"
    if reason == "accepted":
        return "ACCEPT"
    return "ACCEPT_WITH_CAVEATS" if min(best.accuracy, best.overall) >= loop.caveat_floor else "ESCALATE"


def _rank(standing: Standing) -> tuple[float, float, float]:
    return standing.scores.accuracy, standing.scores.overall, standing.scores.chain or 0


def _trend(gain: Decimal, loop: LoopSettings) -> Trend:
    if not gain or abs(gain) < _exact(loop.min_improvement):
        return "flat"
    return "improving" if gain > 0 else "declining"


def _gain(before: float, after: float) -> Decimal:
    return _exact(after) - _exact(before)  # in floats, 8.2 - 7.2 is below 1


def _exact(score: float) -> Decimal:
    return Decimal(str(score))
