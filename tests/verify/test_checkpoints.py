import re
from hashlib import sha256
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("task", "lane", "passed"),
    [
        ("Fix a typo", "tiny", "CP-3 CP-5"),
        ("Write a greeting", "normal", "CP-1 CP-2 CP-3 CP-3v CP-5"),
        ("Mend the regression", "bug", "CP-0 CP-1 CP-2 CP-3 CP-3v CP-5"),
    ],
)
def test_a_lane_passes_its_own_checkpoints(job, task, lane, passed):
    job.spec |= {"task": task, "root_cause": "The greeting was dropped"}
    assert f"Lane: {lane} (" in job.verify()
    assert job.checkpoints("PASS") == passed.split()
    assert job.rows()[-1][:4] == ["AC-1", "CP-5", "PASS", "hello"]
    assert (job.run / job.rows()[-1][4]).read_text() == "hello\n"
    assert sha256(b"hello\n").hexdigest() in job.read("evidence/ledger.md")
    assert "| AC-1 | T1 | verified |" in job.read("criteria.md")
    assert not (job.run / "report.html").exists()
    assert not (job.run / "history").exists()


def test_the_full_lane_waits_for_an_approval_of_this_very_work(job):
    job.spec |= {"task": "Rotate the credentials", "integration": "sh whole.sh", "claims": "sh claims.sh"}
    job.scripts(whole="", claims="")
    shown = job.verify(4, "--approve")  # nobody has seen anything yet
    assert "verify spec.yaml --run-id spec --approve" in shown
    assert f"Report: {job.run}/report.html" in shown
    assert "Rotate the credentials" in job.read("report.html")
    assert job.calls() == ["build", "check", "whole", "claims", "check"]

    job.verify(4)
    job.verify(0, "--approve")
    assert "Nothing to do" in job.verify()
    assert job.calls() == []
    assert job.checkpoints("PASS") == ["CP-1", "CP-2", "CP-3", "CP-3v", "CP-4", "CP-5", "CP-6"]
    assert "approved by" in job.read("evidence/CP-6-approval.md")

    Path("out.txt").write_text("hello again\n")
    assert "approval is void" in job.verify(4, "--approve")
    job.verify(0, "--approve")


def test_a_false_claim_is_never_offered_for_approval(job):
    job.spec |= {"lane": "full", "claims": "sh claims.sh"}
    job.scripts(claims="echo unfounded; exit 1")
    job.verify(4)
    assert "claims: unfounded" in job.verify(4, "--approve")
    assert job.checkpoints("FAIL") == ["CP-4", "CP-4"]


def test_several_tasks_are_verified_together(job):
    job.second_criterion("", deliverable="more.txt")
    job.verify()
    assert [row[0] for row in job.rows() if row[1] == "CP-4"] == ["AC-1", "AC-2"]


def test_a_tiny_task_needs_no_criteria(job):
    job.spec |= {"lane": "tiny", "criteria": []}
    job.verify()
    assert job.rows()[0][3].endswith("out.txt")


@pytest.mark.parametrize(
    ("change", "checkpoint", "message"),
    [
        (lambda spec: spec.update(lane="bug"), "CP-0", "needs a root cause"),
        (lambda spec: spec["criteria"][0].pop("id"), "CP-1", "criterion 1 has no id"),
        (lambda spec: spec["criteria"][0].update(id="R1"), "CP-1", 'has the id "R1"'),
        (lambda spec: spec["criteria"][0].pop("verify"), "CP-1", "AC-1 has no verify method"),
        (lambda spec: spec["criteria"][0].update(visual=True), "CP-1", "needs an image"),
        (lambda spec: spec.update(criteria=spec["criteria"] * 2), "CP-1", "2 criteria have the id AC-1"),
        (lambda spec: spec["tasks"][0].update(covers=[]), "CP-2", "no task covers AC-1"),
        (lambda spec: spec["tasks"][0].pop("deliverable"), "CP-2", 'no "deliverable"'),
    ],
)
def test_a_gate_refuses_before_anything_is_built(job, change, checkpoint, message):
    change(job.spec)
    assert message in job.verify(2)
    assert job.checkpoints("FAIL") == [checkpoint]
    assert job.calls() == []


