"""Traceability: which evidence still holds, and so which criteria are verified."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from caseloop.verify.checks.selection import checks_at
from caseloop.verify.checks.verifier import Verifier
from caseloop.verify.evidence.bundle import Bundle
from caseloop.verify.evidence.event_log import Checked, Fixed
from caseloop.verify.evidence.record import (
    CheckpointRow,
    CriterionRow,
    CriterionStatus,
    Evidence,
    Record,
    TaskRow,
)
from caseloop.verify.spec.lanes import CHECKPOINTS, why_skipped
from caseloop.verify.spec.model import Spec


def current_record(
    spec: Spec, bundle: Bundle, verifier: Verifier, reached: Sequence[CheckpointRow]
) -> Record:
    """Return the record of the run as it stands, for the caller to add its outcome to."""
    on_lane = [name for name in CHECKPOINTS if not why_skipped(name, spec.lane, len(spec.tasks))]
    checks = [check for name in on_lane for check in checks_at(name, spec)]
    holding = [verifier.latest(check) for check in checks if verifier.holds(check)]
    evidence = tuple(
        replace(row, current=any(event is each for each in holding))
        for event in bundle.event_log.all(Checked)
        for row in event.rows
    )
    criteria = (
        CriterionRow(
            id=each.id,
            text=each.text,
            verify=shlex.join(each.verify),
            accept=shlex.join(each.accept),
            visual=each.visual,
            tasks=tuple(task.id for task in spec.covering(each)),
            status=_status([row for row in evidence if row.current and row.criterion == each.id]),
        )
        for each in spec.criteria
    )
    return Record(
        run_id=bundle.run_id,
        folder=bundle.root,
        task=spec.task,
        lane=spec.lane,
        lane_reason=spec.lane_reason,
        root_cause=spec.root_cause,
        outcome="escalated",
        criteria=tuple(criteria),
        tasks=tuple(
            TaskRow(id=task.id, covers=task.covers, run=shlex.join(task.run), deliverables=task.deliverables)
            for task in spec.tasks
        ),
        checkpoints=tuple(reached),
        evidence=evidence,
        checks=tuple(check.name for check in checks),
        fixes=len(bundle.event_log.all(Fixed)),
        approval=None,
        escalation=None,
    )


def open_criteria(record: Record) -> tuple[str, ...]:
    """Return the criteria that fail, or that have no PASS on the deliverables as they are."""
    passed = {row.criterion for row in record.evidence if row.current and row.passed}
    return tuple(each.id for each in record.criteria if each.status == "failed" or each.id not in passed)


def _status(rows: Sequence[Evidence]) -> CriterionStatus:
    if not all(row.passed for row in rows):
        return "failed"
    return "verified" if any(row.checkpoint == "CP-5" for row in rows) else "pending"
