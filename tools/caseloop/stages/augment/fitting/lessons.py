"""What feedback teaches. A judge's remark never becomes a node: it only points at banked cases."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from caseloop.formats.feedback import Feedback
from caseloop.formats.graph import BankedCase
from caseloop.matching.observations import Observer
from caseloop.matching.topology import MANY
from caseloop.stages.augment.draft import Citation, Draft
from caseloop.stages.augment.merging.cases import quote

_NO_CLAIM = "(missed)"


def take_lessons(draft: Draft, feedback: Feedback, observer: Observer) -> None:
    """Mark each misdiagnosed case, so that the fit minds it more and may weigh against its rivals."""
    causes = {entity.label: name for name, entity in draft.entities.items() if entity.type == "RootCause"}
    common = draft.topology().common if len(draft.bank) >= MANY else set()
    learnt = {cause for case in draft.bank.values() for cause in case.causes}
    for case_id, lesson in feedback.per_case.items():
        if not lesson.is_miss or case_id not in draft.bank or draft.bank[case_id].withheld:
            continue
        rivals = {causes[label] for label in lesson.wrongly_claimed if label in causes}
        if not common.issuperset(draft.bank[case_id].causes) or not learnt.issuperset(rivals):
            _correct(draft, case_id, lesson.wrongly_claimed, causes)
        if not lesson.wrongly_claimed:
            _explain(draft, case_id, lesson.unexplained, observer)
    for regression in feedback.regressions:
        if regression.id in draft.bank:
            draft.bank[regression.id] = _taught(draft.bank[regression.id])
            wrong = [label for label in regression.claimed if label not in regression.expected]
            _correct(draft, regression.id, wrong, causes)


def _taught(case: BankedCase) -> BankedCase:
    """Return the case with its query taught, which the fit can take from the bank without the report."""
    return replace(case, withheld=case.unrelated)


def _correct(draft: Draft, case_id: str, claimed: Sequence[str], causes: dict[str, str]) -> None:
    case = draft.bank[case_id]
    rivals = [causes[label] for label in claimed if label in causes and causes[label] not in case.causes]
    corrections = [draft.entities[rival].label for rival in rivals] or [_NO_CLAIM]
    draft.bank[case_id] = replace(
        case,
        corrections=tuple(dict.fromkeys([*case.corrections, *corrections])),
        rivals=tuple(dict.fromkeys([*case.rivals, *rivals])),
    )


def _explain(draft: Draft, case_id: str, unexplained: Iterable[str], observer: Observer) -> None:
    """Link the observations that the agent could not explain to the case's causes."""
    case, lines = draft.bank[case_id], set(unexplained)
    for statement in observer.observe(case.query).statements:
        for cause in case.causes if statement.line in lines else ():
            if cause in draft.entities:
                draft.edge(
                    quote(draft, statement.text, case_id),
                    cause,
                    "CONFIRMS",
                    Citation(case_id, statement.text),
                )
