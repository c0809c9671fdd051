import json
import signal
import time

import pytest

ESCALATES = "case_loop case=case2 max_iters=2 dry_run_scores=3"
FAILS_VERIFICATION = """\
task: Check the pump
lane: normal
tasks: [{covers: [AC-1], deliverable: data/pump}]
criteria: [{id: AC-1, criterion: It is empty, verify: [cmp, data/pump, dodo.py]}]
"""


@pytest.mark.parametrize("reporter", ["console", "executed-only", "zero", "error-only"])
def test_an_escalation_has_its_status(project, reporter):
    output = project.doit(f"run -r {reporter} {ESCALATES}", 4)
    assert "ESCALATE" in output
    assert "_loop." not in output


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_json_is_all_that_is_printed(project, options):
    report = json.loads(project.doit(f"run -r json {options} {ESCALATES}", 4))
    assert "ESCALATE" in report["out"]
    assert {task["name"]: task["result"] for task in report["tasks"]}["case2.iter_0002.judge"] == "success"


def test_a_failed_stage_in_json(project):
    project.use_commands(judge="false")
    report = json.loads(project.doit("run -r json case_loop case=case2", 1))
    assert "judge failed" in report["err"]
    assert {task["name"]: task["result"] for task in report["tasks"]}["case2.iter_0001.judge"] == "fail"


def test_a_failed_verification_in_json(project):
    project.write("spec.yaml", FAILS_VERIFICATION)
    assert "AC-1" in json.loads(project.doit("run -r json verify spec=spec.yaml", 4))["out"]


def test_an_interrupted_run_in_json(project):
    project.use_commands(judge="touch started; sleep 60")
    process = project.start("run -r json case_loop case=case2")
    while not (project.folder / "started").exists():
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert "Interrupted" in json.loads(process.communicate(timeout=60)[0])["err"]
    assert process.returncode == 143


def test_a_project_keeps_its_own_reporter(project):
    project.write(
        "dodo.py", "from caseloop.tasks import *\nDOIT_CONFIG = DOIT_CONFIG | {'reporter': 'json'}\n"
    )
    assert json.loads(project.doit(ESCALATES, 4))["tasks"]
