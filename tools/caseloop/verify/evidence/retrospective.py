"""CP-7, read from the event log: what failed, what mended it, and how long each checkpoint took."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby

from caseloop.text.messages import clipped
from caseloop.verify.evidence.documents import as_markdown, page, table
from caseloop.verify.evidence.event_log import FIXES, Built, Checked, Event, Fixed, Marked
from caseloop.verify.evidence.record import AWAITING
from caseloop.verify.spec.lanes import CHECKPOINTS

_UNMENDED = "not mended yet"
# A failure at any other checkpoint is that of a check, and is told by the check's rows.
_MENDED_BY = dict.fromkeys(("CP-0", "CP-1", "CP-2"), "a change to the spec or its scripts") | {
    "CP-3": "a later build"
}
_LONGEST_NOTE = 300

Row = tuple[str, ...]


def retrospective(task: str, events: Sequence[Event], checks: Collection[str]) -> bytes:
    """Return the retrospective of every attempt at the run. `checks` are those that the spec has now."""
    failures = [row for _, row in sorted((*_failed_checks(events, checks), *_failed_checkpoints(events)))]
    marks = [each for each in events if isinstance(each, Marked)]
    return page(
        f"# CP-7: retrospective of {as_markdown(task)}",
        "## What failed, and what mended it",
        table(("Checkpoint", "Check", "Failures", "First failure", "Mended by"), failures)
        if failures
        else "Nothing failed.",
        "## How long each checkpoint took",
        table(("Checkpoint", "Result", "Attempts", "Time"), _timings(marks)),
    )


def _failed_checks(events: Sequence[Event], checks: Collection[str]) -> Iterator[tuple[int, Row]]:
    """Yield a row for each unbroken series of failures, with its place in the log."""
    series: dict[str, list[tuple[int, Checked]]] = {}
    for index, event in enumerate(events):
        if not isinstance(event, Checked):
            continue
        if not event.rows[0].passed:
            series.setdefault(event.name, []).append((index, event))
        elif failed := series.pop(event.name, None):
            yield _check_row(failed, _remedy(failed[-1][1], event, events[failed[-1][0] : index]))
    for name, failed in series.items():
        yield _check_row(failed, _UNMENDED if name in checks else "nothing: the check left the spec")


def _check_row(failed: Sequence[tuple[int, Checked]], remedy: str) -> tuple[int, Row]:
    index, first = failed[0]
    row = first.rows[0]
    label = first.name.removeprefix(f"{row.checkpoint}-")
    return index, (row.checkpoint, label, str(len(failed)), clipped(row.observation, _LONGEST_NOTE), remedy)


def _remedy(failure: Checked, success: Checked, between: Sequence[Event]) -> str:
    old, new = failure.receipt.inputs, success.receipt.inputs
    changed = ", ".join(name for name in old | new if name != FIXES and old.get(name) != new.get(name))
    built = dict.fromkeys(each.name for each in between if isinstance(each, Built) and not each.receipt)
    actors = ["the fix command"] if any(isinstance(each, Fixed) for each in between) else []
    actors += [f"a rebuild of {name}" for name in built]
    if changed:
        return f"{' and '.join(actors) or 'an edit'}, with a change to {changed}"
    return (
        " and ".join(actors) or "nothing on record: the check may be flaky, or use a file that is not in deps"
    )


def _failed_checkpoints(events: Sequence[Event]) -> Iterator[tuple[int, Row]]:
    for name, remedy in _MENDED_BY.items():
        marks = [
            (n, each.row) for n, each in enumerate(events) if isinstance(each, Marked) and each.name == name
        ]
        for has_failed, group in groupby(marks, lambda mark: mark[1].status == "FAIL"):
            if has_failed:
                (index, first), *more = series = list(group)
                mended = _UNMENDED if series[-1] == marks[-1] else remedy
                yield index, (name, "", str(1 + len(more)), clipped(first.note, _LONGEST_NOTE), mended)


def _timings(marks: Sequence[Marked]) -> Iterator[Row]:
    for name in CHECKPOINTS:
        own = [each for each in marks if each.name == name and each.row.status != "SKIP"]
        if not own:
            continue
        timed = [each.seconds for each in own if each.seconds is not None]
        took = _duration(sum(timed)) if timed else "not timed"
        took += f" for {len(timed)} of them" if 0 < len(timed) < len(own) else ""
        if waited := _waited(own):
            took += f", and {_duration(waited)} of waiting for approval"
        last = own[-1].row
        yield name, AWAITING if last.note == AWAITING else last.status, str(len(own)), took


def _waited(marks: Sequence[Marked]) -> float:
    times = [datetime.fromisoformat(each.row.time).timestamp() for each in marks]
    return sum(times[n + 1] - times[n] for n, each in enumerate(marks[:-1]) if each.row.note == AWAITING)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
