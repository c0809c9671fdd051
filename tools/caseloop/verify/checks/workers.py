"""The side that makes the deliverables: the workers and the fix. Nothing that they print is evidence."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from caseloop.build.files import disk_errors
from caseloop.build.process import log_tail
from caseloop.build.receipts import Receipt, digest_value, why_stale
from caseloop.errors import InputError, StageError
from caseloop.verify.checks.commands import launch, named_paths, scripts
from caseloop.verify.checks.file_states import FileStates, within, written
from caseloop.verify.evidence.bundle import Bundle
from caseloop.verify.evidence.documents import ledger
from caseloop.verify.evidence.event_log import Built, Fixed, Rigged
from caseloop.verify.evidence.record import Evidence
from caseloop.verify.spec.model import Spec, Task


class Work:
    """A deliverable that was edited is not stale: the edit may be a fix, and the checks will judge it."""

    def __init__(
        self, spec: Spec, bundle: Bundle, file_states: FileStates, say: Callable[[str], None]
    ) -> None:
        self._spec, self._bundle, self._file_states, self._say = spec, bundle, file_states, say

    def why_stale(self, task: Task) -> list[str]:
        missing = [f"{name} is missing" for name in self._missing(task)]
        if not task.run:
            return missing
        built = self._bundle.event_log.latest(Built, task.id) or Built()
        return why_stale(built.receipt, self._fingerprint(task, built.writes), ()) + missing

    def build(self, *, force: bool = False) -> None:
        for task in self._spec.tasks:
            if not task.run and (missing := self._missing(task)):
                raise InputError(f'{missing[0]}: no such file or folder. Make it, or give {task.id} a "run".')
            if task.run and (self.why_stale(task) or force):
                self._build(task)

    def fix(self, failing: Sequence[Evidence], attempt: str) -> None:
        """Run the fix command. Its exit status decides nothing, as the verifiers will say if it worked."""
        bundle, spec = self._bundle, self._spec
        if not shutil.which(spec.fix[0]):
            raise InputError(f'{spec.source}: fix: cannot start "{spec.fix[0]}". Check the command.')
        evidence, log = bundle.new_file("fixes", "failing.md"), bundle.new_file("logs", "fix.log")
        rows = [replace(row, artifact=str(bundle.root / row.artifact)) for row in failing]
        bundle.publish({evidence: ledger("Failing evidence", rows)})
        before = {task: self._file_states.digest_all(task.deliverables) for task in spec.tasks}
        bundle.event_log.add(Fixed())
        place = str(evidence.absolute())
        command = tuple(argument.replace("{evidence}", place) for argument in spec.fix)
        with self._watching_verifiers("the fix"):
            ending = launch(command, log, spec.timeout, {"CASELOOP_EVIDENCE": place})
        self._say(f"fix {attempt} {ending.how}")
        for task, old in before.items():
            built = bundle.event_log.latest(Built, task.id)
            # If it edited a worker's script as well as the deliverable, a rebuild would undo the edit.
            if built and built.receipt and self._file_states.digest_all(task.deliverables) != old:
                inputs = self._fingerprint(task, built.writes)
                bundle.event_log.add(replace(built, receipt=replace(built.receipt, inputs=inputs)))
        self.build()

    def _build(self, task: Task) -> None:
        bundle, file_states = self._bundle, self._file_states
        if absent := [name for name in task.deps if file_states.digest(name) is None]:
            raise InputError(f"{absent[0]}: no such file or folder. Correct the deps of {task.id}.")
        reasons = self.why_stale(task) if (last := bundle.event_log.latest(Built, task.id)) else []
        self._keep_edits(task, last)
        log = bundle.new_file("logs", f"CP-3-{task.id}.log")
        bundle.event_log.add(Built(name=task.id))
        before, read = file_states.settled(self._named(task)), self._fingerprint(task, ())
        with self._watching_verifiers(f"the worker of {task.id}"):
            ending = launch(task.run, log, self._spec.timeout)
        if ending.status != 0 or (missing := self._missing(task)):
            how = ending.how if ending.status != 0 else f"{ending.how} but did not write {missing[0]}"
            lines = [f"the worker of {task.id} {how}.", *(f"  | {line}" for line in log_tail(log))]
            raise StageError("\n".join([*lines, f"Log: {log}"]))
        code = scripts(task.run)
        writes = [name for name in written(before, file_states.stamps(self._named(task))) if name not in code]
        inputs = self._fingerprint(task, writes) | {name: read[name] for name in code if name in read}
        outputs = {name: file_states.digest(name) or "" for name in task.deliverables}
        bundle.event_log.add(Built(name=task.id, receipt=Receipt(inputs, outputs), writes=tuple(writes)))
        why = f"  [redone: {'; '.join(reasons)}]" if reasons and last and last.receipt else ""
        self._say(f"{task.id} built {', '.join(task.deliverables)}".rstrip() + why)

    def _keep_edits(self, task: Task, last: Built | None) -> None:
        """Keep a copy of each deliverable that was edited since it was built, before it is replaced."""
        for name, digest in last.receipt.outputs.items() if last and last.receipt else ():
            if (
                name in task.deliverables
                and Path(name).is_file()
                and self._file_states.digest(name) != digest
            ):
                copy = self._bundle.new_file("replaced", name)
                with disk_errors(copy):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(name, copy)
                self._say(f"{name} was edited since it was built, and that version is kept in {copy}")

    def _fingerprint(self, task: Task, writes: Collection[str]) -> dict[str, str | None]:
        without = [*writes, *self._own(task)]
        named = [name for name in self._named(task) if name not in writes]
        found = {name: self._file_states.digest(name, without) for name in named}
        found |= {name: self._file_states.digest(name, self._own(task)) for name in task.deps}
        for earlier in self._spec.tasks[: self._spec.tasks.index(task)]:
            pairs = ((one, other) for one in earlier.deliverables for other in task.deliverables)
            if any(within(one, other) or within(other, one) for one, other in pairs):
                builds = sum(not each.receipt for each in self._bundle.event_log.all(Built, earlier.id))
                found[f"the build of {earlier.id}"] = str(builds)
        return found | {"its command": digest_value((task.run, task.deliverables))}

    def _named(self, task: Task) -> list[str]:
        """Return the paths in a task's command that are its inputs. The project's folder is not one."""
        names = (name for name in named_paths(task.run) if name != ".")
        return [name for name in names if not any(within(name, each) for each in self._own(task))]

    def _own(self, task: Task) -> list[str]:
        """Return what this task and the later ones make, none of which can be its input."""
        tasks = self._spec.tasks
        return [name for each in tasks[tasks.index(task) :] for name in each.deliverables]

    def _missing(self, task: Task) -> list[str]:
        return [name for name in task.deliverables if not os.path.exists(name)]  # noqa: PTH110

    @contextmanager
    def _watching_verifiers(self, who: str) -> Iterator[None]:
        """Watch the verifiers' scripts for edits, but for those that are deliverables or also build."""
        spec = self._spec
        theirs = [*spec.deliverables, *(name for task in spec.tasks for name in scripts(task.run))]
        names = [name for command in spec.verifiers for name in scripts(command)]
        names = [name for name in names if not any(within(name, each) for each in theirs)]
        before = {name: self._file_states.digest(name) for name in (*names, spec.source)}
        try:
            yield
        finally:
            after = {name: self._file_states.digest(name) for name in before}
            if changed := {name: digest for name, digest in after.items() if digest != before[name]}:
                self._bundle.event_log.add(Rigged(name=who, files=changed))
