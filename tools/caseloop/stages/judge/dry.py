"""The dry run's judge: it gives the scores that it is told to."""

from caseloop.formats.verdict import ACCURACY, CHAIN, WEIGHTS, Verdict, dimension, grade
from caseloop.stages.judge.result import Judged


def judge(accuracy: float, overall: float, chain: float) -> Judged:
    scores = dict.fromkeys(WEIGHTS, overall) | {ACCURACY: accuracy, CHAIN: chain}
    return Judged(
        Verdict(
            composite_score=overall,
            grade=grade(overall),
            summary="This is a dry run: the scores are synthetic, and no diagnosis was judged.",
            dimensions=tuple(dimension(name, score, "") for name, score in scores.items()),
        )
    )
