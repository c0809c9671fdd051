"""Keeping runbooks and action items in the graph."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from caseloop.formats import actions, runbook
from caseloop.formats.case import Case
from caseloop.formats.document import as_stored
from caseloop.formats.graph import BankedCase
from caseloop.formats.reading import Reading
from caseloop.formats.record import is_record
from caseloop.reader.actions import read_actions
from caseloop.reader.runbooks import read_runbook
from caseloop.stages.augment.draft import Citation, Draft, node_id, with_attributes
from caseloop.text.messages import first_few


class ReadingWithActions(Reading, frozen=True):
    """A reading that lists the action items too."""

    follow_ups: tuple[actions.Action, ...] = ()


def keep_runbooks(draft: Draft, cases: Iterable[Case]) -> set[str]:
    """Add or replace these runbooks, and return their ids.

    A runbook is banked with no cause, so that it is listed, renamed and ignored as any case is.
    """
    books = {case.id: read_runbook(case) for case in cases}
    held = runbook.runbooks_in(draft.entities.values())
    changed = {name for name, book in books.items() if held.get(name) != book}
    if changed:
        draft.retract(changed)
    for name in sorted(changed):
        title, stored = books[name].title, {runbook.KEY: as_stored(books[name])}
        draft.node(node_id("runbook", name, name), "Action", title, Citation(name, title), **stored)
        draft.bank[name] = BankedCase(name)
    return set(books)


def runbook_notes(runbooks: Collection[str]) -> list[str]:
    """Return a sentence that says which files were taken for runbooks, if any were."""
    named = first_few(sorted(runbooks))
    advice = 'If one tells of an incident, add a "Root cause:" line.'
    return [f"kept as runbooks, with steps and no cause: {named}. {advice}"] if runbooks else []


def keep_actions(draft: Draft, cases: Sequence[Case], readings: Mapping[str, Reading]) -> None:
    """Give each case's record its action items, unless it has them: its reading's, or else its Markdown's."""
    listed = {case: x.follow_ups for case, x in readings.items() if isinstance(x, ReadingWithActions)}
    reports = {case.id: case.report for case in cases}
    for entity in [each for each in draft.entities.values() if is_record(each)]:
        report = reports.get(name := entity.attributes["write_up"].get("id"))
        if report is not None and actions.KEY not in entity.attributes:
            stored = {actions.KEY: as_stored(listed[name] if name in listed else read_actions(report))}
            draft.entities[entity.id] = with_attributes(entity, **stored)
