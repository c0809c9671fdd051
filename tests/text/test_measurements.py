import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.text.measurements import read_measures, without_readings
from caseloop.text.terms import Vocabulary, fold
from caseloop.text.units import convert

WORDS = Vocabulary()


def read(text):
    return read_measures(text, WORDS.tokens(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Queue delay is 1,250 ms.", [("Queue delay", 1250, "ms")]),
        ("Zone 2 pressure is -0.5 bar", [("Zone 2 pressure", -0.5, "bar")]),
        ("inlet=3.5bar, outlet=1bar", [("inlet", 3.5, "bar"), ("outlet", 1, "bar")]),
        ("There were 14 retries.", [("retries", 14, "")]),
        ("水温为８５℃", [("水温", 85, "℃")]),
        ("Host 10.0.0.1 failed on 2024-01-02.", []),
    ],
)
def test_measures(text, expected):
    assert [(each.label, each.value, each.unit) for each in read(text)[0]] == expected


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("Delay was 900 ms, above the limit of 200 ms.", "gt"),
        ("Delay was 2 s and should stay below 200 ms.", "gt"),
        ("Delay was 900 ms, and must not exceed 200 ms.", "gt"),
        ("Delay was 900 ms; under 200 ms is normal.", "gt"),
        ("Delay was 90 ms, below the limit of 200 ms.", None),
        ("Flow was 20 l/min, against an expected 200 l/min.", "lt"),
        ("延迟为 900 ms，预期应在 200 ms 以下。", "gt"),
    ],
)
def test_limits(text, side):
    (reading,), (limit,) = read(text)
    assert (limit.bound.value, limit.side_of(reading)) == (200, side)


def test_readings_leave_a_label_but_limits_and_names_stay():
    assert without_readings("rail 5V load at 93%", WORDS) == "rail 5V load"
    assert without_readings("load above 80%", WORDS) == "load above 80%"


def test_units_convert_within_a_dimension():
    assert (convert(2, "s", "ms"), convert(2, "s", "MB")) == (2000, None)


@given(st.integers(-(10**6), 10**6), st.integers(0, 3), st.sampled_from(["ms", " ms", "%", " GB", ""]))
def test_any_reading_is_read_back(digits, places, unit):
    number = f"{digits / 10**places:.{places}f}"
    (measure,), _ = read(f"The level is {number}{unit}.")
    assert (measure.value, measure.unit) == (float(number), unit.strip())


@given(st.text())
def test_folding_moves_no_character(text):
    assert len(fold(text)) == len(text)
