"""People's corrections, laid over what was learnt.

A corrected graph lists its corrections in its metadata, with what they changed. Learning takes them back,
does its work, and applies them again, so one that is no longer listed leaves no trace. An ignored case
is the exception: it is forgotten, and comes back only when its write-up is learnt again.
"""

from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.documents.versions import identity_of_record
from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction
from caseloop.formats.document import as_stored, convert
from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph, cited_cases, with_metadata
from caseloop.formats.record import Record, records_in
from caseloop.formats.roster import KEY as ROSTER
from caseloop.formats.roster import Roster, roster_in
from caseloop.formats.runbook import runbooks_in
from caseloop.reader.corrections import checked
from caseloop.stages.augment.correcting.applying import apply_corrections
from caseloop.stages.augment.correcting.editing import Editor, causes_by_case
from caseloop.stages.augment.correcting.masking import masked_graph
from caseloop.stages.augment.correcting.retraction import cases_in, forgotten
from caseloop.stages.augment.correcting.subjects import CaseMention, followed, ignored_in, mentions, resolved
from caseloop.stages.augment.correcting.undo import SOURCE, Undo, undo_of, undone
from caseloop.stages.augment.draft import is_derived
from caseloop.stages.augment.result import Augmented

_KEY = "corrections"


class _Log(msgspec.Struct, frozen=True, omit_defaults=True):
    """Without an `undo`, the corrections are still to be applied. `about` has the id of each case named."""

    listed: tuple[Correction, ...] = ()
    about: tuple[str, ...] = ()
    undo: Undo | None = None


def corrections_in(graph: Graph) -> tuple[Correction, ...]:
    return _log(graph).listed


def uncorrected(graph: Graph) -> Graph:
    """Return the graph as it was learnt."""
    undo = _log(graph).undo
    return _logged(undone(graph, undo) if undo else graph, _Log())


def in_force(graph: Graph) -> list[Correction]:
    """Return the graph's corrections, with the ids that their cases have now."""
    listed = corrections_in(graph)
    return resolved(listed, roster_in(graph.metadata)) if listed else []


def ignored_cases(graph: Graph) -> set[str]:
    return {each.case for each in in_force(graph) if each.ignore}


def roster_of(graph: Graph) -> Roster:
    """Return the graph's roster. A case that it lacks, as in an older graph, is known by its record."""
    roster, learnt = roster_in(graph.metadata), uncorrected(graph)
    held = cases_in(learnt)
    records = records_in(learnt.entities) if held - roster.cases.keys() else {}
    cases = {
        name: roster.cases.get(name) or identity_of_record(records.get(name, Record(name)))
        for name in sorted(held | (ignored_cases(graph) & roster.cases.keys()))
    }
    return replace(roster, cases=cases)


def upgraded(graph: Graph) -> Graph:
    """Return the graph with its secrets masked, if it has no roster and so was learnt without masking."""
    if ROSTER in graph.metadata:
        return graph
    graph = masked_graph(graph)
    safe = tuple(checked(each, SOURCE) for each in corrections_in(graph))
    return graph if safe == corrections_in(graph) else _refollowed(graph, safe)


def with_roster(graph: Graph, roster: Roster) -> Graph:
    return with_metadata(graph, ROSTER, as_stored(roster))


def without_cases(graph: Graph, cases: Collection[str], ignored: Collection[str]) -> Graph:
    """Return the graph without these cases and its corrections, or the graph itself if it holds none.

    The `ignored` ones keep their place in the roster, so that their write-ups are known again.
    """
    learnt = uncorrected(graph)
    if (left := forgotten(learnt, cases)) is learnt:
        return graph
    known = roster_of(graph).cases
    return with_roster(left, Roster({x: known[x] for x in known if x in ignored or x not in cases}))


def pending(base: Graph, roster: Roster, corrections: Sequence[Correction]) -> Graph:
    """Return the graph that an engine learns on, which lists the corrections and has not applied them."""
    return _logged(with_roster(uncorrected(base), roster), _Log(tuple(corrections)))


