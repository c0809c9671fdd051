"""How an iteration did, from its verdicts and feedback. The stop check and the audit both count this way."""

from collections.abc import Mapping

from caseloop.formats.feedback import Feedback, Thresholds
from caseloop.formats.verdict import Verdict
from caseloop.loop.decision import Standing, Tally, mean_scores
from caseloop.stages.feedback import passes


def standing_of(
    iteration: int, verdicts: Mapping[str, Verdict], feedback: Feedback, goal: Thresholds, *, is_corpus: bool
) -> Standing:
    """Derived queries count only where no case has its own. A case with an unrelated query never passes."""
    derived = {case for case, lesson in feedback.per_case.items() if lesson.derived}
    counted = {case: each for case, each in verdicts.items() if case not in derived} or verdicts
    passed = {case for case, each in counted.items() if passes(each, goal)}.difference(feedback.unrelated)
    is_corpus, held_out = is_corpus and bool(counted), feedback.validation
    marks = [each.right for each in feedback.practice if not each.question.extra]
    return Standing(
        iteration,
        mean_scores(list(counted.values())),
        tuple(each.id for each in feedback.regressions),
        Tally(len(passed), len(counted)) if is_corpus else None,
        Tally(held_out.cases - len(held_out.misses), held_out.cases) if is_corpus and held_out else None,
        unrelated=feedback.unrelated,
        derived=bool(derived) and len(derived) == len(verdicts),
        untaught=feedback.untaught > 0,
        practice=Tally(sum(marks), len(marks)) if marks else None,
        has_more_questions=feedback.has_more_questions,
    )
