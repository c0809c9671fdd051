"""What a verification amounts to, once it has ended. All text is raw: whoever shows it must escape it."""

from pathlib import Path
from typing import Literal

import msgspec

from caseloop.loop.outputs.escalation import Escalation
from caseloop.loop.outputs.result import ESCALATED_STATUS
from caseloop.verify.spec.model import Lane

Outcome = Literal["passed", "awaiting approval", "escalated"]
Verdict = Literal["PASS", "FAIL:fixable", "FAIL:escalate"]
CriterionStatus = Literal["pending", "verified", "failed"]
CheckpointStatus = Literal["PASS", "FAIL", "SKIP"]

AWAITING: Outcome = "awaiting approval"  # also the note of CP-6 meanwhile


class CriterionRow(msgspec.Struct, frozen=True, kw_only=True):
    """`verify` and `accept` are commands as a shell would take them. `tasks` are the ids that cover it."""

    id: str
    text: str
    verify: str
    accept: str
    visual: bool
    tasks: tuple[str, ...]
    status: CriterionStatus


class TaskRow(msgspec.Struct, frozen=True, kw_only=True):
    """`run` is empty if the deliverables were there already."""

    id: str
    covers: tuple[str, ...]
    run: str
    deliverables: tuple[str, ...]


class CheckpointRow(msgspec.Struct, frozen=True, kw_only=True):
    """Times are ISO 8601, in UTC."""

    time: str
    checkpoint: str
    status: CheckpointStatus
    note: str


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """A row of the ledger. `checked` is the SHA-256 of the deliverables that the verifier was given,
    and is empty if the spec names none.

    `artifact` and `log` are relative to the run's folder, and are the same file unless the criterion names an
    artifact. A row is `current` unless a later one has replaced it, or what it checked has changed.
    """

    time: str
    criterion: str
    checkpoint: str
    verdict: Verdict
    observation: str
    artifact: str
    log: str
    checked: str
    is_image: bool = False
    current: bool = False

    @property
    def passed(self) -> bool:
        return self.verdict == "PASS"


class Approval(msgspec.Struct, frozen=True, kw_only=True):
    time: str
    by: str
    checked: str


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """`checkpoints` has the latest row of each that was reached, and `evidence` every row, oldest first.

    `checks` are the names of those that the spec has now.
    `approval` is None unless it holds for the present deliverables. `escalation` is None only after a pass.
    """

    run_id: str
    folder: Path
    task: str
    lane: Lane
    lane_reason: str
    root_cause: str
    outcome: Outcome
    criteria: tuple[CriterionRow, ...]
    tasks: tuple[TaskRow, ...]
    checkpoints: tuple[CheckpointRow, ...]
    evidence: tuple[Evidence, ...]
    checks: tuple[str, ...]
    fixes: int
    approval: Approval | None
    escalation: Escalation | None

    @property
    def last_checkpoint(self) -> str:
        return next((row.checkpoint for row in reversed(self.checkpoints) if row.status != "SKIP"), "")

    @property
    def status(self) -> int:
        return ESCALATED_STATUS if self.escalation else 0
