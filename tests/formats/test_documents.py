import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.document import MAX_DEPTH, dump_json, dump_json_lines, json_lines, parse_json
from caseloop.formats.yaml_document import parse_yaml

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)
YAML_PIECES = [
    *"[]{},:-?|>#'\"\n\t a1",
    ": ",
    "&a ",
    "*a",
    "<<: ",
    "!!int ",
    "!!set ",
    "!!timestamp ",
    "---\n",
    "\0",
]


@given(values)
def test_json_agrees_with_the_standard_library(value):
    assert json.loads(dump_json(value)) == value
    assert parse_json(json.dumps(value), "f") == value


@given(st.lists(values, max_size=3))
def test_json_lines_round_trip(records):
    assert [parse_json(line, "f") for _, line in json_lines(dump_json_lines(records).decode())] == records


def test_non_ascii_text_is_written_literally():
    assert dump_json(["磁碟"]).decode() == '[\n  "磁碟"\n]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ('{\n"a": }', "line 2, column 6"),
        ("[NaN]", "not numbers"),
        ('"\\ud800"', "not valid"),
    ],
)
def test_bad_json_is_located(text, cause):
    with pytest.raises(InputError, match=f"^f: .*{cause}"):
        parse_json(text, "f")


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
def test_nesting_is_limited(parse):
    assert parse("[" * MAX_DEPTH + "]" * MAX_DEPTH, "f")
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(InputError, match="nested deeper"):
            parse("[" * depth + "]" * depth, "f")


@given(values)
def test_yaml_round_trips(value):
    assert parse_yaml(yaml.safe_dump(value), "f") == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: [", "not valid YAML"),
        ("a: 1\na: 2", 'line 2: "a" is given twice'),
        ("a: &a [*a]", "refers to itself"),
        ("a: 2026-13-01", "not valid YAML"),
        ("a: !!python/name:int", "not valid YAML"),
        ("n0: &n0 [x]\n" + "".join(f"n{n + 1}: &n{n + 1} [*n{n}, *n{n}]\n" for n in range(40)), "aliases"),
    ],
)
def test_bad_yaml_says_why(text, cause):
    with pytest.raises(InputError, match=f"^f: .*{cause}"):
        parse_yaml(text, "f")


def test_a_merged_key_may_be_overridden():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}", "f")["b"] == {"x": 3, "y": 2}


@settings(max_examples=200)
@given(st.lists(st.sampled_from(YAML_PIECES)).map("".join))
def test_any_yaml_is_read_as_pyyaml_reads_it_or_refused(text):
    try:
        value = parse_yaml(text, "f")
    except InputError as error:
        assert str(error).startswith("f: ")
    else:
        assert value == yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
