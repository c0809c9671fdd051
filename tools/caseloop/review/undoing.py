"""Taking a correction back: its entry leaves the file, and the graph is brought up to date."""

import os
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import Settings
from caseloop.documents.naming import unknown_case
from caseloop.documents.versions import Catalogue, identity_of
from caseloop.engines.base import Material
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.corrections import GROUPING, Correction, corrections_beside
from caseloop.formats.feedback import CaseFeedback, Feedback
from caseloop.formats.graph import Graph
from caseloop.formats.roster import Roster
from caseloop.loop.dispatch.jobs import plain_calls
from caseloop.reader.cases import read_corpus
from caseloop.review.cases import CaseDetail, Cases, CorrectionEntry, entries
from caseloop.review.recording import revising
from caseloop.services.call import Call
from caseloop.stages.augment.correcting.corrections import completed, pending, recorrected, uncorrected
from caseloop.stages.augment.correcting.notes import absent_notes
from caseloop.stages.augment.correcting.retraction import cases_in
from caseloop.stages.augment.correcting.subjects import followed, ignored_in


class Undone(msgspec.Struct, frozen=True, kw_only=True):
    """The `corrections` that were taken back, and their `case` as it now stands.

    `case` is None if the graph lacks it. `notes` then say how to learn it again.
    """

    corrections: tuple[CorrectionEntry, ...]
    case: CaseDetail | None
    file: Path
    notes: tuple[str, ...]


def undo(ckg: Path, settings: Settings, case: str = "", keys: Collection[str] = ()) -> Undone:
    """Take back the entries with these `keys`, or else the last one, of this `case` if one is given."""
    with revising(ckg) as revision:
        graph, file, roster = revision.graph, revision.file, revision.roster
        listed = entries(file.listed, roster)
        places = [
            n for n, each in enumerate(listed) if (each.key in keys if keys else case in ("", each.case))
        ]
        if not places:
            raise _nothing_to_undo(graph, file.path, case, keys)
        places = places if keys else _last_step(listed, places[-1])
        were_ignored = ignored_in(file.listed, roster)
        file.remove(places)
        returning = (were_ignored - ignored_in(file.listed, roster)) - cases_in(uncorrected(graph))
        notes = []
        for name in sorted(returning):
            try:
                write_up = _write_up(name, roster, ckg)
            except InputError as error:
                learn = shlex.join(["caseloop", "learn", "FILE", "--base-ckg", str(ckg), "--out", str(ckg)])
                notes.append(
                    f"{name} is no longer ignored, but its write-up could not be read again. {error} "
                    f"To bring it back, run this with the write-up's path for FILE: {learn}"
                )
            else:
                graph = _with_case(graph, write_up, roster, file.listed, settings)
        updated = recorrected(graph, file.listed)
        revision.save(updated)
    cases, taken = Cases(updated), tuple(listed[place] for place in places)
    return Undone(
        corrections=taken,
        case=cases.detail(taken[0].case) if taken[0].case in cases.titles else None,
        file=file.path,
        notes=(*notes, *absent_notes(updated)),
    )


def _last_step(listed: Sequence[CorrectionEntry], last: int) -> list[int]:
    """Return the places of the entries that were made together: a group takes one for each other case."""
    first, step = last, (listed[last].case, listed[last].kind)
    while first and step[1] in GROUPING and (listed[first - 1].case, listed[first - 1].kind) == step:
        first -= 1
    return list(range(first, last + 1))


def _nothing_to_undo(graph: Graph, file: Path, case: str, keys: Collection[str]) -> InputError:
    if keys:
        return InputError("That correction has been undone already.")
    if case and case not in (titles := Cases(graph).titles):
        return unknown_case(case, titles)
    about = f' of "{case}"' * bool(case)
    return InputError(f"{file}: holds no correction{about}, so there is nothing to undo.")


def _write_up(name: str, roster: Roster, ckg: Path) -> Case:
    """Read an ignored case from where it was learnt. It is known by its text, so a rename does no harm."""
    if not (was := roster.cases.get(name)) or not was.place:
        raise InputError("The graph does not say where it was learnt from.")
    place = Path(os.path.normpath(ckg.resolve().parent / was.place))
    corpus = read_corpus(place, (ckg, corrections_beside(ckg)))
    cases = {case.id: case if place.is_dir() else _cited_as(case, was.source) for case in corpus.cases}
    found = {
        each: identity_of(case, key=corpus.key_of(each), numbered=each in corpus.numbered, samples={})
        for each, case in cases.items()
    }
    if not (now := Catalogue(found).find(Catalogue(roster.cases).described(name))):
        raise InputError(f"{place} no longer holds it.")
    return replace(cases[now], id=name)


def _cited_as(case: Case, source: str) -> Case:
    """Return the case with the source that it had before, as the working folder may have changed since."""
    _, comma, ticket = case.source.partition(", ")
    return replace(case, source=source.partition(", ")[0] + comma + ticket)


def _with_case(
    graph: Graph, case: Case, roster: Roster, corrections: Sequence[Correction], settings: Settings
) -> Graph:
    """Return the graph with this case learnt. Feedback names it, so that its query is taught at once."""
    engines, call, roster = Engines(settings), Call(), followed(roster, corrections)
    feedback = Feedback(per_case={case.id: CaseFeedback(composite_score=10)}) if case.query else None
    material = Material([case], pending(graph, roster, corrections), feedback=feedback, withhold=True)
    learnt = engines["augment"].augment(material, call, plain_calls(engines, "augment", call))
    return completed(learnt, roster, corrections).graph
