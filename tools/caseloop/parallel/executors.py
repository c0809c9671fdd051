"""Where independent pieces of work run."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

import msgspec

from caseloop.build.process import WAKE_SECONDS, Interrupted, raise_if_interrupted, wait_for_commands

Item = TypeVar("Item")
Result = TypeVar("Result")
Start = Callable[[], Callable[[Item], Result]]


class Executor(Protocol):
    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield results as they finish. Each worker calls `start` once, and applies that to its items.

        An item is drawn only when a worker is free for it, so the caller stops the pass by giving no more.
        """


class InPlace:
    """One item after another, in the caller's thread."""

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        work = None
        for item in items:
            work = work or start()
            yield work(item)


class Threads(msgspec.Struct, frozen=True):
    """For work that waits. A ThreadPoolExecutor would hold up Ctrl-C until its last request had ended."""

    size: int

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        waiting: SimpleQueue[tuple[Item] | None] = SimpleQueue()
        finished: SimpleQueue[tuple[Result] | BaseException] = SimpleQueue()

        def serve() -> None:
            try:
                for result in InPlace().map(start, (box[0] for box in iter(waiting.get, None))):
                    finished.put((result,))
            except BaseException as error:
                finished.put(error)

        workers = busy = 0
        try:
            for item in items:
                if busy == workers:
                    threading.Thread(target=serve, daemon=True).start()
                    workers += 1
                waiting.put((item,))
                busy += 1
                while busy == self.size or not finished.empty():
                    yield _next(finished)
                    busy -= 1
            for _ in range(busy):
                yield _next(finished)
        except Interrupted:
            wait_for_commands()
            raise
        finally:
            for _ in range(workers):
                waiting.put(None)


class Batches(msgspec.Struct, frozen=True):
    """For items so quick that handing them over one by one would cost more than the work."""

    executor: Executor
    size: int

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        rest = iter(items)
        batches = iter(lambda: list(islice(rest, self.size)), [])
        for results in self.executor.map(partial(_start_batches, start), batches):
            yield from results


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_batches(start: Start[Item, Result]) -> Callable[[list[Item]], list[Result]]:
    work = start()
    return lambda batch: list(map(work, batch))


def _next(finished: "SimpleQueue[tuple[Result] | BaseException]") -> Result:
    while True:
        raise_if_interrupted()
        with suppress(Empty):
            outcome = finished.get(timeout=WAKE_SECONDS)
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome[0]
