"""The form in which work is handed to a person, by the loop and by the verification harness alike."""

from pathlib import Path

import msgspec

from caseloop.text.inert import markdown_line

# A loop's thresholds are its first acceptance criterion, with the harness on or off.
THRESHOLDS_CRITERION = "AC-1"


class Escalation(msgspec.Struct, frozen=True, kw_only=True):
    """A request to a person. `checkpoint` says how far the work got, and `unmet` are the open criteria."""

    task: str
    lane: str
    checkpoint: str
    evidence: Path
    unmet: tuple[str, ...]
    question: str

    def render(self) -> str:
        """Return the request as five lines, whatever the fields hold."""
        lines = (
            f"ESCALATED — {self.task}",
            f"Lane: {self.lane} | Last CP: {self.checkpoint}",
            f"Evidence bundle: {self.evidence}/",
            f"Open AC IDs: {', '.join(self.unmet) or 'none'}",
            f"Decision needed: {self.question}",
        )
        return "".join(markdown_line(line) + "\n" for line in lines)
