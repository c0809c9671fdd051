"""Work that computes, on this machine's other cores.

multiprocessing would either fork a process that has threads or import the caller's script again, and its
workers outlive a parent that is killed. So each worker is a plain interpreter in a guarded process group.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import msgspec

from caseloop.build.process import Interpreters, describe_status
from caseloop.errors import CaseloopError
from caseloop.parallel.executors import Item, Result, Start, Threads

MOST_PROCESSES = 8  # by default, as each holds its own copy of what the items share
_SAMPLE_SECONDS = 1.5
_WORTH_SECONDS = 6  # of work for each process, which takes up to two seconds to start and load a graph


class Processes(msgspec.Struct, frozen=True):
    size: int

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        with Interpreters() as interpreters:

            def start_process() -> Callable[[Item], Result]:
                process = interpreters.start(__name__)
                _ask(process, start)
                return lambda item: _ask(process, item)  # type: ignore[return-value]

            yield from Threads(self.size).map(start_process, items)


class Cores(msgspec.Struct, frozen=True):
    """In place, until the pace shows that the rest of the `total` items would repay starting processes."""

    most: int
    total: int

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        items, work, spent = iter(items), None, 0.0
        for done, item in enumerate(items):
            work = work or start()
            began = time.thread_time()  # waiting for a core is not work
            result = work(item)
            spent += time.thread_time() - began if done else 0  # the first item loads what all need
            yield result
            if spent > _SAMPLE_SECONDS:
                left = self.total - done - 1
                if (size := min(self.most, left, int(spent / done * left / _WORTH_SECONDS))) > 1:
                    yield from Processes(size).map(start, items)


def _ask(process: "subprocess.Popen[bytes]", question: object) -> object:
    assert process.stdin and process.stdout
    try:
        pickle.dump(question, process.stdin)
        process.stdin.flush()
        answer, error = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise CaseloopError(
            f"a worker process {describe_status(process.wait())}. "
            "If memory ran out, lower the stage's concurrency."
        ) from None
    if error:
        raise error
    return answer


def _serve() -> None:
    """Answer pickled messages on standard input. The first starts the work, and the others are items."""
    answers, work = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)  # a stray print must not pass for an answer
    with suppress(EOFError):
        while True:
            question, answer, failure = pickle.load(sys.stdin.buffer), None, None
            try:
                if work:
                    answer = work(question)
                else:
                    work = question()
            except Exception as error:
                failure = error
            pickle.dump((answer, failure), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
