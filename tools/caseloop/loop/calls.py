"""One pass of an engine over the cases: in order, with progress, within the budget, and resumable."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from caseloop.build.journal import Entry, Journal
from caseloop.build.receipts import Spend, digest_value
from caseloop.errors import StageError
from caseloop.formats.case import Case
from caseloop.loop.decision import BudgetSpent, spent_limits
from caseloop.loop.settings import LoopSettings
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.loop.jobs import Job

Item = TypeVar("Item")
Result = TypeVar("Result")


class Calls:
    """Finished calls are kept in `journal`, if there is one, under `key` and their case.

    `spent` is what the run had spent before this pass, or None if the pass is not held to the budget.
    """

    def __init__(
        self, call: Call, journal: Path | None, key: str, loop: LoopSettings, spent: Spend | None
    ) -> None:
        self._call = call
        self._journal = Journal(journal) if journal else None
        self._key = key
        self._loop = loop
        self._spent = spent

    def map(self, job: "Job[Item, Result]", items: Mapping[str, Item]) -> dict[str, Result]:
        """The job's result for each case, by id. No call depends on another."""
        results: dict[str, Result] = {}
        keys: dict[str, str] = {}
        if self._journal:
            keys = {name: digest_value((self._key, item)) for name, item in items.items()}
            kept = self._journal.read(job.returns)
            results = {name: self._recall(kept[key]) for name, key in keys.items() if key in kept}
        pending = [name for name in items if name not in results]
        if pending:
            work = job.start(self._call)
            for name in pending:
                self._before(len(results), len(items))
                results[name], spend = self._make(name, partial(work, items[name]))
                if self._journal:
                    self._journal.add(Entry(keys[name], spend, results[name]))
        return {name: results[name] for name in items}

    def fold(self, learn: Callable[[Result, Case], Result], cases: Sequence[Case], start: Result) -> Result:
        """For calls that each build on the last one's result, so that only the latest need be kept."""
        keys = list(accumulate(cases, lambda key, case: digest_value((key, case)), initial=self._key))
        kept = self._journal.read(type(start)) if self._journal else {}
        done = next((count for count, key in enumerate(keys) if key in kept), 0)
        result, total = (self._recall(kept[keys[done]]), kept[keys[done]].spend) if done else (start, Spend())
        for count in range(done, len(cases)):
            self._before(count, len(cases))
            result, spend = self._make(cases[count].id, partial(learn, result, cases[count]))
            total += spend
            if self._journal:
                self._journal.replace(Entry(keys[count + 1], total, result))
        return result

    def _before(self, done: int, total: int) -> None:
        if self._spent and spent_limits(self._spent, self._loop):
            raise BudgetSpent(self._spent, done, total)
        self._call.progress(done, total)

    def _make(self, case_id: str, work: Callable[[], Result]) -> tuple[Result, Spend]:
        earlier, self._call.spend, started = self._call.spend, Spend(), time.monotonic()
        try:
            result = work()
        except StageError as error:
            raise (StageError(f"{case_id}: {error}") if self._journal else error) from None
        spend = replace(self._call.spend, seconds=time.monotonic() - started)
        self._call.spend += earlier
        self._spent = self._spent and self._spent + spend
        return result, spend

    def _recall(self, entry: Entry[Result]) -> Result:
        self._call.spend += entry.spend
        self._spent = self._spent and self._spent + entry.spend
        return entry.value
