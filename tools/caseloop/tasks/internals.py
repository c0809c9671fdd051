"""Every use of doit's internals. doit is pinned, and tests/tasks exercises each of them.

doit's loader API (`TaskLoader2`) cannot replace `_command_frame`. doit picks its loader from `doit.cfg` or
`pyproject.toml`, before it imports dodo.py. A project that only has `from caseloop.tasks import …` gets the
default one, which gives a task generator neither the command nor its options.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, Queue
from types import FrameType
from typing import Any

import msgspec
from doit import Globals, doit_cmd
from doit.cmd_base import DoitCmdBase
from doit.dependency import DependencyStatus
from doit.runner import MThreadRunner
from doit.task import DelayedLoader, Task

from caseloop.build.process import WAKE_SECONDS

_STALE = "caseloop"


class Invocation(msgspec.Struct, frozen=True):
    """What doit was asked: its subcommand, the tasks named, and the variables.

    `location` is the options that lead doit to this project from the folder that the user is in.
    `is_forced` is `run -a`, and `lists_all` is `list --all`. Only `run` has a `reporter`.
    """

    command: str
    tasks: tuple[str, ...]
    variables: dict[str, str]
    location: tuple[str, ...]
    is_forced: bool
    lists_all: bool
    reporter: type


class Staleness:
    """A task's `uptodate` check, with its reasons."""

    def __init__(self, reasons: Callable[[], list[str]]) -> None:
        self.reasons = reasons

    def __call__(self) -> bool:
        return not self.reasons()


class _WakingQueue(Queue[Any]):
    """A parallel run's main thread spends its time in `get`, and must wake to handle a signal."""

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        while block and timeout is None:
            with suppress(Empty):
                return super().get(timeout=WAKE_SECONDS)
        return super().get(block, timeout)


def take_over() -> Invocation:
    """Let receipts answer for tasks with a `Staleness`, and return what doit was asked.

    Call it on loading.
    """
    frame = _command_frame()
    command, options = frame.f_locals["self"], frame.f_locals.get("params", {})
    if options.get("num_process"):
        _use_threads(options)
    if Globals.dep_manager is not None:
        _consult_receipts(Globals.dep_manager)
    if command.get_name() == "info":
        _show_reasons(command)
    named = () if command.sel_default_tasks else command.sel_tasks
    variables = dict(doit_cmd._CMDLINE_VARS or {})
    reporter = options.get("reporter", object) if command.get_name() == "run" else object
    return Invocation(
        command.get_name(),
        tuple(named or ()),
        variables,
        _location(options),
        is_forced=bool(options.get("always")),
        lists_all=bool(options.get("subtasks")),
        reporter=command.reporters[reporter] if isinstance(reporter, str) else reporter,
    )


def use_reporter(reporter: type) -> None:
    _command_frame().f_locals["params"]["reporter"] = reporter


def fail_unfinished(json_reporter: Any) -> None:
    """Mark as failed each task that started and never ended, on which doit's JSON reporter would raise."""
    for task in json_reporter.t_results.values():
        if task.result is None and task._started_on is not None:
            task.set_result("fail", "interrupted")


def run_side_by_side(count: int) -> None:
    """Run up to `count` tasks at once, as `-n` does, unless that was given."""
    options = _command_frame().f_locals["params"]
    if count > 1 and not options.get("num_process"):
        options["num_process"] = count
        _use_threads(options)


def placeholders(names: Sequence[str], after: str, create: Callable[[], Iterator[Task]]) -> Iterator[Task]:
    """Return stand-in tasks, which `create` replaces if one is needed once the task `after` has run."""
    loader = DelayedLoader(create, executed=after)
    return (Task(name, None, loader=loader) for name in names)


def _use_threads(options: dict[str, Any]) -> None:
    """Make doit use threads. A run's lock belongs to one process, and doit's pool can hang on Ctrl-C."""
    options["par_type"] = "thread"
    MThreadRunner.Queue = _WakingQueue


def _location(options: dict[str, Any]) -> tuple[str, ...]:
    dodo = options.get("dodoFile", "dodo.py")
    found: tuple[str, ...] = ("-f", dodo) if dodo != "dodo.py" else ()
    found += ("-k",) if options.get("seek_file") else ()
    return (*found, "-d", options["cwdPath"]) if options.get("cwdPath") else found


def _command_frame() -> FrameType:
    frame: FrameType | None = sys._getframe()
    while frame and not isinstance(frame.f_locals.get("self"), DoitCmdBase):
        frame = frame.f_back
    if frame is None:
        raise RuntimeError("caseloop's tasks can be loaded only by a doit command")
    return frame


def _consult_receipts(manager: Any) -> None:
    """Make doit ask the receipts. Its own database starts empty, so it would call every file changed."""
    ask_database = manager.get_status

    def get_status(task: Task, tasks: dict[str, Task], get_log: bool = False) -> Any:
        check = task.uptodate[0][0] if task.uptodate else None
        if not isinstance(check, Staleness):
            return ask_database(task, tasks, get_log)
        status = DependencyStatus(get_log)
        task.dep_changed = []
        if reasons := check.reasons():
            status.set_reason(_STALE, reasons)
        return status

    manager.get_status = get_status


def _show_reasons(info: Any) -> None:
    describe = info.get_reasons
    info.get_reasons = lambda found: "\n".join(f" * {text}" for text in found[_STALE]) or describe(found)