def test_a_fix_gets_the_evidence_and_is_not_undone(job):
    job.scripts(
        build="echo bye > out.txt", fix='cp "$CASELOOP_EVIDENCE" told; cmp told "$1" && echo hello > out.txt'
    )
    job.spec["fix"].append("{evidence}")
    job.verify()
    assert job.calls() == ["build", "check", "fix", "check", "check"]
    assert "EVIDENCE AC-1 | CP-3v | FAIL |" in Path("told").read_text()
    assert [row[2] for row in job.rows()] == ["FAIL", "PASS", "PASS"]
    job.verify()
    assert job.calls() == []


@pytest.mark.parametrize(("also", "builds"), [("", 2), ("echo hello fixed > out.txt", 1)])
def test_a_fix_to_the_worker_rebuilds_unless_that_would_undo_it(job, also, builds):
    job.scripts(build="echo bye > out.txt", fix=f"sed -i s/bye/hello/ build.sh; {also}")
    job.verify()
    job.verify()
    assert job.calls().count("build") == builds


def test_two_fixes_are_all_that_a_run_gets_however_often_it_is_resumed(job):
    job.second_criterion("echo still wrong; exit 1")
    shown = job.verify(4)
    assert job.calls().count("fix") == 2
    assert shown.splitlines()[-5:-1] == [
        "ESCALATED — Write a greeting",
        "Lane: normal | Last CP: CP-3v",
        f"Evidence bundle: {job.run}/evidence/",
        "Open AC IDs: AC-2",
    ]
    assert re.fullmatch(r"Decision needed: .*still wrong.*\?", shown.splitlines()[-1])
    assert shown.endswith(job.read("escalation.md"))
    assert re.findall(r"\| T1 \| (\w+)", job.read("criteria.md")) == ["pending", "failed"]
    job.verify(4)
    assert job.calls() == ["other"]

    job.scripts(other="")
    job.verify()
    assert not (job.run / "escalation.md").exists()
    outcomes = [
        line.split("\t")[3] for line in Path("output/harness/loop-ledger.tsv").read_text().splitlines()
    ]
    assert outcomes == ["outcome", "escalated", "escalated", "passed"]


def test_a_fix_that_breaks_what_had_passed_does_not_pass(job):
    job.second_criterion("test -e mended")
    job.scripts(check="test ! -e mended", fix="touch mended")
    assert "Open AC IDs: AC-1\n" in job.verify(4)


@pytest.mark.parametrize(
    ("script", "seen"),
    [
        ("echo the service is down; exit 3", "the service is down"),
        ("kill -9 $$", "killed by signal 9"),
        ("sleep 60; exit 1", "timed out after 0.5 s"),
    ],
)
def test_any_other_ending_escalates_at_once(job, script, seen):
    job.spec["timeout"] = 0.5 if "sleep" in script else 60
    job.scripts(check=script)
    assert seen in job.verify(4)
    assert "fix" not in job.calls()


def test_a_verifier_that_cannot_start_escalates(job):
    job.spec["criteria"][0]["verify"] = "eyeball it"
    assert 'could not start "eyeball"' in job.verify(4)


def test_acceptance_can_fail_what_the_verifier_passed(job):
    job.spec["criteria"][0]["accept"] = ["false"]
    assert "Last CP: CP-5" in job.verify(4)
    assert job.rows()[-1][3] == "the verifier printed nothing, and exited with status 1"


@pytest.mark.parametrize(
    ("script", "message"), [("echo oops; exit 7", "| oops"), ("", "did not write out.txt")]
)
def test_a_worker_that_fails_is_an_error(job, script, message):
    job.scripts(build=script)
    assert message in job.verify(1)
    assert job.checkpoints("FAIL") == ["CP-3"]
