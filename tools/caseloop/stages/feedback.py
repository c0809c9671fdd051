"""Turn verdicts and diagnoses into feedback for the next augment."""

import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from msgspec.structs import replace

from caseloop.errors import InputError
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.feedback import CaseFeedback, Feedback, Regression, Source, Thresholds
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph
from caseloop.formats.questions import Attempt, Question
from caseloop.formats.verdict import ACCURACY, CHAIN, Verdict, grade

_CLOSING_REMARK = re.compile(r"(?<=\S)\s*[(（][^()（）]*[)）]$")
_WRONG_BELOW = 7  # for a judge that does not say which claims were wrong


def make_feedback(
    verdicts: Mapping[str, Verdict],
    diagnoses: Mapping[str, Diagnosis],
    *,
    run_id: str,
    iteration: int,
    thresholds: Thresholds,
    glossary: Glossary,
    pass_rate: float = 1,
    regressions: Sequence[Regression] = (),
) -> Feedback:
    """Return the feedback on these verdicts and diagnoses, by case id. `pass_rate` of the cases must pass."""
    first = next(iter(verdicts.values()), None)
    passed = sum(passes(verdict, thresholds) for verdict in verdicts.values())
    is_enough = bool(verdicts) and passed >= Decimal(str(pass_rate)) * len(verdicts)
    return Feedback(
        run_id=run_id,
        iter_num=iteration,
        average_score=_mean([verdict.composite_score for verdict in verdicts.values()]),
        accuracy_score=_mean([verdict.accuracy for verdict in verdicts.values()]),
        per_case={
            case: _lesson(verdict, diagnoses.get(case), glossary) for case, verdict in verdicts.items()
        },
        regressions=tuple(regressions),
        stop_reached=is_enough and not regressions,
        stop=thresholds,
        source=Source(case_name=first.case_name if len(verdicts) == 1 else "", timestamp=first.timestamp)
        if first
        else Source(),
    )


def with_bank(feedback: Feedback, graph: Graph, derived: Collection[str]) -> Feedback:
    """Return the feedback, with what the graph's case bank says of the queries."""
    judged = [case for case in graph.cases or () if case.id in feedback.per_case]
    unrelated = tuple(case.id for case in judged if case.unrelated)
    return replace(
        feedback,
        per_case={case: replace(each, derived=case in derived) for case, each in feedback.per_case.items()},
        untaught=sum(case.withheld and not case.unrelated for case in judged),
        unrelated=unrelated,
        stop_reached=feedback.stop_reached and len(unrelated) < len(feedback.per_case),
    )


def attempt_at(question: Question, diagnosis: Diagnosis, causes: Sequence[Entity]) -> Attempt:
    """Mark an answer. It must name one of the case's `causes` first, or abstain if there is no case."""
    if not diagnosis.claimed:
        return Attempt(question, question.case is None)
    given = diagnosis.claimed[0]
    label = given.label.casefold()  # a command names its cause in words alone
    is_right = any(given.id == each.id if given.id else label == each.label.casefold() for each in causes)
    return Attempt(question, is_right, given.label)


def passes(verdict: Verdict, thresholds: Thresholds) -> bool:
    if verdict.chain is None and thresholds.min_causal_chain_completeness > 0:
        raise InputError(
            f'stop_chain is set, but the verdict has no "{CHAIN}" score. Add it, or unset stop_chain.'
        )
    return (
        verdict.accuracy >= thresholds.min_accuracy
        and verdict.composite_score >= thresholds.min_overall
        and (verdict.chain or 0) >= thresholds.min_causal_chain_completeness
    )


def normalize_element(text: str, glossary: Glossary) -> str:
    """Trim a missing element, drop its closing remark, and fold a synonym to the preferred term."""
    return glossary.preferred(_CLOSING_REMARK.sub("", text.strip()))


def _lesson(verdict: Verdict, diagnosis: Diagnosis | None, glossary: Glossary) -> CaseFeedback:
    def normalized(elements: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (normalize_element(text, glossary) for text in elements))))

    wrong = verdict.wrong_causes
    if not wrong and diagnosis and verdict.accuracy < _WRONG_BELOW:
        accuracy = verdict.dimension(ACCURACY) or verdict.dimensions[0]
        wrong = tuple(
            cause.label for cause in diagnosis.claimed if cause.label not in accuracy.matched_elements
        )
    return CaseFeedback(
        composite_score=verdict.composite_score,
        grade=verdict.grade or grade(verdict.composite_score),
        dimensions=tuple(
            replace(each, missing_elements=normalized(each.missing_elements)) for each in verdict.dimensions
        ),
        missed=normalized((verdict.dimension(ACCURACY) or verdict.dimensions[0]).missing_elements),
        wrongly_claimed=wrong,
        unexplained=diagnosis.unexplained if diagnosis else (),
    )


def _mean(scores: Sequence[float]) -> float | None:
    if not scores:
        return None
    total = sum((Decimal(str(score)) for score in scores), Decimal(0))
    return scores[0] if len(scores) == 1 else float(round(total / len(scores), 2))
