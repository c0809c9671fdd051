import io
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from caseloop.errors import InputError, StageError
from caseloop.loop.plan import plan_runs
from caseloop.loop.run import Run
from caseloop.loop.settings import load_settings, parse_settings
from caseloop.loop.terminal import Terminal

FIRST = "case_02/iterations/iter_0001"


def loop(folder, line=""):
    """The stages that ran, as "1.judge", and all that was shown."""
    (plan,) = plan_runs(load_settings(folder), dict(word.split("=") for word in f"case=case2 {line}".split()))
    shown = io.StringIO()
    Run(plan, Terminal(shown), lambda _, step: f"retry {step.name}").complete()
    lines = shown.getvalue().splitlines()
    return [
        x.split()[0].removeprefix("case2.iter_000") for x in lines if x.startswith("  case2.")
    ], "\n".join(lines)


def use_commands(project, augment=None, agent=None, judge=None, more=""):
    verdict = '{"composite_score": 9, "dimensions": [{"name": "Root Cause Accuracy", "score": 9}], "own": 1}'
    project.write("augment.sh", augment or 'echo "$@" >> calls; cp "$1" "$2"')
    project.write("agent.sh", agent or "printf '## Root Cause\\nA blocked filter\\n' > \"$1\"")
    project.write("judge.sh", judge or f"echo '{verdict}' > \"$1\"")
    project.configure(
        "stages:\n"
        "  augment: {command: [sh, augment.sh, '{base_ckg}', '{ckg}', [--feedback, '{feedback}']]}\n"
        "  agent: {command: [sh, agent.sh, '{agent_report}'], deps: [agent.sh]}\n"
        f"  judge: {{command: [sh, judge.sh, '{{judge_result}}'], {more}}}\n"
    )


def test_a_moved_project_rebuilds_nothing(project, tmp_path):
    loop(project.folder, "dry_run_stop_iter=2")
    moved = shutil.move(project.folder, tmp_path / "moved")
    (moved / "data/pump").touch()
    ran, shown = loop(moved, "dry_run=1")
    assert ran == []
    assert "Nothing to do" in shown
    best = json.loads(next(moved.glob("output/*/*/case_02/best/best.json")).read_text())
    assert all(path.startswith(str(moved)) for path in best["paths"].values())


def test_raising_max_iters_continues(project):
    loop(project.folder, "dry_run_scores=5,7,9 max_iters=2")
    ran, _ = loop(project.folder, "dry_run=1 max_iters=5")
    assert ran == ["2.stop_check", "3.augment", "3.agent", "3.judge", "3.feedback", "3.stop_check"]


def test_a_threshold_only_decides_again(project):
    loop(project.folder, "dry_run_scores=5,7,9")
    ran, _ = loop(project.folder, "dry_run=1 stop_accuracy=7 stop_overall=7")
    assert ran == ["1.feedback", "1.stop_check", "2.feedback", "2.stop_check"]
    run = project.run_folder("case2_dry")
    assert not (run / "case_02/iterations/iter_0003").exists()
    assert list(run.glob("history/*/case_02/iterations/iter_0003/ckg/candidate*"))


def test_a_hand_edit_goes_to_history_and_later_stages_stay(project):
    loop(project.folder, "dry_run=1")
    run = project.run_folder("case2_dry")
    next(run.glob(f"{FIRST}/ckg/candidate*")).write_text("mine")
    assert loop(project.folder, "dry_run=1")[0] == ["1.augment"]
    assert next(run.glob(f"history/*/{FIRST}/ckg/candidate*")).read_text() == "mine"


def test_bad_input_makes_no_folder(project):
    project.write("base.json", '{"entities": []}')
    with pytest.raises(InputError, match="not a graph"):
        loop(project.folder, "dry_run=1 base_ckg=base.json")
    assert not (project.folder / "output").exists()


def test_commands_get_feedback_and_keep_their_own_keys(project):
    use_commands(project)
    loop(project.folder, "max_iters=2 stop_accuracy=10")
    calls = (project.folder / "calls").read_text().splitlines()
    assert ["--feedback" in call for call in calls] == [False, True]
    assert json.loads(next(project.run_folder("case2").glob(f"{FIRST}/judge/*")).read_text())["own"] == 1


def test_an_edited_dep_redoes_its_stage_alone_if_the_output_is_the_same(project):
    use_commands(project)
    loop(project.folder)
    project.write("agent.sh", (project.folder / "agent.sh").read_text() + " # a comment")
    ran, shown = loop(project.folder)
    assert ran == ["1.agent"]
    assert "the dep agent.sh changed" in shown


def test_time_spent_ends_the_loop(project):
    use_commands(project)
    _, shown = loop(project.folder, "stop_accuracy=10 max_seconds=0.000001")
    assert "ACCEPT_WITH_CAVEATS: max_seconds ran out (budget)" in shown


def test_a_diagnosis_cannot_command_the_terminal(project):
    use_commands(project, agent="printf '## Root Cause\\n\\033[2Jfilter\\n' > \"$1\"")
    _, shown = loop(project.folder)
    assert "filter" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo no quota; exit 3", "exited with status 3.\n  | no quota"),
        ("true", "did not write {judge_result}"),
        (': > "$1"', "left {judge_result} empty"),
        ('echo \'{"composite_score": NaN}\' > "$1"', "NaN"),
        ('echo \'{"composite_score": 11}\' > "$1"', "composite_score"),
        ("echo '{}' > \"$1\"", "composite_score"),
        ("sleep 60", "timed out after 0.2 s"),
    ],
)
def test_a_failed_command_is_never_a_score(project, script, cause):
    use_commands(project, judge=script, more="timeout: 0.2" if "sleep" in script else "")
    with pytest.raises(StageError) as error:
        loop(project.folder)
    assert cause in str(error.value)
    assert "logs/judge.log" in str(error.value)
    assert "retry case2.iter_0001.judge" in str(error.value)
    assert not (project.run_folder("case2") / FIRST / "judge").exists()
    use_commands(project)
    assert loop(project.folder)[0] == ["1.judge", "1.feedback", "1.stop_check"]


def test_the_documented_commands_are_valid():
    page = (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    engines = [
        parse_settings(yaml.safe_load(text), Path(), "docs").stage("judge").engine for text in examples
    ]
    assert engines == ["command", "command"]


def test_a_graph_that_forgets_an_earlier_case_is_not_accepted(project):
    loop(project.folder, "run_id=base max_iters=1")
    shutil.copy(
        next(project.run_folder("base").glob(f"{FIRST}/ckg/candidate*")), project.folder / "base.json"
    )
    use_commands(project, augment='echo \'{"entities": [], "relations": []}\' > "$2"')
    _, shown = loop(project.folder, "base_ckg=base.json max_iters=1")
    assert "ACCEPT_WITH_CAVEATS" in shown
    assert "the earlier case case2 is now diagnosed wrongly" in shown


def test_a_base_without_a_bank_gets_a_note(project):
    project.write(
        "base.json", '{"entities": [{"id": "a", "type": "Symptom", "label": "a"}], "relations": []}'
    )
    use_commands(project)
    assert "regressions cannot be checked" in loop(project.folder, "base_ckg=base.json")[1]
