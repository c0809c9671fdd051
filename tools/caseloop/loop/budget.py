"""A run's limits on tokens, cost and time."""

from caseloop.build.receipts import Spend
from caseloop.config.settings import LoopSettings


class BudgetSpent(Exception):
    """The run has spent `spend`, and so its next call may not be made. `done` of a pass's `total` were."""

    def __init__(self, spend: Spend, done: int, total: int) -> None:
        super().__init__(spend, done, total)
        self.spend, self.done, self.total = spend, done, total


def has_budget(loop: LoopSettings) -> bool:
    return any((loop.max_tokens, loop.max_cost, loop.max_seconds))


def spent_limits(spend: Spend, loop: LoopSettings) -> list[str]:
    limits = (
        ("max_tokens", spend.tokens, loop.max_tokens),
        ("max_cost", spend.cost, loop.max_cost),
        ("max_seconds", spend.seconds, loop.max_seconds),
    )
    return [name for name, used, limit in limits if limit is not None and used >= limit]
