"""What a verification writes for people to read, as it goes and when it ends."""

from collections.abc import Callable

from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.evidence import documents
from caseloop.verify.evidence.bundle import Bundle, add_to_loop_ledger
from caseloop.verify.evidence.event_log import Asked, Checked, Marked, now
from caseloop.verify.evidence.record import Record

Page = Callable[[Record], bytes]


def publish_event_log(bundle: Bundle) -> None:
    event_log = bundle.event_log
    rows = [row for event in event_log.all(Checked) for row in event.rows]
    files = {
        bundle.ledger: documents.ledger("Evidence ledger", rows),
        bundle.checkpoints: documents.checkpoints(each.row for each in event_log.all(Marked)),
    }
    for name in dict.fromkeys(row.checkpoint for row in rows):
        own = (row for row in rows if row.checkpoint == name)
        files[bundle.page(name)] = documents.ledger(f"Evidence of {name}", own)
    if given := [each.approval for each in event_log.all(Asked) if each.approval]:
        files[bundle.page("CP-6")] = documents.approvals(given)
    bundle.publish(files)


def publish_ending(record: Record, bundle: Bundle, page: Page | None, outcome: str = "") -> bool:
    """Whether there is a report. `outcome` is given for a run that an error cut short."""
    files = {bundle.criteria: documents.criteria(record)}
    if record.escalation:
        files[bundle.escalation] = record.escalation.render().encode()
    if page and record.lane == "full":
        files[bundle.report] = page(record)
    for path in (bundle.escalation, bundle.report):
        if path not in files:  # it would tell of an earlier ending
            bundle.open().retire(path)
    bundle.publish(files)
    add_to_loop_ledger(*documents.loop_ledger(now(), record, outcome or record.outcome))
    return bundle.report in files


def show_ending(
    record: Record, bundle: Bundle, terminal: Terminal, has_page: bool, was_current: bool
) -> None:
    lines = [] if was_current else [""]
    if record.escalation:
        lines += record.escalation.render().splitlines()
    else:
        count = len(record.criteria)
        verified = (
            f"{count} of {count} criteria verified" if count else "the task ran, with nothing to verify"
        )
        lines += [f"PASSED: {verified}.", f"Evidence: {bundle.evidence}/"]
    lines += [f"Report: {bundle.report}"] if has_page else []
    if was_current and not record.escalation:
        lines.append("Nothing to do: every check is up to date.")
    terminal.say("\n".join(lines))
