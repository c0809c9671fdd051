"""The offline augment: read each write-up, merge it, take the feedback, and refit the indicators."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence

import msgspec

from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import BankedCase, Graph, cited_cases
from caseloop.matching.observations import Observer
from caseloop.stages.augment.causes import apply_glossary
from caseloop.stages.augment.draft import Draft
from caseloop.stages.augment.indicators import derive
from caseloop.stages.augment.lessons import take_lessons
from caseloop.stages.augment.merging import CaseMerge, Merger
from caseloop.stages.augment.result import Augmented
from caseloop.text.terms import Vocabulary
from caseloop.text.writeup import WriteUp, read_writeup

Reader = Callable[[Case, Vocabulary], WriteUp]

_NAMED = 5


def read_offline(case: Case, vocabulary: Vocabulary) -> WriteUp:
    return read_writeup(case.report, case.query, vocabulary)


def augment(
    cases: Sequence[Case],
    base: Graph,
    *,
    fixes: Sequence[Fix] = (),
    feedback: Feedback | None = None,
    glossary: Glossary = Glossary(),
    retract: Collection[str] = (),
    read: Reader = read_offline,
) -> Augmented:
    """A case that the bank holds unchanged is not read again. An edited one replaces what it taught."""
    draft, observer = Draft(base), Observer(Vocabulary(glossary.groups))
    barred = _retracted(draft, cases, retract)
    skipped = [case.id for case in cases if case.id in barred and case.id not in retract]
    fresh = [case for case in cases if case.id not in barred and not is_learnt(case, draft.bank.get(case.id))]
    gone = set(retract) | {case.id for case in fresh if case.id in draft.bank}
    if gone:
        draft.retract(gone)
    apply_glossary(draft, glossary)
    known_fixes = {fix.case_id: fix for fix in fixes if fix.case_id not in gone}
    conflicts, vague = [], []
    if fresh:
        merger = Merger(draft, observer, glossary)
        for case in fresh:
            writeup = read(case, observer.vocabulary)
            causes = CaseMerge(merger, case, writeup).run()
            draft.bank[case.id] = BankedCase(case.id, case.query, causes, _digest(case))
            vague += [] if writeup.names_cause or case.root_causes else [case.id]
            if writeup.fixes and causes:
                known_fixes.setdefault(case.id, _fix(case, writeup, draft.entities[causes[0]].label))
        conflicts = merger.conflicts
    if feedback:
        take_lessons(draft, feedback, observer)
    conflicts += derive(draft, observer)
    notes = [
        f"{_some(ids)}: {what}"
        for ids, what in (
            (
                vague,
                'no root cause is named, so the opening line stands in for it. Add a "Root cause:" line.',
            ),
            (
                skipped,
                'retracted, so not learnt again. To undo that, edit "metadata.retracted" in the graph.',
            ),
        )
        if ids
    ]
    return Augmented(draft.graph(), tuple(known_fixes.values()), tuple(conflicts), tuple(notes))


def is_learnt(case: Case, banked: BankedCase | None) -> bool:
    return banked is not None and banked.digest == _digest(case)


def _retracted(draft: Draft, cases: Sequence[Case], retract: Collection[str]) -> set[str]:
    """The graph remembers a retraction, so that learning the same folder again does not undo it."""
    listed = draft.metadata.get("retracted")
    barred = set(map(str, listed)) if isinstance(listed, list) else set()
    if retract:
        known = {*barred, *draft.bank, *(case.id for case in cases)}
        known.update(case for entity in draft.entities.values() for case in cited_cases(entity))
        if unknown := [name for name in retract if name not in known]:
            raise InputError(
                f'Cannot retract {_some(unknown)}: the graph has no such case. Its ids are under "cases".'
            )
        barred.update(retract)
        draft.metadata["retracted"] = sorted(barred)
    return barred


def _digest(case: Case) -> str:
    return hashlib.sha256(msgspec.json.encode(case)).hexdigest()[:16]


def _fix(case: Case, writeup: WriteUp, cause: str) -> Fix:
    metrics = {
        m.label: f"{m.value:g} {m.unit}".strip() for each in writeup.figures for m in each.measures if m.label
    }
    symptoms = " ".join(symptom.sentence for symptom in writeup.symptoms)
    return Fix(case.id, cause, " ".join(writeup.fixes), symptoms, json.dumps(metrics, ensure_ascii=False))


def _some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else "")
