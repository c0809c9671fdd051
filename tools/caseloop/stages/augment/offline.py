"""The offline augment: read each write-up, merge it, take the feedback, and refit the indicators."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import BankedCase, Entity, Graph, cited_cases, is_doubtful
from caseloop.formats.reading import Reading
from caseloop.formats.record import is_record, records_in
from caseloop.matching.observations import Observer
from caseloop.matching.scoring import Scorer
from caseloop.reader.corpus import without_template
from caseloop.reader.features import Answerer
from caseloop.reader.observed import is_related
from caseloop.reader.report import read_report
from caseloop.reader.runbooks import is_runbook
from caseloop.services.call import Progress, no_progress
from caseloop.stages.augment.correcting.corrections import corrected, corrections_in, in_force, uncorrected
from caseloop.stages.augment.draft import (
    Draft,
    is_derived,
    with_attributes,
    without_attributes,
)
from caseloop.stages.augment.fitting.cross_check import cross_check, forget_cross_check
from caseloop.stages.augment.fitting.indicators import Fitter, weigh_likeness, write_fit
from caseloop.stages.augment.fitting.lessons import take_lessons
from caseloop.stages.augment.fitting.rules import check_rules
from caseloop.stages.augment.merging.cases import CaseMerge, Merger
from caseloop.stages.augment.merging.causes import apply_glossary
from caseloop.stages.augment.merging.memory import keep_actions, keep_runbooks, runbook_notes
from caseloop.stages.augment.merging.texts import keep_texts
from caseloop.stages.augment.result import Augmented
from caseloop.text.terms import Vocabulary

Reader = Callable[[Case, Vocabulary], Reading]

_VAGUE = 'no root cause is named, so its cause is marked doubtful. Add a "Root cause:" line.'
_UNRELATED = "its query has next to nothing in common with its report, so it is not taught."


def read_offline(case: Case, vocabulary: Vocabulary, answerer: Answerer | None = None) -> Reading:
    return read_report(case.report, vocabulary, answerer=answerer)


def augment(
    cases: Sequence[Case],
    base: Graph,
    *,
    fixes: Sequence[Fix] = (),
    feedback: Feedback | None = None,
    glossary: Glossary = Glossary(),
    withhold: bool = False,
    read: Reader = read_offline,
    is_runbook: Callable[[Case], bool] = is_runbook,
    progress: Progress = no_progress,
) -> Augmented:
    """Return the graph with these cases learnt. Unchanged ones are skipped, and edited ones replaced.

    With `withhold` the queries are tests: a case is learnt from its report until feedback speaks of it.
    """
    corrections, settled = corrections_in(base), {x.case for x in in_force(base) if x.cause or x.same_as}
    base = uncorrected(base)
    draft, observer = Draft(base), Observer(Vocabulary(glossary.groups))
    runbooks = keep_runbooks(draft, filter(is_runbook, cases))
    fresh = fresh_cases([case for case in cases if case.id not in runbooks], base, feedback, withhold)
    gone = {case.id for case in fresh if case.id in draft.bank}
    if gone:
        draft.retract(gone)
    apply_glossary(draft, glossary)
    gone |= runbooks
    known_fixes = {fix.case_id: fix for fix in fixes if fix.case_id not in gone}
    conflicts, vague, strays = [], [], []
    readings: dict[str, Reading] = {}
    if fresh:
        merger = Merger(draft, observer, glossary)
        for case in fresh:
            readings[case.id] = read(case, observer.vocabulary)
        readings = in_corpus(readings, draft.entities.values())
        fresh.sort(key=lambda case: case.id)  # so that the order of the files changes nothing
        for done, case in enumerate(fresh):
            progress(done, len(fresh))
            reading = readings[case.id]
            withheld = bool(case.query) and withhold and not (feedback and case.id in feedback.per_case)
            unrelated = withhold and _is_unrelated(case, observer.vocabulary)
            causes = CaseMerge(
                merger, replace(case, query="") if withheld or unrelated else case, reading
            ).run()
            draft.bank[case.id] = BankedCase(
                case.id,
                case.query,
                causes,
                _digest(case),
                withheld=withheld or unrelated,
                unrelated=unrelated,
            )
            strays += [case.id] if unrelated else []
            vague += [] if reading.names_cause or case.root_causes else [case.id]
            if reading.fixes:
                known_fixes.setdefault(
                    case.id, _fix(case, reading, draft.entities[causes[0]].label, observer)
                )
        conflicts = merger.conflicts
    keep_actions(draft, cases, readings)
    keep_texts(draft, cases, readings)
    _mark_doubt(draft)
    if feedback:
        take_lessons(draft, feedback, observer)
    if corrections:  # before the fit, which then learns from them too
        draft.remove(is_derived)
        draft = Draft(corrected(draft.graph(), corrections))
    conflicts += _derive(draft, observer, progress, checked=withhold)
    notes = [
        f"{case}: {what}"
        for ids, what in ((vague, _VAGUE), (strays, _UNRELATED))
        for case in ids
        if what != _VAGUE or case not in settled
    ]
    notes += runbook_notes(runbooks)
    return Augmented(draft.graph(), tuple(known_fixes.values()), tuple(conflicts), tuple(notes))


def fresh_cases(
    cases: Sequence[Case],
    base: Graph,
    feedback: Feedback | None = None,
    withhold: bool = True,
) -> list[Case]:
    """Return the cases that are new or edited, and those that feedback is about."""
    base = uncorrected(base)
    recorded = records_in(base.entities)
    bank = {case.id: case for case in base.cases or () if case.id in recorded}

    def is_fresh(case: Case) -> bool:
        if (banked := bank.get(case.id)) is None or banked.digest != _digest(case):
            return True
        lesson = feedback.per_case.get(case.id) if feedback else None
        is_due = banked.withheld and (lesson is not None or not withhold)
        return not banked.unrelated and (is_due or (lesson is not None and lesson.has_gaps))

    return list(filter(is_fresh, cases))


def _derive(draft: Draft, observer: Observer, progress: Progress, *, checked: bool) -> list[str]:
    """Work out afresh what depends on all the cases. Returns the conflicts among them."""
    draft.remove(is_derived)
    weigh_likeness(draft, {cause for case in draft.bank.values() for cause in case.causes}, 1)
    forget_cross_check(draft)
    conflicts = check_rules(draft, observer)
    scorer = Scorer(draft.topology(), observer)
    fitter = Fitter(draft, scorer, progress)
    write_fit(draft, fitter.fit())
    if checked:
        cross_check(draft, scorer, fitter)
    return conflicts


def _is_unrelated(case: Case, vocabulary: Vocabulary) -> bool:
    """Return whether a query has next to nothing in common with its report. A labelled case's never has."""
    return bool(case.query) and not case.root_causes and not is_related(case.query, case.report, vocabulary)


