import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.document import dump_json
from caseloop.formats.verdict import (
    ACCURACY,
    CHAIN,
    WEIGHTS,
    Verdict,
    composite,
    dimension,
    grade,
    parse_verdict,
    read_verdict,
    render_comments,
)


def minimal(score=9, name=ACCURACY):
    return {"composite_score": 8, "dimensions": [{"name": name, "score": score}]}


def test_only_the_composite_and_one_dimension_are_needed():
    verdict = parse_verdict(minimal(name="Accuracy") | {"summary": None}, "f")
    assert (verdict.composite_score, verdict.accuracy, verdict.chain) == (8, 9, None)


@pytest.mark.parametrize("name", [ACCURACY, " root cause\u00a0accuracy ", "root_cause_accuracy"])
def test_dimensions_are_found_by_name_in_any_order(name):
    raw = {"composite_score": 8, "dimensions": [{"name": CHAIN, "score": 3}, {"name": name, "score": 9}]}
    verdict = parse_verdict(raw, "f")
    assert (verdict.accuracy, verdict.chain) == (9, 3)


@pytest.mark.parametrize(
    "raw",
    [
        *(minimal(score) for score in (None, "N/A", True, -1, 90, float("nan"))),
        minimal(name=CHAIN),
        minimal() | {"composite_score": None},
        minimal() | {"dimensions": []},
        [],
    ],
)
def test_an_unreadable_score_is_an_error_never_a_number(raw):
    with pytest.raises(InputError, match=r"^f: "):
        parse_verdict(raw, "f")


@given(st.lists(st.integers(0, 100), min_size=5, max_size=5))
def test_the_composite_is_the_weighted_mean_rounded_half_up(tenths):
    dimensions = tuple(dimension(name, score / 10, "") for name, score in zip(WEIGHTS, tenths, strict=True))
    thousandths = sum(score * weight for score, weight in zip(tenths, (50, 20, 15, 10, 5), strict=True))
    verdict = Verdict(composite_score=composite(dimensions), dimensions=dimensions)
    assert verdict.composite_score == (thousandths + 5) // 10 / 100
    assert parse_verdict(json.loads(dump_json(verdict)), "f") == verdict


def test_each_grade_starts_at_its_floor():
    assert [grade(score) for score in (9, 8.99, 8, 7, 6, 5, 4.99)] == ["A+", "A", "A", "B", "C", "D", "F"]


def test_comments_hold_all_that_the_judge_said():
    scored = dimension(ACCURACY, 5, "Half right.", ["full disk"], ["log rotation"])
    comments = render_comments(Verdict(composite_score=5, summary="Weak.", dimensions=(scored,)))
    for said in ("Composite 5 (D). Weak.", "Half right.", "Matched: full disk", "Missing: log rotation"):
        assert said in comments


def test_a_reference_verdict_has_the_composite_that_we_compute(reference_sample):
    verdict = read_verdict(reference_sample("judge_result_*"))
    assert composite(verdict.dimensions) == verdict.composite_score
