import pytest

from caseloop.errors import InputError
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import FORMAT_VERSION, CaseFeedback, Feedback, read_feedback


def test_feedback_round_trips(tmp_path):
    feedback = Feedback(per_case={"c": CaseFeedback(4.5, "F", missed=("磁碟已滿",))})
    (tmp_path / "f.json").write_bytes(dump_json(feedback))
    assert read_feedback(tmp_path / "f.json") == feedback


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ({"format_version": FORMAT_VERSION + 1}, "Upgrade caseloop"),
        ({}, "per_case"),
        ([], "Expected `object`"),
    ],
)
def test_bad_feedback_says_why(tmp_path, raw, cause):
    (tmp_path / "f.json").write_bytes(dump_json(raw))
    with pytest.raises(InputError, match=cause):
        read_feedback(tmp_path / "f.json")


def test_reference_feedback_is_read(reference_sample):
    feedback = read_feedback(reference_sample("feedback_iter_*"))
    (case,) = feedback.per_case.values()
    assert case.composite_score == feedback.average_score
