"""Keeping each write-up as it was written, for people to read. No diagnosis depends on it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from caseloop.formats.case import Case
from caseloop.formats.document import as_stored
from caseloop.formats.layout import TextLayout
from caseloop.formats.reading import Reading
from caseloop.formats.record import Record, is_record, record_of, sections_of, with_text
from caseloop.reader.actions import read_actions
from caseloop.stages.augment.draft import Draft, with_attributes
from caseloop.stages.augment.merging.memory import ReadingWithActions


class WholeReading(ReadingWithActions, frozen=True):
    """A reading with all else that a record takes from its report, so that a cache can keep that too."""

    layout: TextLayout | None = None


def completed(reading: Reading, report: str) -> WholeReading:
    """Return the reading with its report's action items and layout."""
    record = with_text(Record("", sections=sections_of(reading.sentences)), report)
    return WholeReading(**asdict(reading), follow_ups=read_actions(report), layout=record.layout)


def keep_texts(draft: Draft, cases: Sequence[Case], readings: Mapping[str, Reading]) -> None:
    """Give each of these cases' records its layout, unless it has one. So an older graph gets them too."""
    reports = {case.id: case.report for case in cases}
    layouts = {case: each.layout for case, each in readings.items() if isinstance(each, WholeReading)}
    for entity in [each for each in draft.entities.values() if is_record(each)]:
        stored = entity.attributes["write_up"]
        if (name := stored.get("id")) in reports and "layout" not in stored:
            layout = as_stored(layouts.get(name) or with_text(record_of(entity), reports[name]).layout)
            draft.entities[entity.id] = with_attributes(entity, write_up=stored | {"layout": layout})