def in_corpus(readings: Mapping[str, Reading], learnt: Iterable[Entity]) -> dict[str, Reading]:
    """Return the readings without the template that they share with each other or the `learnt` cases."""
    earlier = {case: Reading(record.sentences) for case, record in records_in(learnt).items()}
    return without_template(earlier | dict(readings))


def _mark_doubt(draft: Draft) -> None:
    """Mark as doubtful each cause at which all of its write-ups only guess, and unmark the others."""
    draft.settle()
    guesses: dict[str, list[bool]] = {}
    for edge in draft.relations.values():
        if is_record(draft.entities[edge.source]):
            guesses.setdefault(edge.target, []).append(bool(edge.attributes.get("doubtful")))
    for name, guessed in guesses.items():
        cause = draft.entities[name]
        if all(guessed) and len(guessed) == len(cited_cases(cause)) and not cause.attributes.get("curated"):
            draft.entities[name] = with_attributes(cause, doubtful=True)
        elif is_doubtful(cause):
            draft.entities[name] = without_attributes(cause, "doubtful")


def _digest(case: Case) -> str:
    return hashlib.sha256(msgspec.json.encode(case)).hexdigest()[:16]


def _fix(case: Case, reading: Reading, cause: str, observer: Observer) -> Fix:
    symptoms = [reading.sentences[each.sentence].text for each in reading.symptoms]
    measured = [*symptoms, *(reading.sentences[number].text for number in reading.limits)]
    metrics = {
        measure.label: f"{measure.value:g} {measure.unit}".strip()
        for statement in observer.observe("\n".join(measured)).statements
        for measure in statement.measures
        if measure.label
    }
    steps = " ".join(fix.label for fix in reading.fixes)
    return Fix(case.id, cause, steps, " ".join(symptoms), json.dumps(metrics, ensure_ascii=False))
