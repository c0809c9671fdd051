"""Keeping each write-up as it was written, for people to read. No diagnosis depends on it."""

from collections.abc import Sequence

from caseloop.formats.case import Case
from caseloop.formats.document import as_stored
from caseloop.formats.record import is_record, record_of, with_text
from caseloop.stages.augment.draft import Draft, with_attributes


def keep_texts(draft: Draft, cases: Sequence[Case]) -> None:
    """Give each of these cases' records its layout, unless it has one. So an older graph gets them too."""
    reports = {case.id: case.report for case in cases}
    for entity in [each for each in draft.entities.values() if is_record(each)]:
        stored = entity.attributes["write_up"]
        if stored.get("id") in reports and "layout" not in stored:
            layout = as_stored(with_text(record_of(entity), reports[stored["id"]]).layout)
            draft.entities[entity.id] = with_attributes(entity, write_up=stored | {"layout": layout})
