"""One doit command's runs: their failures, their locks, and the exit status."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from doit.exceptions import TaskFailed, UnmetDependency
from doit.reporter import ConsoleReporter

from caseloop.build.process import Interrupted, wait_for_commands
from caseloop.errors import CaseloopError
from caseloop.html import run_page
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan, with_bases
from caseloop.loop.run import Run
from caseloop.loop.steps import Step


class Session:
    """`runs` are by case: those that were asked for, then those that they start from."""

    def __init__(self, plans: Sequence[Plan], location: Sequence[str], *, fresh: bool = False) -> None:
        self._location = location
        self.terminal = Terminal(sys.stdout, sys.stderr)
        self.runs = {
            plan.case_id: Run(plan, self.terminal, self._retry, page=run_page, fresh=fresh)
            for plan in with_bases(plans)
        }
        self.asked = [self.runs[plan.case_id] for plan in plans]
        self._failure_status = 0

    def action(self, work: Callable[[], object]) -> Callable[[], object]:
        """`work` as a doit action. An expected error is shown here, and not again by doit."""

        def act() -> object:
            try:
                values = work()
            except CaseloopError as error:
                self.terminal.error(str(error))
                self._failure_status = self._failure_status or error.status
                return TaskFailed(str(error), report=False)
            return values if isinstance(values, dict) else None

        return act

    def finish_run(self, run: Run) -> None:
        run.finish()
        if run.plan.settings.verify:
            from caseloop.verify.harness import Harness
            from caseloop.verify.loop_spec import loop_spec

            self.terminal.say("")
            record = Harness(loop_spec(run.plan), run.plan.run_id, self.terminal).complete()
            self._failure_status = self._failure_status or record.status

    def end(self) -> int:
        for run in self.runs.values():
            run.close()
        results = [run.result for run in self.runs.values() if run.result]
        if any(run.halt and not run.result for run in self.runs.values()):
            return CaseloopError.status  # the stage that was asked for is not done
        return self._failure_status or max((result.status for result in results), default=0)

    def is_halted(self) -> bool:
        return any(run.halt for run in self.runs.values())

    def owns(self, task_name: str) -> bool:
        return task_name == "case_loop" or task_name.rpartition(".iter_")[0] in self.runs

    def command(self, plan: Plan, *arguments: str) -> str:
        """A command for this run that works when pasted where the present one was typed."""
        program = _program(may_use_launcher=not self._location)
        return shlex.join([*program, *self._location, *arguments, f"run_id={plan.run_id}"])

    def _retry(self, plan: Plan, step: Step, forced: bool) -> str:
        return self.command(plan, *(["run", "-a", "-s"] if forced else []), step.name)


class Reporter(ConsoleReporter):  # type: ignore[misc]
    """Leaves the loop's tasks to the run's terminal, and reports a project's own tasks as doit does."""

    session: ClassVar[Session | None] = None  # doit makes the reporter, and passes it nothing of ours

    def initialize(self, tasks: dict[str, Any], selected_tasks: list[str]) -> None:
        self._selected = set(selected_tasks)

    def execute_task(self, task: Any) -> None:
        if not self._is_ours(task):
            super().execute_task(task)
            self.outstream.flush()

    def skip_uptodate(self, task: Any) -> None:
        if not self._is_ours(task):
            super().skip_uptodate(task)
        elif self.session and task.name in self._selected and not self.session.is_halted():
            self.session.terminal.say(f"Nothing to do: {task.name} is up to date.")

    def add_failure(self, task: Any, fail: Any) -> None:
        if not (isinstance(fail, UnmetDependency) and self._is_ours(task)):
            super().add_failure(task, fail)

    def complete_run(self) -> None:
        super().complete_run()
        session, unwinding = self.session, sys.exception()
        if session is None:
            return
        if isinstance(unwinding, Interrupted):
            wait_for_commands()
            # Other threads may still be writing, so the locks are left to end with the process.
            session.terminal.error("Interrupted. Finished stages are kept: run the command again to resume.")
            return
        status = session.end()
        if status == 0:
            for run in session.runs.values():
                if run.executed and not run.result:
                    command = session.command(run.plan, "case_loop", f"case={run.plan.case_id}")
                    session.terminal.say(f"To bring the rest up to date: {command}")
        elif unwinding is None and not self.failures:
            raise SystemExit(status)  # doit has no other way to give a status of our own

    def _is_ours(self, task: Any) -> bool:
        return task.name.startswith("_loop.") or bool(self.session and self.session.owns(task.name))


def _program(*, may_use_launcher: bool) -> list[str]:
    if may_use_launcher and Path("doit").is_file() and os.access("doit", os.X_OK):
        return ["./doit"]
    found = shutil.which("doit")
    # Another environment's doit would not have caseloop.
    if found and Path(found).resolve().parent == Path(sys.executable).parent.resolve():
        return ["doit"]
    return [sys.executable, "-m", "doit"]
