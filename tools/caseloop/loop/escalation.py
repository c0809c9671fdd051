"""The form in which work is handed to a person."""

from collections.abc import Sequence
from pathlib import Path

import msgspec


class Escalation(msgspec.Struct, frozen=True, kw_only=True):
    """`position` says how far the work got, and `unmet` lists what is still open, under `unmet_label`."""

    task: str
    position: str
    evidence: Path
    unmet_label: str
    unmet: Sequence[str]
    question: str

    def render(self) -> str:
        return (
            f"ESCALATED — {self.task}\n"
            f"{self.position}\n"
            f"Evidence bundle: {self.evidence}/\n"
            f"{self.unmet_label}: {'; '.join(self.unmet)}\n"
            f"Decision needed: {self.question}\n"
        )
