"""What people have said about which incidents are one problem, written on the cases' records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from caseloop.formats.actions import record_entities
from caseloop.formats.corrections import Correction
from caseloop.formats.document import as_stored
from caseloop.formats.recurrence import KEY, ReviewedGrouping
from caseloop.stages.augment.draft import Draft, with_attributes


def mark_recurrences(
    draft: Draft, corrections: Sequence[Correction], given: Mapping[str, Sequence[str]]
) -> None:
    """Write on the records which cases are one problem, as those `given` one cause are. Later entries win."""
    groups: dict[str, set[str]] = {}
    unlike: defaultdict[str, set[str]] = defaultdict(set)

    def join(one: str, other: str) -> None:
        ones, others = (groups.setdefault(case, {case}) for case in (one, other))
        ones |= others
        groups.update(dict.fromkeys(others, ones))
        for case in (case for case in ones if case in unlike):
            unlike[case] -= ones

    first: dict[Sequence[str], str] = {}
    for case, causes in given.items():
        if causes and first.setdefault(causes, case) != case:
            join(first[causes], case)
    for each in corrections:
        if each.repeats or (each.same_as and given.get(each.case) == given.get(each.same_as)):
            join(each.case, each.other)
        elif each.unlike:
            if each.unlike in groups.get(each.case, ()):
                groups.pop(each.case).remove(each.case)
            unlike[each.case].add(each.unlike)
            unlike[each.unlike].add(each.case)
    if groups or unlike:
        for case, record in record_entities(draft.entities.values()).items():
            group = groups.get(case, ())
            said = ReviewedGrouping(min(group) if len(group) > 1 else "", tuple(sorted(unlike.get(case, ()))))
            if said != ReviewedGrouping():
                draft.entities[record.id] = with_attributes(record, **{KEY: as_stored(said)})
