"""A run as doit tasks: one for each (iteration, stage), produced only as the stop check asks for them.

    _loop.CASE.open → CASE.iter_0001.augment → … → CASE.iter_0001.stop_check → _loop.CASE.next.1

`_loop.CASE.finish` has a `calc_dep` on `next.1`, which returns one on `next.2` if the decision was REVISE.
So doit never visits an iteration past the stop.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from doit.task import Task

from caseloop.build.receipts import failure_mark
from caseloop.loop.run import Run
from caseloop.loop.steps import STEPS, Step, step_name, steps_of
from caseloop.tasks.internals import Staleness, placeholders
from caseloop.tasks.session import Session

VERIFY = "verify"
VERIFY_DOC = "Verify a task against its acceptance criteria, as in: verify spec=SPEC"


def finish_task(case: str) -> str:
    return f"_loop.{case}.finish"


def runnable_tasks(session: Session, run: Run) -> Iterator[Task]:
    case, base = run.plan.case_id, run.plan.base
    reached = sum(not decision.stops for decision in run.decisions()) + 1
    yield work_task(session, _open_task(case), run.open, task_dep=[finish_task(base.case_id)] if base else [])
    for iteration in range(1, run.plan.settings.loop.max_iters + 1):
        if iteration <= reached:
            yield from _iteration(session, run, iteration)
        else:
            names = [step_name(case, iteration, step.stage) for step in steps_of(run.plan)]
            create = partial(_iteration, session, run, iteration)
            yield from placeholders(names, _stop_check(case, iteration - 1), create)
        follow = partial(_follow, run, iteration)
        yield work_task(session, _next_task(case, iteration), follow, task_dep=[_stop_check(case, iteration)])
    yield work_task(
        session, finish_task(case), partial(session.finish_run, run), calc_dep=[_next_task(case, 1)]
    )


def described_tasks(run: Run, *, overview: bool) -> Iterator[Task]:
    """Yield a task for every planned stage, for the commands that only look, such as `list` and `info`.

    An overview has one: the first that is not done, or else the one that ended the loop.
    """
    decisions = run.decisions()
    end = decisions[-1] if decisions and decisions[-1].stops else None
    for iteration in range(1, run.plan.settings.loop.max_iters + 1):
        for step in run.steps(iteration):
            if end and iteration > len(decisions):
                state = f"not needed: the loop ended at iteration {len(decisions)}"
            else:
                state = _state(run, step)
            if overview and state == "done":
                if not (end and step.name == _stop_check(run.plan.case_id, len(decisions))):
                    continue
                state = f"done: {end.decision}"
            yield Task(step.name, None, doc=f"{step.purpose} ({state})", **_files(run, step))
            if overview:
                return


def _state(run: Run, step: Step) -> str:
    receipt = step.files.receipt(step.stage)
    if receipt.exists() and not run.why_stale(step):
        return "done"
    return "failed" if failure_mark(receipt).exists() else "stale" if receipt.exists() else "planned"


def _iteration(session: Session, run: Run, iteration: int) -> Iterator[Task]:
    case = run.plan.case_id
    before = _stop_check(case, iteration - 1) if iteration > 1 else _open_task(case)
    for step in run.steps(iteration):
        yield work_task(
            session, step.name, partial(run.execute, step), task_dep=[before], **_files(run, step)
        )
        before = step.name


def _files(run: Run, step: Step) -> dict[str, Any]:
    check = Staleness(partial(run.why_stale, step))
    return {"file_dep": step.reads(), "targets": step.writes(), "uptodate": [check]}


def work_task(session: Session, name: str, work: Callable[[], object], **attributes: Any) -> Task:
    # Capturing output swaps sys.stdout, which threads would do to each other.
    return Task(name, [session.action(work)], io={"capture": False}, verbosity=0, **attributes)


def _follow(run: Run, iteration: int) -> dict[str, list[str]]:
    goes_on = run.continues_after(iteration)
    return {"calc_dep": [_next_task(run.plan.case_id, iteration + 1)] if goes_on else []}


def _open_task(case: str) -> str:
    return f"_loop.{case}.open"


def _next_task(case: str, iteration: int) -> str:
    return f"_loop.{case}.next.{iteration}"


def _stop_check(case: str, iteration: int) -> str:
    return step_name(case, iteration, STEPS[-1].stage)
