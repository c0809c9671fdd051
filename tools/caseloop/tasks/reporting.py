"""Whichever reporter doit was given, extended so that it ends a session and exits with its status."""

import sys
from typing import Any

from doit.exceptions import UnmetDependency
from doit.reporter import ConsoleReporter

from caseloop.build.process import Interrupted, wait_for_commands
from caseloop.tasks.internals import fail_unfinished, use_reporter
from caseloop.tasks.session import Session


def report(session: Session, chosen: type) -> None:
    ours = _Console if issubclass(chosen, ConsoleReporter) else _Ending
    use_reporter(type(chosen.__name__, (ours, chosen), {"session": session}))


class _Ending:
    """Goes before a reporter of any kind."""

    session: Session
    _other_task_failed = False  # then doit's own status stands

    @property
    def _chosen(self) -> Any:
        return super()

    def add_failure(self, task: Any, fail: Any) -> None:
        self._other_task_failed |= fail.report and not isinstance(fail, UnmetDependency)
        self._chosen.add_failure(task, fail)

    def complete_run(self) -> None:
        session, unwinding, status = self.session, sys.exception(), 0
        if isinstance(unwinding, Interrupted):
            wait_for_commands()
            # Other threads may still be writing, so the locks are left to end with the process.
            session.terminal.error("Interrupted. Finished stages are kept: run the command again to resume.")
        elif not (status := session.end()):
            for run in session.runs.values():
                if run.executed and not run.result:
                    command = session.command(run.plan, "case_loop", f"case={run.plan.case_id}")
                    session.terminal.say(f"To bring the rest up to date: {command}")
        if session.held:  # the JSON reporter has both streams until it completes
            sys.stdout.write(session.held[0].getvalue())
            sys.stderr.write(session.held[1].getvalue())
            fail_unfinished(self)
        self._chosen.complete_run()
        if status and unwinding is None and not self._other_task_failed:
            raise SystemExit(status)  # doit has no other way to give a status of our own


class _Console(_Ending):
    """Leaves the loop's tasks to the run's terminal, and reports a project's own tasks as doit does."""

    def initialize(self, tasks: dict[str, Any], selected_tasks: list[str]) -> None:
        self._selected = set(selected_tasks)
        self._chosen.initialize(tasks, selected_tasks)

    def execute_task(self, task: Any) -> None:
        if not self.session.owns(task.name):
            self._chosen.execute_task(task)
            sys.stdout.flush()

    def skip_uptodate(self, task: Any) -> None:
        if not self.session.owns(task.name):
            self._chosen.skip_uptodate(task)
        elif task.name in self._selected and not self.session.is_halted():
            self.session.terminal.say(f"Nothing to do: {task.name} is up to date.")

    def add_failure(self, task: Any, fail: Any) -> None:
        if not (isinstance(fail, UnmetDependency) and self.session.owns(task.name)):
            super().add_failure(task, fail)
