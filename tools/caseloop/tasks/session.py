"""One doit command's runs: their failures, their locks, and the exit status."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from io import StringIO
from pathlib import Path

from doit.exceptions import TaskFailed
from doit.reporter import JsonReporter

from caseloop.errors import CaseloopError
from caseloop.html import run_page
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan, with_bases
from caseloop.loop.run import Run
from caseloop.loop.steps import Step
from caseloop.tasks.internals import Invocation


class Session:
    """One doit command's `runs`, by case: those that were asked for, then those that they start from.

    With the JSON reporter, output and errors are `held` for it, as nothing else may be printed.
    """

    def __init__(self, plans: Sequence[Plan], asked: Invocation) -> None:
        self._location = asked.location
        self.held = (StringIO(), StringIO()) if issubclass(asked.reporter, JsonReporter) else None
        self.terminal = Terminal(*self.held or (sys.stdout, sys.stderr))
        self.runs = {
            plan.case_id: Run(plan, self.terminal, self._retry, page=run_page, fresh=asked.is_forced)
            for plan in with_bases(plans)
        }
        self.asked = [self.runs[plan.case_id] for plan in plans]
        self._failure_status = 0

    def action(self, work: Callable[[], object]) -> Callable[[], object]:
        """Return `work` as a doit action. An expected error is shown here, and not again by doit."""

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
            from caseloop.verify.audit.criteria import loop_spec
            from caseloop.verify.harness import Harness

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
        is_stage = task_name.rpartition(".iter_")[0] in self.runs
        return is_stage or task_name == "case_loop" or task_name.startswith("_loop.")

    def command(self, plan: Plan, *arguments: str) -> str:
        """Return a command for this run that works when pasted where the present one was typed."""
        program = _program(may_use_launcher=not self._location)
        return shlex.join([*program, *self._location, *arguments, f"run_id={plan.run_id}"])

    def _retry(self, plan: Plan, step: Step, forced: bool) -> str:
        return self.command(plan, *(["run", "-a", "-s"] if forced else []), step.name)


def _program(*, may_use_launcher: bool) -> list[str]:
    if may_use_launcher and Path("doit").is_file() and os.access("doit", os.X_OK):
        return ["./doit"]
    found = shutil.which("doit")
    # Another environment's doit would not have caseloop.
    if found and Path(found).resolve().parent == Path(sys.executable).parent.resolve():
        return ["doit"]
    return [sys.executable, "-m", "doit"]
