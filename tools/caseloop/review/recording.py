"""Adding a correction to the file beside a graph, and bringing the graph up to date."""

import os
from pathlib import Path

import msgspec

from caseloop.build.files import write_atomic
from caseloop.errors import InputError
from caseloop.formats.corrections import (
    Correction,
    corrections_beside,
    parse_corrections,
    read_corrections_text,
    with_added,
)
from caseloop.formats.graph import Graph, dump_graph, read_graph
from caseloop.loop.corrections import editing
from caseloop.loop.delivery import Delivery
from caseloop.review.cases import CaseDetail, check_known, detail
from caseloop.stages.augment.corrections import (
    absent_notes,
    corrected,
    corrections_in,
    ignored_in,
    uncorrected,
)
from caseloop.stages.augment.editing import causes_by_case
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
    with editing(ckg) as real:
        graph, file = read_graph(ckg), corrections_beside(ckg)
        if os.path.lexists(file):
            old = text = read_corrections_text(file)
        else:  # a graph that was copied without its file keeps its corrections
            old, inherited = "", corrections_in(graph)
            text = with_added("", inherited, str(file)) if inherited else ""
        listed = parse_corrections(text, str(file))
        _check(correction, graph, listed, file)
        if not _is_said(correction, listed):
            text, listed = with_added(text, [correction], str(file)), (*listed, correction)
        updated = corrected(graph, listed)
        if text != old:
            is_windows = bool(old) and b"\r\n" in file.read_bytes()
            write_atomic(file.resolve(), (text.replace("\n", "\r\n") if is_windows else text).encode())
        if updated is not graph:
            before, after = read_bytes(real), dump_graph(updated)
            write_atomic(real, after)
            Delivery.note_correction(ckg, before, after)
    return Recorded(case=detail(updated, correction.case), file=file, notes=absent_notes(updated))


def _check(correction: Correction, graph: Graph, listed: tuple[Correction, ...], file: Path) -> None:
    causes = causes_by_case(uncorrected(graph))
    for case in filter(None, (correction.case, correction.same_as)):
        check_known(case, causes)
        if case in ignored_in(listed) and not correction.ignore:
            raise InputError(
                f'the case "{case}" is ignored. To bring it back, remove that entry from {file}.'
            )


def _is_said(correction: Correction, listed: tuple[Correction, ...]) -> bool:
    """Saying it again adds nothing, unless something that was said since may have overruled it."""
    return correction in (listed if correction.ignore else listed[-1:])
