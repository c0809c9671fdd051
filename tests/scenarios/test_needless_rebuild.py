"""What makes a stage stale, and what must not."""

import json
import os
import re
import shutil

import pytest

RISING = 'n=$(($(grep -c judge calls) * 2 + 3)); WORK; sed "s/9/$n/g" "$1" > v; mv v "$1"'  # 5, 7, 9
THIRD = ["3.augment", "3.agent", "3.judge", "3.feedback", "3.stop_check"]


def reasons(project, stage):
    return re.findall(r"^ \* (.*)", project.doit(f"info case2.iter_0001.{stage}", 1), re.MULTILINE)


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_doit_info_names_each_thing_that_changed(project):
    project.use_commands()
    project.loop()
    assert "up-to-date" in project.doit("info case2.iter_0001.agent")
    replace(project.folder / "data/pump", "Flow is 0", "Flow is 1")
    replace(project.folder / "loopconf.yaml", "echo agent", "echo  agent")
    replace(project.folder / "agent.sh", "blocked", "clogged")
    replace(project.artifact(".receipts/agent.json"), 'version": "', 'version": "0.')
    project.artifact("agent/*.md").write_text("mine")
    assert reasons(project, "agent") == [
        "the engine's version changed",
        "the dep agent.sh changed",
        "the command changed",
        "the query changed",
        "its output agent_report_iter_0001_case_02.md was edited",
    ]


def test_a_longer_timeout_redoes_nothing(project):
    project.use_commands()
    project.loop()
    project.use_commands("timeout: 9000")
    assert project.loop()[0] == []


def test_an_edit_that_keeps_size_and_time_is_noticed(project):
    project.loop("dry_run=1")
    case = project.folder / "data/pump"
    before = case.stat()
    replace(case, "blocked", "clogged")
    os.utime(case, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "the report changed" in project.loop("dry_run=1")[1]


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_touching_moving_or_copying_rebuilds_nothing(project, tmp_path, carry):
    project.use_commands(judge=RISING)
    project.loop()
    project.folder = carry(project.folder, tmp_path / "another place")
    for path in project.folder.rglob("*"):
        os.utime(path, (1, 1))
    assert "Nothing to do" in project.doit("case_loop case=case2")
    assert len(project.calls()) == 9
    best = json.loads((project.run_folder("case2") / "case_02/best/best.json").read_text())
    assert all(path.startswith(str(project.folder)) for path in best["paths"].values())
    assert not (project.run_folder("case2") / "history").exists()


def test_raising_max_iters_continues(project):
    project.use_commands(judge=RISING)
    project.loop("max_iters=2")
    assert project.loop("max_iters=5")[0] == ["2.stop_check", *THIRD]


def test_a_threshold_only_decides_again_there_and_back(project):
    project.use_commands(judge=RISING)
    project.loop()
    ran, shown = project.loop("stop_accuracy=7 stop_overall=7")
    assert ran == ["1.feedback", "1.stop_check", "2.feedback", "2.stop_check"]
    assert "ACCEPT: iteration 2" in shown
    run = project.run_folder("case2")
    assert not (run / "case_02/iterations/iter_0003").exists()
    assert list(run.glob("history/*/case_02/iterations/iter_0003/ckg/candidate*"))

    assert "ACCEPT: iteration 3" in project.doit("case_loop case=case2 stop_accuracy= stop_overall=")
    assert len(project.calls()) == 9


def test_a_shelved_iteration_is_not_trusted_once_its_inputs_have_changed(project):
    project.loop("dry_run_scores=5,7,9")
    project.loop("dry_run=1 max_iters=2")
    replace(project.folder / "data/pump", "Flow is 0", "Flow is 1")
    assert set(THIRD[:3]) < set(project.loop("dry_run=1 max_iters=3")[0])


def test_later_stages_are_redone_only_if_the_output_differs(project):
    project.use_commands()
    project.loop()
    project.use_commands(agent="WORK # a comment")
    assert project.loop()[0] == ["1.agent"]
    replace(project.folder / "agent.sh", "blocked", "clogged")
    assert project.loop()[0][:2] == ["1.agent", "1.judge"]


def test_one_stage_can_be_forced_and_leaves_later_ones_alone(project):
    project.use_commands()
    project.loop()
    project.doit("run -a -s case2.iter_0001.judge")
    assert project.loop()[0] == []
    assert project.calls() == ["augment", "agent", "judge", "judge"]


def test_nothing_to_do_is_short_and_comes_last(project):
    project.loop("dry_run_scores=3")
    lines = project.doit("case_loop case=case2 dry_run_scores=3", 4).splitlines()
    assert len(lines) <= 5
    assert lines[1].startswith("ESCALATE: ")
    assert lines[-1] == "Nothing to do: every stage of case2 is up to date."


def test_a_result_that_was_never_shown_is_shown_in_full(project):
    project.doit("case2.iter_0001.stop_check dry_run=1")
    ran, shown = project.loop("dry_run=1")
    assert ran == []
    assert "Judge's comments" in shown
