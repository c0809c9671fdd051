"""People's corrections, laid over what was learnt.

A corrected graph lists its corrections in its metadata, with what they changed. Learning takes them back,
does its work, and applies them again, so one that is no longer listed leaves no trace.
"""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction
from caseloop.formats.document import convert
from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph
from caseloop.stages.augment.draft import is_derived
from caseloop.stages.augment.editing import Editor, causes_by_case
from caseloop.stages.augment.result import Augmented
from caseloop.stages.augment.undo import SOURCE, Undo, undo_of, undone
from caseloop.text.terms import fold

_KEY = "corrections"


class _Log(msgspec.Struct, frozen=True, omit_defaults=True):
    """Without an `undo`, the corrections are still to be applied. The graph lacks the `absent` cases."""

    listed: tuple[Correction, ...] = ()
    absent: tuple[str, ...] = ()
    undo: Undo | None = None


def corrections_in(graph: Graph) -> tuple[Correction, ...]:
    return _log(graph).listed


def uncorrected(graph: Graph, pending: Sequence[Correction] = ()) -> Graph:
    """The graph as it was learnt. It lists the `pending` corrections, for the engine that learns next."""
    undo = _log(graph).undo
    return _logged(undone(graph, undo) if undo else graph, _Log(tuple(pending)))


def corrected(graph: Graph, corrections: Sequence[Correction]) -> Graph:
    """The graph with exactly these corrections, whichever it had before."""
    log = _log(graph)
    if log.undo and log.listed == tuple(corrections):
        return graph
    learnt = uncorrected(graph)
    if not corrections:
        return learnt
    editor = Editor(learnt)
    named = dict.fromkeys(case for each in corrections for case in (each.case, each.same_as) if case)
    absent = tuple(case for case in named if case not in editor.causes)
    _apply(editor, [each for each in corrections if each.case not in absent and each.same_as not in absent])
    edited = _with_indicators(editor.draft.graph(), graph)
    edited = replace(edited, metadata=learnt.metadata, cases=edited.cases if learnt.cases else learnt.cases)
    return _logged(edited, _Log(tuple(corrections), absent, undo_of(learnt, edited)))


def completed(learnt: Augmented, base: Graph, corrections: Sequence[Correction]) -> Augmented:
    """What any engine learnt from `base`, with the corrections applied if it left them pending."""
    graph = corrected(learnt.graph, corrections)
    undone_notes = (
        f"{case}: a correction is no longer in the file, so it is undone."
        for case in dict.fromkeys(each.case for each in corrections_in(base) if each not in corrections)
    )
    notes = (*absent_notes(graph), *undone_notes, *learnt.notes)
    return replace(learnt, graph=graph, fixes=_corrected_fixes(learnt.fixes, graph), notes=notes)


def learnt_part(graph: Graph) -> object:
    """Equal for two graphs that differ only in their corrections."""
    learnt = uncorrected(graph)
    stated = (
        [item for item in items if not is_derived(item)] for items in (learnt.entities, learnt.relations)
    )
    return *stated, learnt.cases, learnt.metadata


def absent_notes(graph: Graph) -> tuple[str, ...]:
    """A sentence on each case that a correction names, and that the graph does not have."""
    absent = _log(graph).absent
    known = causes_by_case(graph) if absent else {}
    return tuple(
        f"{case}: a correction names this case, but the graph has none of that id.{nearest_id(case, known)} "
        "It has no effect until you mend it or learn the case."
        for case in absent
    )


def nearest_id(case: str, known: Collection[str]) -> str:
    """A question that offers the nearest id, with a space before it, or nothing."""
    from difflib import get_close_matches

    ids = {name.casefold(): name for name in sorted(known)}
    holding = [name for name in ids if case.casefold() in name]
    near = holding if len(holding) == 1 else get_close_matches(case.casefold(), ids, 1) or holding
    return f' Did you mean "{ids[near[0]]}"?' if near else ""


def ignored_in(corrections: Sequence[Correction]) -> set[str]:
    return {each.case for each in corrections if each.ignore}


