"""All that has happened in a run, in order. It only grows, and the files that people read follow from it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from caseloop.build.journal import Entry, Journal
from caseloop.build.receipts import Receipt, Spend
from caseloop.verify.evidence.record import Approval, CheckpointRow, Evidence

FIXES = "the number of fixes"  # an input of every check, since a fix may have touched anything


class Event(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    """One entry of the log. `name` says what it is about: a task, a check or a checkpoint."""

    name: str = ""


class Opened(Event, frozen=True):
    source: str
    task: str


class Built(Event, frozen=True):
    """`receipt` is None until the worker has finished. `writes` are files that it names but does not read."""

    receipt: Receipt | None = None
    writes: tuple[str, ...] = ()


class Checked(Event, frozen=True):
    """A verifier's result. `left` is the digest of the deliverables as it left them, if it changed them."""

    rows: tuple[Evidence, ...]
    receipt: Receipt
    writes: tuple[str, ...] = ()
    left: str = ""


class Fixed(Event, frozen=True):
    """Recorded before the fix starts, so that a kill cannot earn another."""


class Rigged(Event, frozen=True):
    """The worker or the fix rewrote what was to judge it. `files` are the digests that it left."""

    files: dict[str, str | None]


class Marked(Event, frozen=True):
    """A checkpoint's status. `seconds` is None in a log from version 0.1.0."""

    row: CheckpointRow
    seconds: float | None = None


class Asked(Event, frozen=True):
    """A person was asked to approve the work whose digest is `subject`, and may have."""

    subject: str
    approval: Approval | None = None


_EVENTS: Any = Opened | Built | Checked | Fixed | Rigged | Marked | Asked
E = TypeVar("E", bound=Event)


class EventLog:
    def __init__(self, path: Path) -> None:
        self._journal = Journal(path)
        entries = self._journal.read(_EVENTS)
        self.events: list[Event] = [entry.value for entry in entries.values()]
        self.serial = max((int(key) for key in entries if key.isdecimal()), default=0)

    def add(self, event: Event) -> None:
        self._journal.add(Entry(str(self.serial + 1), Spend(), event))
        self.serial += 1
        self.events.append(event)

    def all(self, kind: type[E], name: str | None = None) -> list[E]:
        return [each for each in self.events if isinstance(each, kind) and name in (None, each.name)]

    def latest(self, kind: type[E], name: str = "") -> E | None:
        found = (each for each in reversed(self.events) if isinstance(each, kind) and each.name == name)
        return next(found, None)

    def fixes_spent(self) -> int:
        """Return the fixes since CP-3v last passed."""
        count = 0
        for event in self.events:
            is_pass = isinstance(event, Marked) and (event.name, event.row.status) == ("CP-3v", "PASS")
            count = 0 if is_pass else count + isinstance(event, Fixed)
        return count


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
