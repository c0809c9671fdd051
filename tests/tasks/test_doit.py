import json
import re

import pytest


def stages(output):
    return re.findall(r"^ *(case\d\.iter_\d+\.\w+)", output, re.MULTILINE)


def summary(project, run_id):
    return json.loads((project.run_folder(run_id) / "summary.json").read_text())


def test_the_life_of_a_run(project):
    planned = project.doit("list case=case2 dry_run=1 max_iters=3")
    assert len(stages(planned)) == 15
    assert not re.search("^test", planned, re.MULTILINE)
    assert not (project.folder / "output").exists()

    assert (
        stages(project.doit("case2.iter_0002.agent dry_run_stop_iter=2 max_iters=3")) == stages(planned)[:7]
    )
    listed = project.doit("list --status run_id=case2_dry")
    assert re.findall("^([UR]) case2", listed, re.MULTILINE) == ["U"] * 7 + ["R"] * 8

    assert stages(project.doit("case_loop run_id=case2_dry")) == stages(planned)[7:10]
    again = project.doit("case_loop case=case2 dry_run=1")
    assert "Nothing to do" in again
    assert stages(again) == []
    assert project.doit("list run_id=case2_dry").count("not needed") == 5

    redone = project.doit("run -a -s case2.iter_0002.judge run_id=case2_dry")
    assert stages(redone) == ["case2.iter_0002.judge"]
    assert "ended in ACCEPT at iteration 2" in project.doit("case2.iter_0003.judge run_id=case2_dry", 2)

    project.write("data/pump", "Another report.\nE2E Test Query:\nFlow is 0 L/min. Inlet pressure is low.")
    why = project.doit("info case2.iter_0001.judge run_id=case2_dry", 1)
    assert re.findall(r"^ \* (.*)", why, re.MULTILINE) == ["the report changed"]


@pytest.mark.parametrize(
    ("scores", "decision", "reason", "status"),
    [
        ("5.5,6.5,7.2", "ACCEPT_WITH_CAVEATS", "max_iters", 0),
        ("7.0,7.1,7.0", "ACCEPT_WITH_CAVEATS", "plateau", 0),
        ("3,3,3", "ESCALATE", "plateau", 4),
    ],
)
def test_circuit_breakers(project, scores, decision, reason, status):
    output = project.doit(f"case_loop case=case2 max_iters=3 dry_run_scores={scores}", status)
    result = summary(project, "case2_dry")
    assert (result["decision"], result["reason"], result["iterations"]) == (decision, reason, 3)
    assert "Trend: " in output
    assert ("Decision needed: " in output) == (decision == "ESCALATE")


def test_a_base_case_is_built_first(project):
    project.doit("case_loop case=case2 base_case=case1 dry_run=1")
    graph = next(project.run_folder("case2_dry").glob("case_02/*/*/ckg/candidate*"))
    assert [each["id"] for each in json.loads(graph.read_text())["entities"]] == [
        "dry_run:case1",
        "dry_run:case2",
    ]


def test_cases_run_side_by_side(project):
    project.doit("-n 2 case_loop case=case1,case2 dry_run_scores=3", 4)
    assert summary(project, "case1_dry")["iterations"] == summary(project, "case2_dry")["iterations"] == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [("forget", "would have no effect"), ("info case2.iter_0001.judg", 'Did you mean "judge"')],
)
def test_misuse_is_refused(project, line, message):
    assert message in project.doit(line, 2)


@pytest.mark.slow
def test_the_test_task_runs_the_quick_tests(project):
    project.write("tests/test_a.py", "def test_a():\n    assert 1 == 2\n")
    assert "1 failed" in project.doit("test", 1)


def test_a_run_with_nothing_to_do_loads_no_engine(project, monkeypatch):
    project.doit("case_loop case=case2 max_iters=1 caveat_floor=0")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    output = project.doit("case_loop case=case2")
    assert "Nothing to do" in output
    assert "caseloop.loop.run" in output
    assert not re.findall(r"\| +(rich|click|numpy|scipy|opencc|\S+\.offline)$", output, re.MULTILINE)


def test_doit_and_python_run_the_same_stages(project):
    by_doit = stages(project.doit("case=case2 dry_run_stop_iter=3 run_id=one"))
    by_python, _ = project.loop("dry_run_stop_iter=3 run_id=other")
    assert [name.removeprefix("case2.iter_000") for name in by_doit] == by_python
    assert project.loop("run_id=one")[0] == stages(project.doit("run_id=other")) == []


def test_list_says_where_each_case_stands(project):
    project.use_commands(judge="test -e mended && WORK")
    project.doit("case=case2", 1)
    states = re.compile(r"^(case\d\S+) .*\((.*)\)$", re.MULTILINE)
    assert states.findall(project.doit("list")) == [
        ("case1.iter_0001.augment", "planned"),
        ("case2.iter_0001.judge", "failed"),
    ]
    assert dict(states.findall(project.doit("list --all")))["case2.iter_0001.agent"] == "done"
    project.write("mended", "")
    project.doit("case=case2")
    assert states.findall(project.doit("list"))[1] == ("case2.iter_0001.stop_check", "done: ACCEPT")
    assert not list(project.run_folder("case2").rglob("*.failed"))


def test_clean_says_which_command_removes_runs(project):
    assert "caseloop prune" in project.doit("clean")
