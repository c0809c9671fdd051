"""A verification as doit tasks: `verify.CP-0` to `verify.CP-6`, each after the last, and then `verify`."""

from collections.abc import Iterator
from functools import partial

from doit.task import Task

from caseloop.build.receipts import NEVER_RAN
from caseloop.errors import InputError
from caseloop.html import verification_page
from caseloop.tasks.graph import VERIFY, VERIFY_DOC, work_task
from caseloop.tasks.internals import Invocation, Staleness
from caseloop.tasks.reporting import report
from caseloop.tasks.session import Session
from caseloop.text.messages import unknown_name
from caseloop.verify.opening import harness_for
from caseloop.verify.spec.lanes import CHECKPOINTS

_VARIABLES = ("spec", "run_id")
_NAMES = {f"{VERIFY}.{checkpoint}": checkpoint for checkpoint in CHECKPOINTS}


class _Verification(Session):
    """A session of one harness, and no loop."""

    def __init__(self, asked: Invocation) -> None:
        super().__init__((), asked)
        spec, run_id = asked.variables["spec"], asked.variables.get("run_id") or None
        self.harness = harness_for(spec, run_id, self.terminal, enter=bool(asked.location))

    def advance(self, checkpoint: str, force: bool) -> None:
        self.harness.advance(checkpoint, force=force)
        if self.harness.is_stopped:  # `verify` itself may not have been asked for
            self.finish()

    def finish(self) -> None:
        if self.harness.record is None:
            self.harness.finish(verification_page)

    def end(self) -> int:
        self.harness.close()
        return super().end() or (self.harness.record.status if self.harness.record else 0)

    def owns(self, task_name: str) -> bool:
        return task_name == VERIFY or task_name in _NAMES


def verification_tasks(asked: Invocation) -> Iterator[Task]:
    _check(asked)
    session = _Verification(asked)
    if asked.command != "run":
        yield Task(VERIFY, None, doc=VERIFY_DOC)
        yield from (_described(session, name) for name in _NAMES)
        return
    report(session, asked.reporter)
    before: list[str] = []
    for name, checkpoint in _NAMES.items():
        force = asked.is_forced and (name in asked.tasks or VERIFY in asked.tasks)
        yield work_task(session, name, partial(session.advance, checkpoint, force), task_dep=before)
        before = [name]
    yield work_task(session, VERIFY, session.finish, task_dep=before)


def _described(session: _Verification, name: str) -> Task:
    harness, checkpoint = session.harness, _NAMES[name]
    reasons = harness.why_stale(checkpoint)
    state = "planned" if reasons == [NEVER_RAN] else "stale" if reasons else "done"
    if skipped := harness.why_skipped(checkpoint):
        state = f"skipped: {skipped}"
    return Task(name, None, doc=f"{CHECKPOINTS[checkpoint]} ({state})", uptodate=[Staleness(lambda: reasons)])


def _check(asked: Invocation) -> None:
    if not asked.variables.get("spec"):
        raise InputError("verify needs a spec: doit verify spec=FILE. To verify a loop, give it verify=on.")
    for name in asked.variables:
        if name not in _VARIABLES:
            raise InputError(f"with spec=, {unknown_name('variable', name, _VARIABLES)}")
    for name in asked.tasks:
        if name.startswith(f"{VERIFY}.") and name not in _NAMES and "*" not in name:
            raise InputError(unknown_name("task", name, _NAMES))
    if asked.command == "run" and (not asked.tasks or "case_loop" in asked.tasks):
        raise InputError("spec= is for the task verify, on its own: doit verify spec=FILE.")
