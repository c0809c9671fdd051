from itertools import pairwise
from math import isfinite

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.matching.observations import Statement
from caseloop.text.measurements import read_measures, without_readings
from caseloop.text.terms import NUMBER, Vocabulary
from caseloop.text.units import UNITS, convert

WORDS = Vocabulary()

# As written = the value in plain digits, and its unit.
SPELLINGS = """
0,7 mm/s = 0.7 mm/s
12,25 bar = 12.25 bar
0,500 bar = 0.5 bar
2,75 = 2.75
1,500 rpm = 1500 rpm
1,234,567.5 = 1234567.5
1.234,5 kPa = 1234.5 kPa
2.400.000 = 2400000
12,50,000 = 1250000
2\u2009400\u2009000 = 2400000
2\u202f400 rpm = 2400 rpm
2\u00a0400,5 rpm = 2400.5 rpm
2 400 rpm = 2400 rpm
2'400'000 = 2400000
2_400_000 = 2400000
.25 mm = 0.25 mm
-.25 mm = -0.25 mm
−7 °C = -7 °C
− 7 °C = -7 °C
–7,5 °C = -7.5 °C
－７．５℃ = -7.5 °C
minus 7 °C = -7 °C
零下7度 = -7 °C
7 °C below zero = -7 °C
+7 °C = 7 °C
45k = 45000
4.5K = 4500
2,5k = 2500
2.4k rpm = 2400 rpm
2.4M = 2400000
2.4 million = 2400000
2,4 Mio = 2400000
1.1B = 1100000000
2G = 2000 MB
2 and a half hours = 150 min
3 feet = 36 inches
1.1bn = 1100000000
3万 = 30000
1.5亿 = 150000000
4e5 = 400000
2.5E-3 s = 2.5 ms
1.2e+06 = 1200000
4×10^5 = 400000
4 x 10⁵ = 400000
10^5 = 100000
1½ h = 90 min
1 1/2 hours = 90 min
2h15m = 135 min
2h15 = 135 min
2 h 15 min = 135 min
2 hours and 15 minutes = 135 min
1m30s = 90 s
1h0m30.5s = 3630.5 s
2d12h = 60 h
2小时15分钟 = 135 min
1分30秒 = 90 s
45m = 0.75 h
2 weeks = 14 days
250µs = 0.25 ms
80 Mb/s = 10 MB/s
80 Mbit/s = 10 MB/s
80 Mbps = 10 MB/s
10 MBps = 80 Mbps
6 GB per minute = 100 MB/s
8 Gb = 1 GB
512M = 512 MB
2 GiB = 2048 Mi
250m = 0.25 cores
250 millicores = 0.25
212 °F = 100 °C
212F = 100 °C
212 degrees Fahrenheit = 100 °C
-40 ºF = -40 °C
300 K = 26.85 °C
29 psi = 1.99948 bar
250 kPa = 2.5 bar
0.3 MPa = 3 bar
2 MW = 2000 kW
2 mW = 0.002 W
2 MΩ = 2000 kΩ
1.5 A = 1500 mA
120 l/h = 2 l/min
3 m³/h = 50 l/min
3 m3/h = 50 l/min
0.2 in/s = 5.08 mm/s
120 jobs per minute = 2 /s
120/min = 2 /s
"""


def read(text):
    return read_measures(text, WORDS.tokens(text))


@pytest.mark.parametrize("row", SPELLINGS.strip().split("\n"))
def test_a_value_is_read_however_it_is_written(row):
    written, plain = row.split(" = ")
    value, _, unit = plain.partition(" ")
    (measure,), _ = read(f"The level is {written}.")
    assert convert(measure.value, measure.unit, unit) == pytest.approx(float(value))
    assert "level" in measure.name


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("CPU use is 250m.", [0.25]),
        ("The mast is 250m.", [250]),
        ("Slots 3,4 are empty.", [3, 4]),
        ("Slots 1,2,3 are empty.", [1, 2, 3]),
        ("水位为3，500个告警", [3, 500]),
        ("Delay is 10-20 ms.", [10, 20]),
        ("Delay is 1.5–2.5 s.", [1.5, 2.5]),
        ("Delay is between 10 and 20 ms.", [10, 20]),
        ("Delay is 15 ± 5 ms.", [10, 20]),
        ("Delay rose from 10 to 20 ms.", [20]),
        ("Delay rose by 20 ms.", []),
        ("Delay is an hour and 5 minutes.", []),
        ("The room is —5 °C.", []),
        ("Bay 2 300 rpm", []),
        ("The gap is 0,5 mm and the run is 1,250 mm.", [0.5]),
        ("Host 192.168.100.200 runs 1.2.3 in seat 5B of job-3e6.", []),
    ],
)
def test_a_number_is_read_by_its_neighbours_or_not_at_all(text, values):
    assert [each.value for each in Statement(text, text, WORDS).measures] == values


@pytest.mark.parametrize("norm", ["outside 2-4 bar", "normal is 2 to 4 bar", "expected 3 ± 1 bar"])
@pytest.mark.parametrize(("value", "sides"), [(1, ["lt"]), (3, []), (5, ["gt"])])
def test_both_ends_of_an_allowed_range_are_limits(norm, value, sides):
    (reading,), limits = read(f"Pressure was {value} bar, {norm}.")
    assert [side for limit in limits if (side := limit.side_of(reading))] == sides


def test_a_range_leaves_a_label_whole():
    assert without_readings("delay of 10-20 ms on the link", WORDS) == "delay on the link"


@given(st.integers(1000, 10**12), st.sampled_from([",", " ", "\u2009", "\u202f", "'", "_"]))
def test_digit_groups_keep_the_value(value, separator):
    (measure,), _ = read(f"The count is {value:,} units".replace(",", separator))
    assert measure.value == value


@given(st.integers(0, 9999), st.integers(0, 99))
def test_a_decimal_comma_is_a_decimal_point(whole, part):
    (measure,), _ = read(f"The gap is {whole},{part} mm.")
    assert measure.value == float(f"{whole}.{part}")


@given(st.sampled_from(sorted(UNITS)), st.sampled_from(sorted(UNITS)))
def test_a_conversion_can_be_undone(unit, other):
    there = convert(7, unit, other)
    if there is not None and abs(there) > 1e-6:
        assert convert(there, other, unit) == pytest.approx(7, rel=1e-4)


@given(st.text("0123456789 ,.-−'_/:^eEkKMmhsd×½⁶±%°F万分٣x", max_size=16))
def test_tokens_are_in_order_and_numbers_parse(text):
    tokens = WORDS.tokens(text)
    assert all(0 <= token.start < token.end <= len(text) for token in tokens)
    assert all(one.end <= other.start for one, other in pairwise(tokens))
    assert all(isfinite(float(token.raw)) for token in tokens if token.kind == NUMBER)
    read(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("de\u0301ge\u0301le\u0301", "dégélé"),
        ("dégélé", "degele"),
        ("ﬁlter overﬂow", "filter overflow"),
        ("con\u00addenser fa\u200bn", "condenser fan"),
        ("ＰＵＭＰ　７", "pump 7"),
        ("STRASSE", "Straße"),
        ("\u1111\u1165\u11b7\u1111\u1173", "펌프"),
        ("ﾎﾟﾝﾌﾟ", "ポンプ"),
        ("水泵\udcff", "水泵"),
        ("⽔泵", "水泵"),
    ],
)
def test_forms_of_one_text_give_the_same_terms(one, other):
    assert WORDS.terms(one) == WORDS.terms(other)
