import pytest

from caseloop.errors import InputError
from caseloop.formats.diagnosis import Cause, Diagnosis
from caseloop.formats.feedback import Regression, Thresholds
from caseloop.formats.glossary import Glossary
from caseloop.formats.verdict import ACCURACY, Verdict, dimension
from caseloop.stages.feedback import make_feedback

DIAGNOSIS = Diagnosis("a", False, (Cause("worn seal", 0.9, claimed=True),), unexplained=("It hums.",))


def feedback(score, stop_chain=0, **more):
    verdict = Verdict(
        composite_score=score, dimensions=(dimension(ACCURACY, score, "", missing=["clog (x)"]),)
    )
    more |= {"thresholds": Thresholds(9, 8, stop_chain), "glossary": Glossary()}
    return make_feedback({"a": verdict}, {"a": DIAGNOSIS}, run_id="r", iteration=1, **more)


def test_feedback_says_what_was_missed_wrong_and_unexplained():
    lesson = feedback(2).per_case["a"]
    assert (lesson.missed, lesson.wrongly_claimed, lesson.unexplained) == (
        ("clog",),
        ("worn seal",),
        ("It hums.",),
    )


def test_a_right_claim_is_not_corrected():
    assert feedback(9).per_case["a"].wrongly_claimed == ()


def test_a_regression_prevents_the_stop():
    assert feedback(9).stop_reached
    assert not feedback(9, regressions=[Regression("b", ("x",), ("y",))]).stop_reached


def test_a_chain_threshold_needs_a_chain_score():
    with pytest.raises(InputError, match="stop_chain"):
        feedback(9, stop_chain=5)
