"""The offline augment: read each write-up, merge it, take the feedback, and refit the indicators."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence

import msgspec

from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import BankedCase, Graph
from caseloop.matching.observations import Observer
from caseloop.services.call import Progress, no_progress
from caseloop.stages.augment.causes import apply_glossary
from caseloop.stages.augment.draft import Draft
from caseloop.stages.augment.indicators import derive
from caseloop.stages.augment.lessons import take_lessons
from caseloop.stages.augment.merging import CaseMerge, Merger
from caseloop.stages.augment.result import Augmented
from caseloop.stages.augment.retraction import check_retraction, retracted
from caseloop.text.terms import Vocabulary
from caseloop.text.writeup import WriteUp, read_writeup

Reader = Callable[[Case, Vocabulary], WriteUp]

_VAGUE = 'no root cause is named, so the opening line stands in for it. Add a "Root cause:" line.'
_BARRED = 'retracted, so not learnt again. To undo that, edit "metadata.retracted" in the graph.'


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
    progress: Progress = no_progress,
) -> Augmented:
    """A case that the bank holds unchanged is not read again. An edited one replaces what it taught."""
    draft, observer = Draft(base), Observer(Vocabulary(glossary.groups))
    fresh = fresh_cases(cases, base, retract)
    barred = retracted(base.metadata).union(retract)
    if retract:
        draft.metadata["retracted"] = sorted(barred)
    skipped = [case.id for case in cases if case.id in barred and case.id not in retract]
    gone = set(retract) | {case.id for case in fresh if case.id in draft.bank}
    if gone:
        draft.retract(gone)
    apply_glossary(draft, glossary)
    known_fixes = {fix.case_id: fix for fix in fixes if fix.case_id not in gone}
    conflicts, vague = [], []
    if fresh:
        merger = Merger(draft, observer, glossary)
        for done, case in enumerate(fresh):
            progress(done, len(fresh))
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
    notes = [f"{case}: {what}" for ids, what in ((vague, _VAGUE), (skipped, _BARRED)) for case in ids]
    return Augmented(draft.graph(), tuple(known_fixes.values()), tuple(conflicts), tuple(notes))


def fresh_cases(cases: Sequence[Case], base: Graph, retract: Collection[str] = ()) -> list[Case]:
    """Those that `augment` will read."""
    check_retraction(base, cases, retract)
    barred, bank = retracted(base.metadata).union(retract), {case.id: case for case in base.cases or ()}
    return [case for case in cases if case.id not in barred and not is_learnt(case, bank.get(case.id))]


def is_learnt(case: Case, banked: BankedCase | None) -> bool:
    return banked is not None and banked.digest == _digest(case)


def _digest(case: Case) -> str:
    return hashlib.sha256(msgspec.json.encode(case)).hexdigest()[:16]


def _fix(case: Case, writeup: WriteUp, cause: str) -> Fix:
    metrics = {
        m.label: f"{m.value:g} {m.unit}".strip() for each in writeup.figures for m in each.measures if m.label
    }
    symptoms = " ".join(symptom.sentence for symptom in writeup.symptoms)
    return Fix(case.id, cause, " ".join(writeup.fixes), symptoms, json.dumps(metrics, ensure_ascii=False))