def corrected(graph: Graph, corrections: Sequence[Correction]) -> Graph:
    """Return the graph with exactly these corrections, whichever it had before."""
    log, roster = _log(graph), roster_in(graph.metadata)
    ignored = ignored_in(corrections, roster)
    # What was said about an ignored case stays in the file, and leaves the graph with the rest of its text.
    corrections = [
        x for x in corrections if x.ignore or CaseMention.of(x.case, x.was).case(roster) not in ignored
    ]
    about = tuple(each.case(roster) for each in mentions(corrections))
    if log.undo and (log.listed, log.about) == (tuple(corrections), about):
        return graph
    if not corrections:
        return uncorrected(graph)
    learnt = forgotten(uncorrected(graph), ignored)
    editor = Editor(learnt)
    incidents = editor.causes.keys() - runbooks_in(learnt.entities).keys()
    applicable = [
        each
        for each in resolved(corrections, roster)
        if each.case in incidents and (each.same_as or each.case) in incidents
    ]
    apply_corrections(editor, applicable)
    edited = _with_indicators(editor.draft.graph(), graph, ignored)
    edited = replace(edited, metadata=learnt.metadata, cases=edited.cases if learnt.cases else learnt.cases)
    return _logged(edited, _Log(tuple(corrections), about, undo_of(learnt, edited)))


def recorrected(graph: Graph, corrections: Sequence[Correction]) -> Graph:
    """Return the graph with these corrections, each on its own case, when nothing new is being learnt."""
    return _refollowed(upgraded(graph), corrections)


def _refollowed(graph: Graph, corrections: Sequence[Correction]) -> Graph:
    return corrected(with_roster(graph, followed(roster_of(graph), corrections)), corrections)


def completed(learnt: Augmented, roster: Roster, corrections: Sequence[Correction]) -> Augmented:
    """Return what an engine learnt, with its roster, and with any pending corrections applied."""
    kept = cases_in(uncorrected(learnt.graph)) | ignored_in(corrections, roster)
    roster = replace(roster, cases={name: each for name, each in roster.cases.items() if name in kept})
    graph = corrected(with_roster(learnt.graph, roster), corrections)
    return replace(learnt, graph=graph, fixes=_corrected_fixes(learnt.fixes, graph))


def learnt_part(graph: Graph, ignored: Collection[str] = ()) -> object:
    """Return a value that is equal for two graphs which differ only in their corrections."""
    learnt = with_roster(forgotten(uncorrected(graph), ignored), Roster())
    relations = sorted(learnt.relations, key=lambda edge: edge.key)  # undoing a correction may move an edge
    stated = ([item for item in items if not is_derived(item)] for items in (learnt.entities, relations))
    return *stated, learnt.cases, learnt.metadata


def corrected_labels(graph: Graph) -> dict[str, tuple[str, ...]]:
    """Return the labels of the causes of each case whose cause a person gave."""
    given = [each for each in in_force(graph) if each.cause or each.same_as]
    if not given:
        return {}
    labels, causes = {entity.id: entity.label for entity in graph.entities}, causes_by_case(graph)
    cases = {each.case for each in given if each.cause or each.same_as in causes}
    return {
        case: tuple(labels[name] for name in own) for case, own in causes.items() if case in cases and own
    }


def corrected_cases(cases: Sequence[Case], graph: Graph) -> list[Case]:
    """Return the cases as a judge should see them: a corrected cause is a label."""
    labels = corrected_labels(graph)
    return [replace(case, root_causes=labels.get(case.id, case.root_causes)) for case in cases]


def _corrected_fixes(fixes: Sequence[Fix], graph: Graph) -> tuple[Fix, ...]:
    corrections, labels = in_force(graph), corrected_labels(graph)
    ignored, given = ignored_cases(graph), {each.case: each.fix for each in corrections if each.fix}
    return tuple(
        replace(
            fix,
            root_cause=labels.get(fix.case_id, (fix.root_cause,))[0],
            fix_description=given.get(fix.case_id, fix.fix_description),
        )
        for fix in fixes
        if fix.case_id not in ignored
    )


def _with_indicators(graph: Graph, fitted: Graph, ignored: Collection[str]) -> Graph:
    """Return the graph with the `fitted` indicators of the causes that are left, until learning refits."""
    names, keys = {entity.id for entity in graph.entities}, {edge.key for edge in graph.relations}
    signs = {e.id: e for e in fitted.entities if is_derived(e) and set(cited_cases(e)).isdisjoint(ignored)}
    lost = [
        edge
        for edge in fitted.relations
        if is_derived(edge) and edge.key not in keys and edge.source in signs and edge.target in names
    ]
    needed = dict.fromkeys(edge.source for edge in lost if edge.source not in names)
    entities = (*graph.entities, *(signs[name] for name in needed))
    return replace(graph, entities=entities, relations=(*graph.relations, *lost))


def _log(graph: Graph) -> _Log:
    return convert(graph.metadata.get(_KEY, {}), _Log, SOURCE)


def _logged(graph: Graph, log: _Log) -> Graph:
    return with_metadata(graph, _KEY, log.listed and as_stored(log))
