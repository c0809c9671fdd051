"""Whatever a file holds, the command that reads it gives a result or a clear error."""

import json
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from caseloop.cli.group import caseloop
from caseloop.config.settings import Settings
from caseloop.config.variables import VARIABLES, read_memory
from caseloop.errors import InputError
from caseloop.formats.diagnosis import read_diagnosis
from caseloop.formats.diff import read_diff
from caseloop.formats.verdict import read_verdict, render_comments
from caseloop.loop.plan import plan_runs

REPORT = "Disk usage reached 99%, above the limit of 80%. Root cause: 日誌過多. Fix: rotate the logs."
QUERY = "Disk usage is 99%."
WRITTEN = {
    "case.md": f"{REPORT}\n---\nE2E Test Query:\n{QUERY}\n",
    "cases.jsonl": json.dumps({"id": "case", "report": REPORT, "query": QUERY, "root_causes": ["logs"]}),
    "glossary.yaml": "disk: [drive, 磁碟]\n",
    "loopconf.yaml": "cases: {a: {data: case.md}}\nloop: {max_iters: 2, max_cost: 1}\n"
    "glossary: glossary.yaml\nstages: {judge: {command: [judge, '{judge_result}'], timeout: 5, deps: []}}\n",
    "feedback.json": '{"per_case": {"case": {"composite_score": 5, "missed": ["disk"]}}}',
    "run.json": '{"case": "a", "variables": {"max_iters": "2"}, "format_version": 1}',
}
AUGMENT = "augment --report case.md --ckg ckg.json --output out.json"
DIAGNOSE = "diagnose --ckg ckg.json case.md"
COMMANDS = {
    "case.md": [AUGMENT, DIAGNOSE],
    "cases.jsonl": [AUGMENT.replace("case.md", "cases.jsonl"), "diagnose --ckg ckg.json --cases cases.jsonl"],
    "glossary.yaml": [DIAGNOSE],
    "loopconf.yaml": [DIAGNOSE],
    "ckg.json": [AUGMENT, DIAGNOSE],
    "feedback.json": [f"{AUGMENT} --feedback feedback.json"],
    "fixes.db": [f"{AUGMENT} --fix-db fixes.db --fix-db-out fixes.db"],
}
READERS = {
    "verdict.json": lambda path: render_comments(read_verdict(path)),
    "diagnosis.json": read_diagnosis,
    "diff.json": read_diff,
    "run.json": read_memory,
}
ODD_VALUES = st.sampled_from([None, True, -1, 0, 1e308, 10**30, "", " ", "\0", "字", [], [[]], {}, {"k": 1}])


def run(line):
    return CliRunner().invoke(caseloop, line, catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A sound file of each kind."""
    with chdir(tmp_path_factory.mktemp("sound")):
        Path("case.md").write_text(WRITTEN["case.md"], "utf-8")
        run("augment --report case.md --init-empty --output ckg.json --diff diff.json --fix-db-out fixes.db")
        Path("diagnosis.json").write_text(run(f"{DIAGNOSE} --json").stdout, "utf-8")
        run("judge --human-report case.md --agent-report case.md --output verdict.json")
        for name, text in WRITTEN.items():
            Path(name).write_text(text, "utf-8")
        assert all(run(line).exit_code == 0 for lines in COMMANDS.values() for line in lines)
        return Path.cwd()


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


@st.composite
def damaged(draw, name, sound):
    """Any bytes, the file with a stretch replaced, or the file with one value replaced."""
    way = draw(st.integers(0, 5))
    if way == 0:
        return draw(st.binary())
    if way <= 2 or name.endswith((".md", ".db")):
        start = draw(st.integers(0, len(sound)))
        patch = draw(st.binary(max_size=4) | st.text(max_size=4).map(str.encode))
        return sound[:start] + patch + sound[start + draw(st.sampled_from([0, len(patch), 9, len(sound)])) :]
    document = yaml.safe_load(sound) if name.endswith(".yaml") else json.loads(sound)
    holder, key = draw(st.sampled_from(list(slots(document))))
    holder[key] = draw(ODD_VALUES)
    return json.dumps(document).encode()


@pytest.mark.parametrize("name", [*COMMANDS, *READERS])
@given(data=st.data())
def test_a_damaged_file_gives_a_result_or_a_message(folder, name, data):
    path = folder / name
    sound = path.read_bytes()
    path.write_bytes(data.draw(damaged(name, sound)))
    try:
        with chdir(folder):
            for result in map(run, COMMANDS.get(name, ())):
                assert result.exit_code == 0 or (result.exit_code == 2 and "Error: " in result.stderr)
        if name in READERS:
            READERS[name](path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
    finally:
        path.write_bytes(sound)


@given(st.dictionaries(st.sampled_from(VARIABLES), st.text("01９.,-/e_an \0", max_size=5), max_size=3))
def test_any_variables_give_a_plan_or_a_message(folder, variables):
    try:
        (plan,) = plan_runs(Settings(folder, {"a": "case.md"}), variables)
    except InputError as error:
        assert any(name in str(error) or f'"{text}"' in str(error) for name, text in variables.items())
    else:
        assert plan.layout.root.resolve().parent == folder / "output/closed_loop_runs"
        assert 1 <= plan.settings.loop.max_iters <= 9999
