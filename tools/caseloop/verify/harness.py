"""One verification, from CP-0 to its end. Every door drives it through this class."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from caseloop.build.receipts import NEVER_RAN
from caseloop.errors import CaseloopError, InputError
from caseloop.loop.outputs.escalation import Escalation
from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.checks.approval import ask, standing_approval
from caseloop.verify.checks.file_states import FileStates
from caseloop.verify.checks.selection import checks_at, with_default_criterion
from caseloop.verify.checks.traceability import current_record, open_criteria
from caseloop.verify.checks.verifier import Verifier
from caseloop.verify.checks.workers import Work
from caseloop.verify.evidence import documents
from caseloop.verify.evidence.bundle import OUTPUT_ROOT, Bundle
from caseloop.verify.evidence.event_log import Marked, Opened, now
from caseloop.verify.evidence.matrix import Matrix
from caseloop.verify.evidence.publishing import (
    Page,
    publish_criteria,
    publish_ending,
    publish_event_log,
    show_ending,
)
from caseloop.verify.evidence.record import (
    AWAITING,
    Approval,
    CheckpointRow,
    CheckpointStatus,
    Evidence,
    Outcome,
    Record,
)
from caseloop.verify.faults import faults_by_checkpoint, still_needed
from caseloop.verify.spec.lanes import CHECKPOINTS, why_skipped
from caseloop.verify.spec.model import Spec

MOST_FIXES = 2

_CheckpointWork = Callable[[], str]  # returns the checkpoint's note


class _Stop(Exception):
    """A checkpoint cannot pass without a person."""

    def __init__(self, note: str, question: str, outcome: Outcome = "escalated") -> None:
        self.note, self.question, self.outcome = note, question, outcome


class Harness:
    """Nothing is written until `advance`. `again` is the command with which a person resumes the run."""

    def __init__(
        self, spec: Spec, run_id: str, terminal: Terminal, again: str = "", *, approve: bool = False
    ) -> None:
        self.spec = spec = with_default_criterion(spec)
        self.record: Record | None = None
        self._terminal, self._again, self._approve = terminal, again, approve
        self._bundle = Bundle(run_id)
        self._matrix = Matrix(spec, self._bundle.ledger)
        self._file_states = FileStates(OUTPUT_ROOT, self._matrix)
        self._faults = faults_by_checkpoint(spec)
        self._work = Work(spec, self._bundle, self._file_states, self._say)
        self._verifier = Verifier(spec, self._bundle, self._file_states)
        self._reached: dict[str, CheckpointRow] = {}
        self._at = ""
        self._stop: _Stop | None = None
        self._opened_at: int | None = None

    @property
    def is_stopped(self) -> bool:
        return self._stop is not None

    def why_skipped(self, checkpoint: str) -> str | None:
        if checkpoint == "CP-5" and self.spec.lane == "tiny" and not self.spec.criteria:
            return "the task names nothing that it changes"
        return why_skipped(checkpoint, self.spec.lane, len(self.spec.tasks))

    def why_stale(self, checkpoint: str) -> list[str]:
        if (last := self._bundle.event_log.latest(Marked, checkpoint)) is None:
            return [NEVER_RAN]
        if self.why_skipped(checkpoint):
            return []
        reasons = [*self._faults.get(checkpoint, ())]
        for task in self.spec.tasks if checkpoint == "CP-3" else ():
            reasons += [f"{task.id}: {reason}" for reason in self._work.why_stale(task)]
        for check in checks_at(checkpoint, self.spec):
            reasons += [f"{check.label}: {reason}" for reason in self._verifier.why_stale(check)]
        if checkpoint == "CP-6" and not self._approval():
            reasons.append("nobody has approved the work as it is")
        return reasons or ([] if last.row.status == "PASS" else ["it has not passed yet"])

    def complete(self, page: Page | None = None) -> Record:
        try:
            return self.finish(page)
        finally:
            self.close()

    def advance(self, checkpoint: str, *, force: bool = False) -> None:
        """Go as far as this checkpoint, unless an earlier one stops the run. `force` redoes it."""
        self._open()
        names = list(CHECKPOINTS)
        for name in names[: names.index(checkpoint) + 1]:
            if name not in self._reached and not self._stop:
                self._visit(name, force and name == checkpoint)

    def finish(self, page: Page | None = None) -> Record:
        """Go to the end, then write and show the result. `page` draws the full lane's report."""
        self.advance(list(CHECKPOINTS)[-1])
        record = self._current_record()
        if not self._stop and any(each.status != "verified" for each in record.criteria):
            self._stop = _Stop("", "a deliverable changed while it was being verified: run this again?")
        outcome = self._stop.outcome if self._stop else "passed"
        record = replace(
            record, outcome=outcome, approval=self._approval(), escalation=self._escalation(record)
        )
        self._publish_criteria(record, is_final=True)
        has_page = publish_ending(record, self._bundle, page)
        show_ending(
            record, self._bundle, self._terminal, has_page, self._bundle.event_log.serial == self._opened_at
        )
        self.record = record
        return record

    def close(self) -> None:
        self._bundle.close()

    def _open(self) -> None:
        if self._opened_at is not None:
            return
        spec, bundle = self.spec, self._bundle
        bundle.open()
        opened, last = Opened(source=spec.source, task=spec.task), bundle.event_log.latest(Opened)
        if last and last.task != spec.task and os.path.realpath(last.source) != os.path.realpath(spec.source):
            raise InputError(f"{bundle.root}: holds the evidence of {last.source}. Choose another run id.")
        if last != opened:
            bundle.event_log.add(opened)
        if spec.is_bare and self._matrix.is_in(str(bundle.criteria)) and not bundle.criteria.exists():
            bundle.publish({bundle.criteria: documents.draft(spec.task, is_bug=spec.lane == "bug")})
        self._opened_at = bundle.event_log.serial
        self._terminal.say(f"{' '.join(spec.task.split())}\nLane: {spec.lane} ({spec.lane_reason})")

    def _visit(self, name: str, force: bool) -> None:
        self._at, since = name, (self._bundle.event_log.serial, time.monotonic())
        skipped = self.why_skipped(name)
        try:
            if self._faults.get(name):
                raise self._refusal()
            note = skipped if skipped and name != "CP-0" else self._step(name, force)()
        except _Stop as stop:
            self._stop = stop
            self._mark("FAIL", stop.note, since)
        except CaseloopError as error:
            self._mark("FAIL", str(error), since)
            outcome = "refused" if isinstance(error, InputError) else "failed"
            self._publish_criteria(record := self._current_record())
            publish_ending(record, self._bundle, None, outcome)
            raise
        else:
            self._mark("SKIP" if skipped else "PASS", note, since)

    def _refusal(self) -> Exception:
        """Return the error for a faulty spec.

        It tells of later checkpoints too, so one edit can be enough.
        """
        spec = self.spec
        if spec.is_bare:
            needs = still_needed(spec)
            question = (
                f"what must hold when this is done? In {spec.source}, write {needs}. Then run: {self._again}"
            )
            return _Stop(f"the task still needs {needs}", question)
        lines = (f"{spec.source}: {name}: {each}" for name, faults in self._faults.items() for each in faults)
        return InputError("\n".join(lines))

    def _step(self, name: str, force: bool) -> _CheckpointWork:
        count = len(self.spec.criteria)
        steps: dict[str, _CheckpointWork] = {
            "CP-0": self._record_lane,
            "CP-1": lambda: f"{count} {'criterion' if count == 1 else 'criteria'}",
            "CP-2": self._plan,
            "CP-3": partial(self._build, force),
            "CP-3v": partial(self._verify_and_fix, force),
            "CP-6": self._await_approval,
        }
        return steps.get(name, partial(self._observe, force))

    def _record_lane(self) -> str:
        if self.spec.root_cause:
            self._bundle.publish({self._bundle.page("CP-0"): documents.root_cause(self.spec.root_cause)})
        return self.spec.lane + (f": {self.spec.root_cause}" if self.spec.lane == "bug" else "")

    def _plan(self) -> str:
        record = self._current_record()
        self._bundle.publish({self._bundle.page("CP-2"): documents.plan(record)})
        self._publish_criteria(record)
        return "; ".join(
            f"{task.id} covers {', '.join(task.covers) or 'nothing'}" for task in self.spec.tasks
        )

    def _build(self, force: bool) -> str:
        self._work.build(force=force)
        return ", ".join(self.spec.deliverables) or "no deliverable"

    def _verify_and_fix(self, force: bool) -> str:
        while failing := self._check(force):
            spent = self._bundle.event_log.fixes_spent()
            if any(row.verdict == "FAIL:escalate" for row in failing):
                raise _failure(failing, "", "mend the verifier or the work, or change the criterion?")
            if not self.spec.fix:
                raise _failure(failing, "", "mend the work, or add a fix command to the spec?")
            if spent >= MOST_FIXES:
                raise _failure(failing, f" after {spent} fixes", "mend it by hand, or change the criterion?")
            self._work.fix(failing, f"{spent + 1} of {MOST_FIXES}")
        return "every criterion holds"

    def _observe(self, force: bool) -> str:
        if failing := self._check(force):
            raise _failure(failing, "", "mend the work or its verifier, or change the criterion?")
        if self._at == "CP-5":
            return "every criterion was observed"
        note = "the whole holds" if self.spec.integration else "every criterion holds on the whole"
        if self.spec.lane != "full":
            return note
        return note + (", and so do its claims" if self.spec.claims else "; the spec has no claim verifier")

    def _check(self, force: bool) -> list[Evidence]:
        """Run the stale checks of this checkpoint, and give the rows that fail."""
        failing: list[Evidence] = []
        for check in checks_at(self._at, self.spec):
            if not (reasons := self._verifier.why_stale(check)) and not force:
                continue
            event = self._verifier.run(check)
            publish_event_log(self._bundle)
            row, why = event.rows[0], f"  [redone: {'; '.join(reasons)}]"
            said = row.observation.removeprefix(f"{check.label}: ")
            self._say(f"{check.label} {row.verdict}: {said}{why if reasons not in ([], [NEVER_RAN]) else ''}")
            failing += [] if row.passed else event.rows
            if event.left:  # the other verifiers would judge this one's work
                break
        return failing

    def _await_approval(self) -> str:
        for remark in ask(self.spec, self._bundle.event_log, self._file_states, approve=self._approve):
            self._say(remark)
        if approval := self._approval():
            return f"approved by {approval.by}"
        question = f"do you approve {', '.join(self.spec.deliverables)}? If so, run: {self._again} --approve"
        raise _Stop(AWAITING, question, AWAITING)

    def _approval(self) -> Approval | None:
        return standing_approval(self.spec, self._bundle.event_log, self._file_states)

    def _mark(self, status: CheckpointStatus, note: str, since: tuple[int, float]) -> None:
        """Log the checkpoint's status, unless it did no work `since` it began and has nothing new to say."""
        event_log, name, (serial, started) = self._bundle.event_log, self._at, since
        last = event_log.latest(Marked, name)
        is_same = last is not None and (last.row.status, last.row.note) == (status, note)
        if last is None or not is_same or event_log.serial != serial:
            row = CheckpointRow(time=now(), checkpoint=name, status=status, note=note)
            last = Marked(name=name, row=row, seconds=round(time.monotonic() - started, 3))
            event_log.add(last)
            if status == "PASS":
                self._say(f"PASS: {note}")
        self._reached[name] = last.row
        publish_event_log(self._bundle)

    def _publish_criteria(self, record: Record, *, is_final: bool = False) -> None:
        if (obstacle := publish_criteria(record, self._bundle, self._matrix)) and is_final:
            self._terminal.error(f"{self.spec.source}: its matrix was not updated, as {obstacle}.")

    def _current_record(self) -> Record:
        return current_record(self.spec, self._bundle, self._verifier, list(self._reached.values()))

    def _escalation(self, record: Record) -> Escalation | None:
        if self._stop is None:
            return None
        return Escalation(
            task=record.task,
            lane=record.lane,
            checkpoint=record.last_checkpoint,
            evidence=self._bundle.evidence,
            unmet=open_criteria(record),
            question=self._stop.question,
        )

    def _say(self, text: str) -> None:
        self._terminal.say(f"  {self._at:6} {' '.join(text.splitlines())}")


def _failure(failing: Sequence[Evidence], when: str, choice: str) -> _Stop:
    worst = next((row for row in failing if row.verdict == "FAIL:escalate"), failing[0])
    note = f"{', '.join(dict.fromkeys(row.criterion for row in failing))} failed{when}"
    return _Stop(note, f"{worst.criterion} failed{when} ({worst.observation:.200}): {choice}")
