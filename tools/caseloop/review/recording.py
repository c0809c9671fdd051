"""Adding a correction to the file beside a graph, and bringing the graph up to date."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from caseloop.build.files import write_atomic
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction, corrections_beside
from caseloop.formats.graph import dump_graph, read_graph
from caseloop.formats.roster import Roster
from caseloop.loop.corrections import CorrectionsFile, editing
from caseloop.loop.delivery import Delivery
from caseloop.loop.forgetting import forget_fixes
from caseloop.review.cases import CaseDetail, check_known, detail
from caseloop.stages.augment.corrections import (
    absent_notes,
    corrections_in,
    recorrected,
    roster_of,
    uncorrected,
    upgraded,
)
from caseloop.stages.augment.editing import causes_by_case
from caseloop.stages.augment.subjects import followed, ignored_in, resolved, with_identities
from caseloop.text.decoding import read_bytes


class Recorded(msgspec.Struct, frozen=True, kw_only=True):
    """`case` is as it now stands. `notes` tell of the corrections in `file` that have no effect."""

    case: CaseDetail
    file: Path
    notes: tuple[str, ...]


def record(ckg: Path, correction: Correction) -> Recorded:
    """The corrections file is written first. If the graph then cannot be, the next `learn` mends it."""
    if not os.path.isfile(ckg):  # noqa: PTH113 - Path.is_file raises on some paths
        raise InputError(f"{ckg}: no such graph. Give the file that `caseloop learn` wrote.")
    with editing(ckg):
        stored, real = read_graph(ckg), ckg.resolve()
        graph = upgraded(stored)
        # A graph that was copied without its file keeps its corrections.
        file = CorrectionsFile(corrections_beside(ckg), corrections_in(graph))
        roster = followed(roster_of(graph), file.listed)
        ignored = ignored_in(file.listed, roster) & roster.cases.keys()
        for case in filter(None, (correction.case, correction.same_as)):
            if case not in ignored:
                check_known(case, causes_by_case(uncorrected(graph)))
            elif not correction.ignore:
                raise InputError(
                    f'the case "{case}" is ignored. To bring it back, remove that entry from {file.path} '
                    "and learn its write-up again."
                )
        if not _is_said(correction, file.listed, roster):
            file.add([with_identities(correction, roster)])
        updated = recorrected(graph, file.listed)
        file.save(ckg)
        if updated != stored:
            before, after = read_bytes(real), dump_graph(updated)
            write_atomic(real, after)
            Delivery.note_correction(ckg, before, after, forgets=correction.ignore)
        if correction.ignore:
            forget_fixes(ckg, correction.case)
    return Recorded(case=detail(updated, correction.case), file=file.path, notes=absent_notes(updated))


def _is_said(correction: Correction, listed: Sequence[Correction], roster: Roster) -> bool:
    """Saying it again adds nothing, unless something that was said since may have overruled it."""
    return correction in resolved(listed if correction.ignore else listed[-1:], roster)
