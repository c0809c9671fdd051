"""A run's folder. No other module spells the names in it."""

import fcntl
import re
from collections.abc import Mapping
from pathlib import Path

from caseloop.build.files import disk_errors, read_if_present
from caseloop.build.workspace import Workspace
from caseloop.verify.evidence.event_log import EventLog

OUTPUT_ROOT = Path("output/harness")
LOOP_LEDGER = OUTPUT_ROOT / "loop-ledger.tsv"

_PAGES = {
    "CP-0": "root-cause",
    "CP-2": "plan",
    "CP-3v": "component",
    "CP-4": "integration",
    "CP-5": "acceptance",
    "CP-6": "approval",
    "CP-7": "retro",
}


class Bundle:
    """Nothing is written until `open`."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self.root = OUTPUT_ROOT / "runs" / run_id
        self.criteria = self.root / "criteria.md"
        self.escalation = self.root / "escalation.md"
        self.report = self.root / "report.html"
        self.evidence = self.root / "evidence"
        self.ledger = self.evidence / "ledger.md"
        self.checkpoints = self.evidence / "checkpoints.tsv"
        self._events = self.root / ".receipts/trail.jsonl"
        self.event_log = EventLog(self._events)
        self._workspace: Workspace | None = None
        self._drafts: set[Path] = set()

    def open(self) -> Workspace:
        if self._workspace is None:
            self._workspace = Workspace(self.root)
            # Another process may have added to it before the lock was ours.
            self.event_log = EventLog(self._events)
        return self._workspace

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()
            self._workspace = None

    def page(self, checkpoint: str) -> Path:
        return self.evidence / f"{checkpoint}-{_PAGES[checkpoint]}.md"

    def new_file(self, folder: str, name: str) -> Path:
        """Return a free path for a file of the next event. What a killed command left moves to history."""
        safe = re.sub(r"[^A-Za-z0-9.-]+", "-", name)[-100:]
        path = self.evidence / folder / f"{self.event_log.serial + 1:04d}-{safe}"
        self.open().retire(path)
        return path

    def publish(self, files: Mapping[Path, bytes]) -> None:
        """Write files. An old one goes to history, unless it is only added to or is this process's draft."""
        for path, data in files.items():
            with disk_errors(path):
                is_kept = path in self._drafts or data.startswith(read_if_present(path) or b"")
            if self.open().publish({path: data}, keep_old=not is_kept):
                self._drafts.add(path)


def add_to_loop_ledger(header: bytes, row: bytes) -> None:
    """Append a row under a lock, as all runs share the file and may end at the same time."""
    with disk_errors(LOOP_LEDGER), LOOP_LEDGER.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if size := file.seek(0, 2):
            file.seek(size - 1)
            header = b"" if file.read(1) == b"\n" else b"\n"
        file.write(header + row)
