"""The task generators and the doit configuration that a project imports."""

import gc
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from doit.task import Task

from caseloop.build.process import exit_on_signals
from caseloop.config.loopconf import load_settings
from caseloop.config.settings import FILE_NAME
from caseloop.errors import CaseloopError, InputError
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import plan_runs
from caseloop.loop.steps import steps_of
from caseloop.tasks.graph import VERIFY, VERIFY_DOC, described_tasks, finish_task, runnable_tasks
from caseloop.tasks.internals import Invocation, run_side_by_side, take_over
from caseloop.tasks.reporting import report
from caseloop.tasks.session import Session
from caseloop.text.messages import unknown_name

DOIT_CONFIG = {
    "default_tasks": ["case_loop"],
    # Receipts hold the state. doit's database is saved only on exit, and two processes would fight over it.
    "backend": "sqlite3",
    "dep_file": ":memory:",
    "check_file_uptodate": "timestamp",
    "sort": "definition",
}

_STAGE_TASK = re.compile(r"(?P<case>\w[\w.-]*)\.iter_(?P<iteration>[^.]*)\.(?P<stage>.*)")
_MOST_RUNS = 64  # at a time on Dask, each with a thread and a lock here
_DOC = "Run or resume the loop, as in: case_loop case=case2 max_iters=5"
_OVERVIEW_DOC = "Run or resume the loop. Below is where each case stands. For every stage: list case=NAME"
_CLEAN = (
    "`doit clean` removes none of caseloop's files. To free the space of replaced files: caseloop prune.\n"
    "To start afresh, give another run_id, or delete the run's folder in output/."
)


def task_case_loop() -> Iterator[Task]:
    exit_on_signals()
    try:
        yield from _loop_tasks(take_over())
    except CaseloopError as error:
        Terminal(errors=sys.stderr).error(str(error))
        raise SystemExit(error.status) from None


def task_test() -> Task | None:
    if not Path("tests").is_dir():
        return None
    return Task("test", [_run_tests], io={"capture": False}, verbosity=2, doc="Run the quick tests")


def _run_tests() -> object:
    import subprocess

    from doit.exceptions import TaskFailed

    # Naming the plugin is needed when pytest does not load plugins itself, and harmless when it does.
    arguments = ["-m", "pytest", "-q", "-p", "xdist", "-n", "auto", "-m", "not slow"]
    failed = subprocess.call([sys.executable, *arguments])
    return TaskFailed("pytest failed", report=False) if failed else None


def _loop_tasks(asked: Invocation) -> Iterator[Task]:
    if asked.command in ("forget", "ignore", "reset-dep"):
        raise InputError(
            f"`doit {asked.command}` would have no effect: each stage keeps its own receipt. "
            "To redo one stage: doit run -a -s TASK. To start afresh, give another run_id."
        )
    if asked.command == "clean":
        Terminal(sys.stdout).say(_CLEAN)
    running = asked.command == "run"
    if running and asked.tasks == ("test",):
        return  # a broken loopconf.yaml must not stop the tests
    if "spec" in asked.variables or any(name.partition(".CP")[0] == VERIFY for name in asked.tasks):
        from caseloop.tasks.verification import verification_tasks

        yield from verification_tasks(asked)
        return
    stages = [match for name in asked.tasks if (match := _STAGE_TASK.fullmatch(name))]
    plans = plan_runs(load_settings(), asked.variables, [match["case"] for match in stages])
    session = Session(plans, asked)
    for match in stages:
        _check_stage_task(match, session)
    if not running:
        yield from _described(session, asked)
        return
    _check_inputs(session, asked)
    report(session, asked.reporter)
    if all(plan.settings.uses_dask for plan in plans):
        run_side_by_side(min([len(plans), *(plan.settings.concurrency() or _MOST_RUNS for plan in plans)]))
    gc.freeze()  # the modules live until exit, and scanning them is a large share of a short run
    for run in session.runs.values():
        yield from runnable_tasks(session, run)
    yield Task("case_loop", None, task_dep=[finish_task(run.plan.case_id) for run in session.asked], doc=_DOC)


def _described(session: Session, asked: Invocation) -> list[Task]:
    chosen = asked.tasks or asked.lists_all or asked.variables.get("case")
    overview = asked.command == "list" and len(session.asked) > 1 and not chosen
    tasks = [Task("case_loop", None, doc=_OVERVIEW_DOC if overview else _DOC)]
    tasks += [task for run in session.runs.values() for task in described_tasks(run, overview=overview)]
    tasks += [Task(VERIFY, None, doc=VERIFY_DOC)]
    for name in asked.tasks if asked.command == "info" else ():
        if name in session.runs:
            raise InputError(f"{name} is a case. Name one of its stages, such as {name}.iter_0001.judge.")
    return tasks


def _check_inputs(session: Session, asked: Invocation) -> None:
    if asked.tasks and not any(
        name == "case_loop" or ".iter_" in name or "*" in name for name in asked.tasks
    ):
        return
    if not session.runs:
        raise InputError(f'No cases. List them under "cases" in {FILE_NAME}, or give data=FILE.')
    for run in session.runs.values():
        run.check()


def _check_stage_task(match: re.Match[str], session: Session) -> None:
    name = match[0]
    if "*" in name:
        return
    if match["case"] not in session.runs:
        raise InputError(f"{name} is not a stage of {', '.join(session.runs)}. Drop case=, or correct it.")
    stages = [step.stage for step in steps_of(session.runs[match["case"]].plan)]
    if match["stage"] not in stages:
        raise InputError(f"{name}: {unknown_name('stage', match['stage'], stages)}")
    last = session.runs[match["case"]].plan.settings.loop.max_iters
    if not re.fullmatch("[0-9]{4}", match["iteration"]) or not 1 <= int(match["iteration"]) <= last:
        raise InputError(f"{name}: the iterations are iter_0001 to iter_{last:04d}, as max_iters is {last}.")
