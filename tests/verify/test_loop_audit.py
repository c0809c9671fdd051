import json
import re
from pathlib import Path

import pytest

from caseloop.config.loopconf import load_settings
from caseloop.loop.plan import plan_runs
from caseloop.verify.audit.__main__ import main
from caseloop.verify.audit.criteria import loop_spec

DATA = Path(__file__).parents[2] / "data"
PUMP, FREEZER = ((DATA / name).read_text("utf-8") for name in ("pump.md", "freezer.md"))
UNASKED = """\
# The conveyor stopped
## Symptoms
Motor current rose to 37 A. The belt squealed. Drive temperature was 88 °C.
## Root cause
A seized idler bearing overloaded the motor.
"""
UNRELATED = f"{UNASKED}E2E Test Query:\nNobody answers the telephone, and the invoices are printed blue.\n"


@pytest.fixture(autouse=True)
def _a_case_that_passes_at_once(project):
    project.write("data/pump", PUMP)


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def append(path, text):
    path.write_text(path.read_text() + text)


def failing(capsys, line=""):
    (plan,) = plan_runs(load_settings(), dict(word.split("=") for word in f"case=case2 {line}".split()))
    return [each.id for each in loop_spec(plan).criteria if main(*each.verify[-2:])], capsys.readouterr().out


@pytest.mark.parametrize(
    ("pattern", "damage", "criterion", "seen"),
    [
        ("judge/*", lambda p: edit(p, lambda d: d.update(composite_score=1)), "AC-1", "composite 1 is below"),
        ("ckg/cand*", lambda p: edit(p, lambda d: d["relations"][0].update(source="x")), "AC-2", "dangling"),
        ("ckg/aug*", lambda p: append(p, " "), "AC-3", "differs from its receipt"),
        ("ckg/aug*", Path.unlink, "AC-3", "is missing"),
        (".receipts/agent.json", Path.unlink, "AC-3", "agent has no receipt"),
        ("agent/*.md", lambda p: append(p, "It ran at 73.5 bar."), "AC-4", "the number 73.5"),
        ("agent/*.md", lambda p: append(p, 'The log says "seal torn".'), "AC-4", '"seal torn" has no source'),
        (
            "agent/*.json",
            lambda p: edit(p, lambda d: d.update(unexplained=["Smoke"])),
            "AC-4",
            "not in the query",
        ),
    ],
)
def test_each_check_fails_on_a_damaged_run(job, project, capsys, pattern, damage, criterion, seen):
    project.loop()
    assert failing(capsys)[0] == []
    damage(project.artifact(pattern))
    failed, said = failing(capsys)
    assert criterion in failed
    assert seen in said


@pytest.mark.parametrize(
    ("texts", "line", "failed", "seen"),
    [
        ([FREEZER], "max_iters=1", ["AC-1"], "is below 9"),
        ([FREEZER], "", [], "iteration 2 has accuracy"),
        ([UNRELATED], "stop_accuracy=0 stop_overall=0", ["AC-1"], "next to nothing in common"),
        ([PUMP, UNASKED], "", [], "1 of 1 (100.0%) passing (training"),
        ([PUMP.partition("E2E Test Query")[0], UNASKED], "", [], "2 of 2 (100.0%) passing on derived"),
        ([PUMP, UNRELATED], "stop_accuracy=0 stop_overall=0", ["AC-1"], "1 of 2 (50.0%) pass"),
    ],
    ids=["withheld", "taught", "unrelated", "one derived", "all derived", "one unrelated"],
)
def test_the_audit_agrees_with_the_loop_on_each_kind_of_query(
    job, project, capsys, texts, line, failed, seen
):
    for number, text in enumerate(texts):
        project.write(f"cases/{number}.md", text)
    line += " data=cases" if texts[1:] else " data=cases/0.md"
    project.loop(line)
    found, said = failing(capsys, line)
    assert found == failed, said
    assert seen in said
    assert (project.summary()["decision"] == "ACCEPT") == (not failed)


@pytest.mark.slow
def test_a_loop_under_the_harness(project, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    line = "case_loop case=case2"
    project.doit(line)
    assert "caseloop.verify" not in project.doit(line)
    assert "PASSED: 4 of 4" in project.doit(f"{line} verify=on")
    ledger = project.folder / "output/harness/runs/case2/evidence/ledger.md"
    before = ledger.read_text()
    again = project.doit(line)
    assert "every check is up to date" in again
    assert not re.findall(r"\| +(click|numpy|PIL|markdown_it|opencc)$", again, re.MULTILINE)
    assert ledger.read_text() == before


@pytest.mark.slow
def test_caveats_do_not_pass_the_harness(project):
    project.configure("verification_harness: on\n")
    line = "case_loop case=case2 max_iters=1 dry_run_scores=7.5"
    assert "Open AC IDs: AC-1\n" in project.doit(line, 4)
    assert "ESCALATED" not in project.doit(f"{line} verify=off")


def test_the_loop_escalates_in_the_same_form(job, project):
    job.scripts(check="exit 2")
    shown = job.verify(4), project.loop("dry_run_scores=3")[1]
    labels = [
        re.findall(r"(?:^|\| )(ESCALATED —|[A-Z][\w ]+:)", text[text.index("ESCALATED —") :], re.M)
        for text in shown
    ]
    assert labels[0] == labels[1]
    assert len(labels[0]) == 6
