import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from caseloop.config.loopconf import parse_settings
from caseloop.errors import InputError, StageError

FIRST = "case_02/iterations/iter_0001"


def test_bad_input_makes_no_folder(project):
    project.write("base.json", '{"entities": []}')
    with pytest.raises(InputError, match="not a graph"):
        project.loop("dry_run=1 base_ckg=base.json")
    assert not (project.folder / "output").exists()


def test_commands_get_feedback_and_keep_their_own_keys(project):
    project.use_commands(augment='echo "$@" >> arguments; WORK')
    project.loop("max_iters=2 stop_accuracy=10")
    calls = (project.folder / "arguments").read_text().splitlines()
    assert ["--feedback" in call for call in calls] == [False, True]
    assert json.loads(next(project.run_folder("case2").glob(f"{FIRST}/judge/*")).read_text())["own"] == 1


def test_a_spent_budget_stops_the_next_call_and_a_larger_one_goes_on(project):
    project.use_commands()
    _, shown = project.loop("max_seconds=0.000001")
    assert "ESCALATE: max_seconds ran out (budget)" in shown
    assert project.calls() == ["augment"]
    assert "ACCEPT:" in project.loop("max_seconds=1000")[1]
    assert project.calls() == ["augment", "agent", "judge"]


def test_a_diagnosis_cannot_command_the_terminal(project):
    project.use_commands(agent="printf '## Root Cause\\n\\033[2Jfilter\\n' > \"$1\"")
    _, shown = project.loop()
    assert "filter" in shown
    assert "\x1b" not in shown


def test_the_documented_commands_are_valid():
    page = (Path(__file__).parents[2] / "docs/reference/configuration.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    engines = [
        parse_settings(yaml.safe_load(text), Path(), "docs").stage("judge").engine for text in examples
    ]
    assert engines == ["command", "command"]


def test_a_graph_that_forgets_an_earlier_case_is_not_accepted(project):
    project.loop("run_id=base")
    shutil.copy(
        max(project.run_folder("base").glob("*/iterations/*/ckg/candidate*")), project.folder / "base.json"
    )
    project.use_commands(augment='echo \'{"entities": [], "relations": []}\' > "$1"')
    _, shown = project.loop("base_ckg=base.json max_iters=1")
    assert "ACCEPT_WITH_CAVEATS" in shown
    assert "the earlier case case2 is now diagnosed wrongly" in shown


def test_a_base_without_a_bank_gets_a_note(project):
    project.write(
        "base.json", '{"entities": [{"id": "a", "type": "Symptom", "label": "a"}], "relations": []}'
    )
    project.use_commands()
    assert "regressions cannot be checked" in project.loop("base_ckg=base.json")[1]


def test_a_failed_rerun_leaves_no_earlier_result(project):
    project.use_commands()
    project.loop()
    root = project.run_folder("case2")
    project.use_commands("deps: [judge.sh]", judge=f"cp {root}/summary.json meanwhile.json; exit 1")
    with pytest.raises(StageError):
        project.loop()
    assert json.loads((project.folder / "meanwhile.json").read_text())["decision"] == "UNFINISHED"
    assert project.summary()["decision"] == "FAILED"
    assert "judge failed" in project.summary()["error"]
    assert not [*root.glob("*.md"), *root.glob("*/best/best.json")]
    assert [json.loads(old.read_text())["decision"] for old in root.glob("history/*/summary.json")] == [
        "ACCEPT"
    ]
    project.use_commands()
    project.loop()
    assert project.summary()["decision"] == "ACCEPT"
