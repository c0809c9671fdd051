import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from caseloop.errors import InputError
from caseloop.verify.spec.reading import parse_spec, read_spec

MANUAL = (Path(__file__).parents[2] / "docs/reference/verification.md").read_text("utf-8")
TABLE = (
    "# A task\n## Acceptance criteria\n| ID | Criterion | Verify method |\n|-|-|-|\n| AC-1 | Holds | {} |\n"
)


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    return replace(read_spec(tmp_path / name), source="")


def test_the_manuals_two_forms_are_one_spec(tmp_path):
    as_yaml, as_markdown = (
        re.search(f"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("yaml", "markdown")
    )
    spec = read(tmp_path, "a.yaml", as_yaml)
    assert spec.criteria[0].accept == ("python", "check.py")
    assert read(tmp_path, "a.md", as_markdown.replace("\n", "\r\n"), "utf-16") == spec


@pytest.mark.parametrize(
    ("cell", "command"),
    [
        ("python check.py", ("python", "check.py")),
        ("Run `python __main__.py 'a b'`", ("python", "__main__.py", "a b")),
        ("`[python, check.py, 1.10, 010, yes]`", ("python", "check.py", "1.10", "010", "yes")),
        ("`sh -c 'ls \\| wc'`", ("sh", "-c", "ls | wc")),
    ],
)
def test_a_command_in_a_table_arrives_as_typed(tmp_path, cell, command):
    assert read(tmp_path, "a.md", TABLE.format(cell)).criteria[0].verify == command


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", TABLE.format("ls | wc"), "line 5 has too many cells"),
        ("a.md", TABLE.format("`make && false`"), "needs a shell"),
        ("a.yaml", "task: x\nlane: ful", 'Did you mean "full"'),
        ("a.yaml", "task: x\ncriterias: []", 'Did you mean "criteria"'),
        ("a.yaml", "task: x\nfix: [sh, {evidence}]", "put quotes around"),
        ("a.yaml", "task: x\nformat_version: 2", "Upgrade caseloop"),
        ("a.yaml", "task: x\ntimeout: soon", "number of seconds"),
        ("a.yaml", "", 'no "task"'),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


KEYS = st.sampled_from(
    ["lane", "tasks", "criteria", "fix", "timeout", "id", "run", "covers", "verify", "visual"]
)
VALUES = st.recursive(st.none() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_document_is_a_spec_or_an_input_error(raw):
    with suppress(InputError):
        assert parse_spec(raw | {"task": "x"}, "spec").task == "x"
