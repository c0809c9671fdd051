"""What the user is told about corrections that have no effect."""

from collections.abc import Sequence

from caseloop.documents.naming import did_you_mean
from caseloop.formats.corrections import Correction
from caseloop.formats.graph import Graph
from caseloop.formats.roster import roster_in
from caseloop.stages.augment.correcting.corrections import (
    corrections_in,
)
from caseloop.stages.augment.correcting.editing import causes_by_case
from caseloop.stages.augment.correcting.subjects import ignored_in, mentions


def absent_notes(graph: Graph) -> tuple[str, ...]:
    """Return a sentence on each case that a correction names, and that the graph does not have."""
    listed = corrections_in(graph)
    if not listed:
        return ()
    roster, known = roster_in(graph.metadata), causes_by_case(graph)
    ignored = ignored_in(listed, roster)
    notes = []
    for correction in listed:
        own, *other = mentions([correction])
        if correction.ignore and (own.was or own.key in roster.subjects):
            continue  # an ignored case is absent whether or not its write-up is still there
        for each in (own, *other):
            if not (case := each.case(roster)):
                notes.append(
                    f"{each.name}: a correction was made on {roster.subjects[each.key].was.source or 'it'}, "
                    "which is gone or has become another incident. It has no effect until that is back. "
                    "To give it to another case, remove the entry and correct that case."
                )
            elif case not in known and (case not in ignored or case not in roster.cases):
                notes.append(
                    f"{case}: a correction names this case, but the graph has none of that id."
                    f"{did_you_mean(case, known)} It has no effect until you mend it or learn the case."
                )
            elif case in ignored and each is not own and correction.same_as:
                notes.append(f'{own.name}: it is said to be the same as "{case}", which is ignored.')
    return tuple(dict.fromkeys(notes))


def undone_notes(base: Graph, corrections: Sequence[Correction]) -> tuple[str, ...]:
    listed = set(corrections)
    cases = dict.fromkeys(each.case for each in corrections_in(base) if each not in listed)
    return tuple(f"{case}: a correction is no longer in the file, so it is undone." for case in cases)
