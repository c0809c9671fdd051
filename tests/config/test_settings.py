import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.config.loopconf import load_settings, parse_settings
from caseloop.config.variables import merge
from caseloop.errors import InputError
from caseloop.loop.plan import plan_runs
from caseloop.services.placeholders import fill


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lop: {}", 'Did you mean "loop"'),
        ("loop: {max_iter: 3}", 'Did you mean "max_iters"'),
        ("loop: {max_iters: 0}", "max_iters must be a whole number from 1"),
        ("loop: {stop_overall: .nan}", "stop_overall must be a number from 0 to 10"),
        ("loop: {max_seconds: -1}", "max_seconds must be a number of seconds"),
        ("cases: {a: data/a}", 'expected "key: value"'),
        ("cases: {../a: {data: a}}", "cannot be a name"),
        ("stages: {judge: {engine: ofline}}", 'Did you mean "offline"'),
        ("stages: {judge: {engine: command}}", 'no "command"'),
        ("stages: {judge: {command: python judge.py}}", "must be a list"),
        ("stages: {judge: {command: [j, {judge_result}]}}", "put quotes around"),
        ("stages: {judge: {command: [j, '{judge_reslt}']}}", 'Did you mean "judge_result"'),
        ("stages: {judge: {command: [j]}}", 'no "{judge_result}"'),
        ("stages: {agent: {command: [a, '{human_report}']}}", "not given {human_report}"),
        ("format_version: 2", "Upgrade caseloop"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "loopconf.yaml").write_text(text)
    with pytest.raises(InputError, match=r"loopconf\.yaml") as error:
        load_settings(tmp_path)
    assert message in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "big5", "gbk"])
def test_settings_are_read_as_people_save_them(tmp_path, encoding):
    text = "# 這是案例的設定\r\ncases:\r\n  a: {data: 案例/第二份報告}\r\n"
    (tmp_path / "loopconf.yaml").write_bytes(text.encode(encoding))
    assert load_settings(tmp_path).cases == {"a": "案例/第二份報告"}


KEYS = st.sampled_from(
    [
        "cases",
        "loop",
        "stages",
        "judge",
        "data",
        "command",
        "deps",
        "timeout",
        "engine",
        "max_iters",
        "glossary",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@given(st.sampled_from(["", "loop", "cases a", "stages judge"]), KEYS, VALUES)
def test_any_document_gives_settings_or_a_message(place, key, value):
    raw = {key: value}
    for name in reversed(place.split()):
        raw = {name: raw}
    with contextlib.suppress(InputError):
        assert parse_settings(raw, None, "f").loop.max_iters >= 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("case=case3", "Did you mean"),
        ("case=case2 max_iter=3", 'Did you mean "max_iters"'),
        ("case=case2 max_iters=0", "whole number from 1"),
        ("case=case2 run_id=../x", "cannot be a name"),
        ("case=case1,case2 run_id=x", "is for one case"),
        ("case=case2 dry_run_scores=5,11", "from 0 to 10"),
        ("case=case2 dry_run=maybe", "must be 1 or 0"),
        ("case=case2 base_ckg=a base_case=case1", "exclude each other"),
        ("case=case2 base_case=case2", "goes in a circle"),
        ("case=case2 engine=command", "no command for augment"),
    ],
)
def test_a_wrong_variable_is_named(project, line, message):
    with pytest.raises(InputError, match=message):
        plan_runs(load_settings(project.folder), dict(word.split("=") for word in line.split()))


@pytest.mark.parametrize(
    ("remembered", "given", "merged"),
    [
        ({"max_iters": "3"}, {"case": "a"}, {"max_iters": "3"}),
        ({"max_iters": "3"}, {"max_iters": "4"}, {"max_iters": "4"}),
        ({"max_iters": "3"}, {"max_iters": ""}, {}),
        ({"base_ckg": "g"}, {"base_case": "a"}, {"base_case": "a"}),
        ({"dry_run_scores": "3"}, {"dry_run": "0"}, {"dry_run": "0"}),
        ({"dry_run": "0"}, {"dry_run_scores": "3"}, {"dry_run_scores": "3"}),
    ],
)
def test_the_command_line_beats_what_is_remembered(remembered, given, merged):
    assert merge(remembered, given) == merged


def test_a_group_of_arguments_needs_all_its_values():
    template = ["t", ["--feedback", "{feedback}"], ["--case={case_id}"], "print({x})"]
    assert fill(template, {"feedback": None, "case_id": "{feedback}"}) == [
        "t",
        "--case={feedback}",
        "print({x})",
    ]
