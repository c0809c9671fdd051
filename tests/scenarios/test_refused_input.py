"""What is ambiguous, wrong or past a limit gets a message that names the cause, and nothing is written."""

import json
import os

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop
from caseloop.text.decoding import MEGABYTE

CAUSE = {"id": "a", "type": "RootCause", "label": "A blocked filter"}
TWO_MARKERS = "It stopped.\nE2E Test Query:\nFlow is low.\n## e2e test query\nFlow is high.\n"
DOUBLING = "n0: &n0 [x]\n" + "".join(f"n{n + 1}: &n{n + 1} [*n{n}, *n{n}]\n" for n in range(40))


def graph(entity, *relations):
    return json.dumps({"entities": [entity], "relations": relations})


def refusal(project, variables=""):
    before = sorted(project.folder.parent.rglob("*"))
    message = project.doit(f"case_loop case=case1 {variables}", status=2)
    assert sorted(p for p in project.folder.parent.rglob("*") if "__pycache__" not in p.parts) == before
    assert len(message.splitlines()) == 1
    return message


BAD_FILES = {
    "two markers": ("data/pump", TWO_MARKERS, "is on lines 2 and 4"),
    "no report": ("data/pump", "---\nE2E Test Query:\nFlow is low.", "the report is empty"),
    "no query": ("data/pump", "It stopped.\nE2E Test Query:\n", "the query is empty"),
    "dangling edge": (
        "base.json",
        graph(CAUSE, {"source": "a", "target": "b", "type": "CAUSES"}),
        'dangling: no entity has the id "b"',
    ),
    "null label": ("base.json", graph(CAUSE | {"label": None}), "got `null` - at `$.label`"),
    "mistyped key": ("loopconf.yaml", "loop: {max_iter: 3}", 'Did you mean "max_iters"?'),
    "no iterations": ("loopconf.yaml", "loop: {max_iters: 0}", "max_iters must be a whole number from 1"),
    "deep JSON": ("base.json", "[" * 65 + "]" * 65, "limit of 64 levels"),
    "very deep JSON": ("base.json", "[" * 1_000_000, "limit of 64 levels"),
    "deep YAML": ("loopconf.yaml", "[" * 1_000_000, "limit of 64 levels"),
    "aliased lists": ("loopconf.yaml", DOUBLING, "limit of 200,000 values"),
    "aliased text": ("loopconf.yaml", f"loop: [&a {'x' * MEGABYTE}{', *a' * 9}]", "4 MB, aliases expanded"),
    "long number": ("loopconf.yaml", f"loop: {{max_iters: 0x{'f' * 5000}}}", "limit of 1,000 digits"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_refused_before_any_run_folder_is_made(project, fault):
    name, text, cause = BAD_FILES[fault]
    project.write("base.json", graph(CAUSE))
    project.write(name, text)
    message = refusal(project, "base_ckg=base.json")
    assert message.startswith(f"{name}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        ("max_iter=3", 'Did you mean "max_iters"?'),
        ("max_iters=0", "max_iters must be a whole number from 1 to 9999"),
        ("stop_overall=nan", "stop_overall must be a number from 0 to 10"),
        ("run_id=../elsewhere", "run_id: '../elsewhere' cannot be a name"),
    ],
)
def test_a_bad_variable_is_refused_before_any_run_folder_is_made(project, variable, cause):
    assert cause in refusal(project, variable)


@pytest.mark.parametrize(("name", "limit"), [("data/pump", 8), ("loopconf.yaml", 4), ("base.json", 512)])
def test_a_file_past_its_size_limit_is_refused(project, name, limit):
    os.truncate(project.write(name, ""), limit * MEGABYTE + 1)
    assert f"{name}: larger than the limit of {limit} MB" in refusal(project, "base_ckg=base.json")


@pytest.mark.parametrize(
    "line",
    [
        "augment --report data/pump --init-empty --output out.json",
        "diagnose --ckg base.json data/pump",
        "judge --human-report data/pump --agent-report dodo.py --output out.json",
    ],
)
def test_no_command_chooses_between_two_markers(project, monkeypatch, line):
    project.write("data/pump", TWO_MARKERS)
    project.write("base.json", graph(CAUSE))
    monkeypatch.chdir(project.folder)
    result = CliRunner().invoke(caseloop, line, catch_exceptions=False)
    assert result.exit_code == 2
    assert "is on lines 2 and 4" in result.stderr
    assert not (project.folder / "out.json").exists()
