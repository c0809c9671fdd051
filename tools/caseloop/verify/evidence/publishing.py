"""What a verification writes for people to read, as it goes and when it ends."""

from collections.abc import Callable

from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.evidence import documents
from caseloop.verify.evidence.bundle import Bundle, add_to_loop_ledger
from caseloop.verify.evidence.event_log import Asked, Checked, Marked, now
from caseloop.verify.evidence.matrix import Matrix
from caseloop.verify.evidence.record import Record
from caseloop.verify.evidence.retrospective import retrospective

Page = Callable[[Record], bytes]

_UNTIED = (
    "Still needed: a deliverable. Until the spec names one, every run checks again, and the evidence is of "
    'no particular version. Add "tasks: [{deliverable: PATH}]".'
)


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


def publish_criteria(record: Record, bundle: Bundle, matrix: Matrix) -> str:
    """Write criteria.md and update the spec's own matrix. Return why that failed, or "" if it did not."""
    if not matrix.is_in(str(bundle.criteria)):
        bundle.publish({bundle.criteria: documents.criteria(record)})
    return matrix.update({each.id: each.status for each in record.criteria if each.id})


def publish_ending(record: Record, bundle: Bundle, page: Page | None, outcome: str = "") -> bool:
    """Write the closing files, and return whether a page is among them.

    `outcome` is given for a run that an error cut short.
    """
    files = {bundle.page("CP-7"): retrospective(record.task, bundle.event_log.events, record.checks)}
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
        lines.append(f"Retrospective (CP-7): {bundle.page('CP-7')}")
        if record.criteria and not any(task.deliverables for task in record.tasks):
            lines.append(_UNTIED)
    if has_page:
        lines.append(f"Report: {bundle.report}")
    elif record.lane != "full" and not record.escalation:
        lines.append('Only the full lane writes a page, report.html. To get one, set "lane: full".')
    if was_current and not record.escalation:
        lines.append("Nothing to do: every check is up to date.")
    terminal.say("\n".join(lines))