def corrected_labels(graph: Graph) -> dict[str, tuple[str, ...]]:
    """The labels of the causes of each case whose cause a person gave."""
    log = _log(graph)
    cases = {each.case for each in log.listed if each.cause or each.same_as not in ("", *log.absent)}
    if not cases:
        return {}
    labels, causes = {entity.id: entity.label for entity in graph.entities}, causes_by_case(graph)
    return {
        case: tuple(labels[name] for name in own) for case, own in causes.items() if case in cases and own
    }


def corrected_cases(cases: Sequence[Case], graph: Graph) -> list[Case]:
    """The cases as a judge should see them: a corrected cause is a label."""
    labels = corrected_labels(graph)
    return [replace(case, root_causes=labels.get(case.id, case.root_causes)) for case in cases]


def _corrected_fixes(fixes: Sequence[Fix], graph: Graph) -> tuple[Fix, ...]:
    corrections, labels = corrections_in(graph), corrected_labels(graph)
    ignored, given = ignored_in(corrections), {each.case: each.fix for each in corrections if each.fix}
    return tuple(
        replace(
            fix,
            root_cause=labels.get(fix.case_id, (fix.root_cause,))[0],
            fix_description=given.get(fix.case_id, fix.fix_description),
        )
        for fix in fixes
        if fix.case_id not in ignored
    )


def _apply(editor: Editor, corrections: Sequence[Correction]) -> None:
    ignored = ignored_in(corrections)
    labels, leaders = _decided_causes(corrections)
    # Every new cause is cited before any old one is withdrawn, so two cases can swap theirs.
    named: dict[str, tuple[str, ...]] = {c: (editor.cause_named(label, c),) for c, label in labels.items()}
    named |= {case: named.get(leader, editor.causes[leader]) for case, leader in leaders.items()}
    for case in (case for case in named if named[case]):
        editor.set_causes(case, named[case])
    for case, fix in {each.case: each.fix for each in corrections if each.fix}.items():
        editor.set_fix(case, fix)
    standing = _standing([each for each in corrections if each.case not in ignored], editor.causes)
    for case in dict.fromkeys(each.case for each in standing):
        own = [each for each in standing if each.case == case]
        editor.set_observations(
            case, [each.confirm for each in own if each.confirm], [each.reject for each in own if each.reject]
        )
    if ignored:
        editor.draft.retract(ignored)


def _decided_causes(corrections: Sequence[Correction]) -> tuple[dict[str, str], dict[str, str]]:
    """The cases that were last given a label, and those that take their causes from another case."""
    labels: dict[str, str] = {}
    follows: dict[str, str] = {}

    def line_of(case: str) -> list[str]:
        line = [case]
        while line[-1] in follows:
            line.append(follows[line[-1]])
        return line

    for each in corrections:
        if each.cause:
            follows.pop(each.case, None)
            labels[each.case] = each.cause
        elif each.same_as and each.case not in line_of(each.same_as):
            labels.pop(each.case, None)
            follows[each.case] = each.same_as
    return labels, {case: line_of(case)[-1] for case in follows}


def _standing(corrections: Sequence[Correction], causes: Mapping[str, Sequence[str]]) -> list[Correction]:
    """The confirmations and rejections that no later one repeats or contradicts."""

    def yields(old: Correction, new: Correction) -> bool:
        shares_cause = not set(causes[old.case]).isdisjoint(causes[new.case])
        if old.confirm and new.confirm:
            return old.case == new.case or not shares_cause
        return old.case == new.case or (shares_cause and not (old.reject and new.reject))

    by_text: dict[str, list[Correction]] = {}
    for new in (each for each in corrections if each.confirm or each.reject):
        text = " ".join(fold(new.confirm or new.reject).split())
        by_text[text] = [*(old for old in by_text.get(text, ()) if not yields(old, new)), new]
    return [each for same in by_text.values() for each in same]


def _with_indicators(graph: Graph, fitted: Graph) -> Graph:
    """Only learning refits the indicators, so until then each cause that is left keeps its own."""
    names, keys = {entity.id for entity in graph.entities}, {edge.key for edge in graph.relations}
    signs = {entity.id: entity for entity in fitted.entities if is_derived(entity)}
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
    metadata = {key: value for key, value in graph.metadata.items() if key != _KEY}
    if log.listed:
        metadata[_KEY] = msgspec.json.decode(msgspec.json.encode(log))  # with lists, as a file gives it
    return replace(graph, metadata=metadata)
