import re
import signal
from pathlib import Path

import pytest

from caseloop.build.workspace import Workspace


def test_a_deliverable_changed_after_its_pass_is_checked_again(job):
    del job.spec["fix"]
    job.verify()
    ledger = job.read("evidence/ledger.md")
    job.calls()
    Path("out.txt").write_text("bye\n")
    assert "Open AC IDs: AC-1" in job.verify(4)
    assert job.calls() == ["check"]
    assert job.read("evidence/ledger.md").startswith(ledger)
    assert "| failed |" in job.read("criteria.md")


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        (lambda job: Path("out.txt").touch(), ""),
        (lambda job: Path("more.txt").write_text("x"), "other other"),
        (lambda job: job.scripts(check="test -s out.txt"), "check check"),
        (lambda job: job.spec["criteria"][1].update(criterion="Reworded"), "other other"),
        (lambda job: Path("expected").write_text("y"), "other other"),
        (lambda job: Path("out.txt").unlink(), "build"),
        (lambda job: next(job.run.glob("evidence/logs/*CP-5-AC-1*")).write_text("forged"), "check"),
    ],
)
def test_only_stale_checks_are_redone(job, change, redone):
    job.second_criterion("", deliverable="more.txt")
    job.spec["integration"] = ["test", "-e", "out.txt"]
    job.spec["criteria"][1]["deps"] = "expected"
    Path("expected").write_text("x")
    job.verify()
    job.calls()
    change(job)
    job.verify()
    assert job.calls() == redone.split()


def test_a_file_that_a_command_names_and_writes_is_not_its_input(job):
    Path("notes").write_text("")
    job.spec["tasks"][0]["run"].append("notes")
    job.spec["criteria"][0]["verify"].append("notes")
    job.scripts(build='echo hello | tee -a "$1" > out.txt', check='echo seen >> "$1"')
    job.verify()
    assert "Nothing to do" in job.verify()


def test_the_project_itself_can_be_the_deliverable(job):
    job.spec["tasks"] = [{"covers": ["AC-1"], "deliverable": "."}]
    job.spec["criteria"][0]["verify"] = ["ls", ".", "data"]
    job.verify()
    assert "Nothing to do" in job.verify()
    Path("data/new").write_text("")
    assert "the deliverable changed" in job.verify()


def test_an_artifact_inside_a_deliverable_is_still_part_of_it(job):
    job.spec["tasks"] = [{"covers": ["AC-1"], "deliverable": "data"}]
    job.spec["criteria"][0] |= {"verify": ["ls", "data"], "artifact": "data/pump"}
    job.verify()
    Path("data/pump").write_text("changed")
    assert "the deliverable changed" in job.verify()


def test_a_rebuild_keeps_the_edit_that_it_replaces(job):
    job.verify()
    Path("out.txt").write_text("hello, by hand\n")
    job.scripts(build="echo hello anew > out.txt")
    job.verify()
    assert [path.read_text() for path in job.run.glob("evidence/replaced/*")] == ["hello, by hand\n"]


@pytest.mark.parametrize(
    ("victim", "then"), [("other", "other fix check other fix"), ("fix", "check other fix")]
)
def test_a_kill_loses_no_check_and_earns_no_fix(job, project, victim, then):
    job.second_criterion("exit 1")
    job.scripts(**{victim: "test -e killed || { touch killed; kill -9 $PPID; sleep 5; }; exit 1"})
    job.save()
    project.doit("verify spec.yaml", -signal.SIGKILL, module="caseloop")
    job.calls()
    job.verify(4)
    assert job.calls() == [*then.split(), "check", "other"]


def test_a_run_belongs_to_one_process_and_one_spec(job, project):
    job.verify()
    holder = Workspace(job.run)
    assert "in use by another process" in job.verify(1)
    holder.close()
    project.write("other/spec.yaml", "task: Something else")
    assert "holds the evidence of spec.yaml" in project.doit("verify other/spec.yaml", 2, module="caseloop")


def test_each_checkpoint_is_a_doit_task(job, project):
    job.save()
    listed = re.findall(r"^verify\.(\S+) .*\((\w+)", project.doit("list spec=spec.yaml"), re.MULTILINE)
    assert [name for name, state in listed if state == "planned"] == ["CP-1", "CP-2", "CP-3", "CP-3v", "CP-5"]
    assert not Path("output").exists()
    project.doit("verify.CP-3 spec=spec.yaml")
    assert job.calls() == ["build"]
    assert "| pending |" in job.read("criteria.md")
    assert "PASSED" in project.doit("verify spec=spec.yaml")
    assert "Nothing to do" in job.verify()
    job.calls()
    project.doit("run -a -s verify.CP-5 spec=spec.yaml")
    assert job.calls() == ["check"]
    job.scripts(check="exit 2")
    assert "AC-1: check.sh changed" in project.doit("info verify.CP-3v spec=spec.yaml", 1)
    assert project.doit("verify spec=spec.yaml", 4).count("ESCALATED") == 1
    assert "needs a spec" in project.doit("verify", 2)
