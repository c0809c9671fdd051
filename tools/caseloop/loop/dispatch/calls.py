"""One pass of an engine over the cases: in order, with progress, within the budget, and resumable."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from types import NoneType
from typing import Generic

import msgspec
from msgspec.structs import replace

from caseloop.build.files import disk_errors, unique_name
from caseloop.build.journal import Entry, Journal
from caseloop.build.receipts import Spend, digest_value
from caseloop.config.settings import LoopSettings
from caseloop.engines.jobs import Item, Job, Result
from caseloop.errors import CaseloopError, StageError
from caseloop.formats.case import Case
from caseloop.loop.budget import BudgetSpent, spent_limits
from caseloop.loop.dispatch.workers import Workers
from caseloop.parallel.executors import Executor, InPlace
from caseloop.services.call import Call, no_progress


class Budget(msgspec.Struct, frozen=True):
    """The limits, and what the run had `spent` before this pass."""

    loop: LoopSettings
    spent: Spend


class _Outcome(msgspec.Struct, Generic[Result], frozen=True):
    """A call that failed may have been paid for too."""

    name: str
    spend: Spend
    value: Result | CaseloopError
    output: bytes


class Calls:
    """Finished calls are kept in `journal`, if there is one, under `key` and their case."""

    def __init__(
        self,
        call: Call,
        workers: Workers,
        journal: Path | None = None,
        key: str = "",
        budget: Budget | None = None,
    ) -> None:
        self._call = call
        self._workers = workers
        self._journal = Journal(journal) if journal else None
        self._key = key
        self._budget = budget
        self._spent = budget.spent if budget else Spend()
        self._clock = time.monotonic()
        self._owes_failures = False  # those in the journal count once, however many passes a stage makes

    def map(self, job: Job[Item, Result], items: Mapping[str, Item]) -> dict[str, Result]:
        """Return the job's result for each case, by id. No call depends on another."""
        return dict(self.stream(job, items))

    def stream(self, job: Job[Item, Result], items: Mapping[str, Item]) -> Iterator[tuple[str, Result]]:
        """Yield each case's id and result in order, as soon as those before it are in.

        After a failure or the end of the budget no call is begun, and those under way are finished and kept.
        """
        keys = (
            {name: digest_value((self._key, item)) for name, item in items.items()} if self._journal else {}
        )
        ready = self._recall_all(keys, job.returns)
        pending, done = [name for name in items if name not in ready], len(ready)
        failures: dict[str, CaseloopError] = {}

        def allowed() -> Iterator[tuple[str, Item]]:
            for name in pending:
                if failures or self._is_spent():
                    return
                self._call.progress(done, len(items))
                yield name, items[name]

        names, turn = list(items), 0
        for outcome in self._run(job, allowed(), self._workers.executor(len(pending))):
            spend = self._pay(outcome.spend)
            if isinstance(outcome.value, CaseloopError):
                failures[outcome.name] = outcome.value
                if self._journal and spend.tokens:
                    self._journal.add(Entry(unique_name("failed"), spend, None))
                continue
            ready[outcome.name], done = outcome.value, done + 1
            if self._journal:
                self._journal.add(Entry(keys[outcome.name], spend, outcome.value))
            while turn < len(names) and names[turn] in ready:
                yield names[turn], ready.pop(names[turn])
                turn += 1
        for name in filter(failures.__contains__, names):
            raise _named(failures[name], name, len(items))
        if done < len(items):
            raise BudgetSpent(self._spent, done, len(items))
        yield from ((name, ready[name]) for name in names[turn:])

    def fold(self, job: Job[tuple[Result, Case], Result], cases: Sequence[Case], start: Result) -> Result:
        """Return the result of calls that each build on the one before. Only the latest is journalled."""
        keys = list(accumulate(cases, lambda key, case: digest_value((key, case)), initial=self._key))
        kept = self._journal.read(type(start)) if self._journal else {}
        done = next((count for count, key in enumerate(keys) if key in kept), 0)
        result, total = (self._recall(kept[keys[done]]), kept[keys[done]].spend) if done else (start, Spend())

        def allowed() -> Iterator[tuple[str, tuple[Result, Case]]]:
            for case in cases[done:]:
                if self._is_spent():
                    raise BudgetSpent(self._spent, done, len(cases))
                self._call.progress(done, len(cases))
                yield case.id, (result, case)

        executor = self._workers.executor(len(cases) - done, in_turn=True)
        for outcome in self._run(job, allowed(), executor):
            if isinstance(outcome.value, CaseloopError):
                raise _named(outcome.value, outcome.name, len(cases))
            result, done, total = outcome.value, done + 1, total + self._pay(outcome.spend)
            if self._journal:
                self._journal.replace(Entry(keys[done], total, result))
        return result

    def forget(self) -> None:
        """Drop the results of a pass that proved worthless, and keep a record of what it spent."""
        if self._journal:
            self._journal.replace(Entry(unique_name("failed"), self._call.spend, None))

    def _run(
        self, job: Job[Item, Result], items: Iterator[tuple[str, Item]], executor: Executor
    ) -> Iterator[_Outcome[Result]]:
        """Yield the calls' outcomes, and add each one's output to the log in one piece."""
        log, scratch = self._call.log, self._call.scratch
        shared = replace(self._call, progress=no_progress)
        if not isinstance(executor, InPlace):
            shared = replace(shared, log=None, scratch=scratch and scratch.absolute())
        for outcome in executor.map(partial(_start, self._workers.pack(job), shared), items):
            if log and outcome.output:
                with disk_errors(log):
                    log.parent.mkdir(parents=True, exist_ok=True)
                    with log.open("ab") as file:
                        file.write(outcome.output)
            yield outcome

    def _is_spent(self) -> bool:
        return bool(self._budget and spent_limits(self._spent, self._budget.loop))

    def _pay(self, spend: Spend) -> Spend:
        """Add a call's spend, and return it with the time since the last call ended, as calls overlap."""
        before, self._clock = self._clock, time.monotonic()
        self._call.spend += spend
        spend = replace(spend, seconds=self._clock - before)
        self._spent += spend
        return spend

    def _recall_all(self, keys: Mapping[str, str], kind: type[Result]) -> dict[str, Result]:
        if not self._journal:
            return {}
        for failed in () if self._owes_failures else self._journal.read(NoneType).values():
            self._recall(failed)
        self._owes_failures = True
        kept = self._journal.read(kind)
        return {name: self._recall(kept[key]) for name, key in keys.items() if key in kept}

    def _recall(self, entry: Entry[Result]) -> Result:
        self._call.spend += entry.spend
        self._spent += entry.spend
        return entry.value


def _start(
    start: Callable[[Call], Callable[[Item], Result]], shared: Call
) -> Callable[[tuple[str, Item]], _Outcome[Result]]:
    call = replace(shared)
    work = start(call)

    def run(named: tuple[str, Item]) -> _Outcome[Result]:
        call.spend, call.output = Spend(), b""
        value: Result | CaseloopError
        try:
            value = work(named[1])
        except CaseloopError as error:
            value = error
        return _Outcome(named[0], call.spend, value, call.output)

    return run


def _named(error: CaseloopError, name: str, total: int) -> CaseloopError:
    return StageError(f"{name}: {error}") if total > 1 and isinstance(error, StageError) else error
