"""Adding corrections to the file beside a graph, and bringing the graph up to date."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from caseloop.build.files import write_atomic
from caseloop.build.lock import editing
from caseloop.documents.naming import unknown_case
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction, corrections_beside
from caseloop.formats.graph import Graph, dump_graph, read_graph
from caseloop.formats.roster import Roster
from caseloop.formats.runbook import runbooks_in
from caseloop.loop.corrections import CorrectionsFile
from caseloop.loop.delivery import Delivery
from caseloop.loop.forgetting import forget_fixes
from caseloop.review.cases import CaseDetail, Cases, CorrectionEntry, entries
from caseloop.stages.augment.correcting.corrections import corrections_in, recorrected, roster_of, upgraded
from caseloop.stages.augment.correcting.notes import absent_notes
from caseloop.stages.augment.correcting.subjects import followed, ignored_in, resolved, with_identities
from caseloop.text.decoding import read_bytes


class Recorded(msgspec.Struct, frozen=True, kw_only=True):
    """The result of correcting a `case`. `notes` tell of the corrections in `file` that have no effect.

    `corrections` are the entries that were added, which leave out what had been said already.
    """

    case: CaseDetail
    file: Path
    notes: tuple[str, ...]
    corrections: tuple[CorrectionEntry, ...]


class Revision:
    """A graph and its corrections file, as they stand while no one else may change them."""

    def __init__(self, ckg: Path) -> None:
        self._ckg, self._stored = ckg, read_graph(ckg)
        self.graph = upgraded(self._stored)
        # A graph that was copied without its file keeps its corrections.
        self.file = CorrectionsFile(corrections_beside(ckg), corrections_in(self.graph))
        self.roster = followed(roster_of(self.graph), self.file.listed)

    def save(self, updated: Graph, *, forgets: bool = False) -> None:
        """Write the corrections file first. If the graph then fails, the next `learn` mends it."""
        self.file.save(self._ckg)
        if updated != self._stored:
            real = self._ckg.resolve()
            before, after = read_bytes(real), dump_graph(updated)
            write_atomic(real, after)
            Delivery.note_correction(self._ckg, before, after, forgets=forgets)


@contextmanager
def revising(ckg: Path) -> Iterator[Revision]:
    if not os.path.isfile(ckg):  # noqa: PTH113 - Path.is_file raises on some paths
        raise InputError(f"{ckg}: no such graph. Give the file that `caseloop learn` wrote.")
    with editing(ckg):
        yield Revision(ckg)


def record(ckg: Path, *corrections: Correction) -> Recorded:
    """Record all of these corrections or none of them, and return what became of the first one's case."""
    with revising(ckg) as revision:
        file, roster, titles = revision.file, revision.roster, Cases(revision.graph).titles
        ignored, first = ignored_in(file.listed, roster) & roster.cases.keys(), len(file.listed)
        runbooks = runbooks_in(revision.graph.entities)
        for correction in corrections:
            for case in filter(None, (correction.case, correction.other)):
                if case in ignored and not correction.ignore:
                    raise InputError(f'the case "{case}" is ignored. `caseloop undo` brings it back.')
                if case not in titles and case not in ignored:
                    raise unknown_case(case, titles)
                if case in runbooks and not correction.ignore:
                    raise InputError(
                        f'"{case}" is a runbook, so it has no cause. If it tells of an incident, '
                        'add a "Root cause:" line and learn it again.'
                    )
            if not _is_said(correction, file.listed, roster):
                file.add([with_identities(correction, roster)])
        updated = recorrected(revision.graph, file.listed)
        forgotten = [each.case for each in corrections if each.ignore]
        revision.save(updated, forgets=bool(forgotten))
        for case in forgotten:
            forget_fixes(ckg, case)
    return Recorded(
        case=Cases(updated).detail(corrections[0].case),
        file=file.path,
        notes=absent_notes(updated),
        corrections=tuple(entries(file.listed, roster)[first:]),
    )


def _is_said(correction: Correction, listed: Sequence[Correction], roster: Roster) -> bool:
    """Return whether the correction is listed already, with nothing after it that may overrule it."""
    return correction in resolved(listed if correction.ignore else listed[-1:], roster)
