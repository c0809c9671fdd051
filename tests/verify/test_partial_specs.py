"""A spec that is less than whole: criteria alone, criteria as bullets, or only a task."""

import shlex
from pathlib import Path

import pytest

from caseloop.verify.spec.reading import read_spec

HEADING = "## Acceptance criteria\n"
TABLE = "| ID | Criterion | Verify method |\n|-|-|-|\n| AC-1 | It says hello | `sh check.sh` |\n"
RUNS = Path("output/harness/runs")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", HEADING + TABLE),
        (
            "a.md",
            f"{HEADING}{TABLE}\n- A remark\n- AC-1 is new\n### Traceability\n|AC|Status|\n|-|-|\n|AC-1||",
        ),
        ("a.md", HEADING + "- AC-1: It says hello. Verify: `sh check.sh`"),
        ("a.md", HEADING + "- [ ] **AC-1:** It says *hello* (verify: sh check.sh)"),
        ("a.md", HEADING + "1. **AC‑1** — It says\n   hello\n   - **Verify method:** `sh check.sh`"),
        ("a.md", HEADING + "* It says hello, verified by `sh check.sh`."),
        ("a.md", HEADING + "AC-1: It says hello\nVerify: `sh check.sh`"),
        ("a.md", "- a remark\n- AC-1: It says hello — verify: `sh check.sh`"),
        ("a.md", "## 验收标准\n- ＡＣ-１：It says hello（验证：`sh check.sh`）"),
        ("a.md", HEADING + "- AC-1: It says hello\n## Traceability\n|AC|Verify|\n|-|-|\n|AC-1|sh check.sh|"),
        ("a.yaml", "criteria: [{id: AC-1, criterion: It says hello, verify: sh check.sh}]"),
        ("a.yaml", "- AC-1: It says hello\n  verify: sh check.sh"),
        ("a.yaml", "criteria:\n  - It says hello, verified by `sh check.sh`"),
    ],
)
def test_each_way_to_write_a_criterion(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    spec = read_spec(tmp_path / name)
    assert [(each.id, each.text.rstrip("."), each.verify) for each in spec.criteria] == [
        ("AC-1", "It says hello", ("sh", "check.sh"))
    ]
    assert [task.covers for task in spec.tasks] == [("AC-1",)]


def test_a_statement_is_not_cut_at_a_word_that_could_be_a_label(tmp_path):
    said = "It sends Accept: text/csv once the link is verified by mail, and prints verify: no"
    (tmp_path / "a.md").write_text(f"{HEADING}- {said}. Verify: `make check`; Accept: `make smoke`")
    (criterion,) = read_spec(tmp_path / "a.md").criteria
    assert (criterion.text, criterion.verify[1], criterion.accept[1]) == (f"{said}.", "check", "smoke")


def test_criteria_alone_are_checked_afresh_until_a_deliverable_is_named(job):
    Path("out.txt").write_text("hello")
    Path("spec.md").write_text(HEADING + TABLE)
    assert "Still needed: a deliverable" in job.given("spec.md")
    Path("out.txt").write_text("bye")
    assert "Open AC IDs: AC-1" in job.given("spec.md", 4)

    Path("out.txt").write_text("hello")
    Path("spec.md").write_text(f"---\ntasks: [{{deliverable: out.txt}}]\n---\n{HEADING}{TABLE}")
    assert "Still needed" not in job.given("spec.md")
    assert "Nothing to do" in job.given("spec.md")


def test_all_that_is_still_needed_is_said_at_once(job):
    Path("spec.md").write_text(f"# Fix the crash\n{HEADING}- It starts\n- It stops")
    shown = job.given("spec.md", 2)
    assert 'CP-0: the bug lane needs a root cause before anything is built. Add it under "## Root' in shown
    assert 'CP-1: AC-2 has no verify method. Add "Verify: `COMMAND`"' in shown


def test_an_approval_needs_a_deliverable_to_be_given_for(job):
    Path("spec.md").write_text(f"# Rotate the credentials\n{HEADING}{TABLE}")
    assert 'CP-2: T1 has no "deliverable"' in job.given("spec.md", 2)


def test_a_matrix_says_which_task_covers_which_criterion(tmp_path):
    matrix = "## Traceability matrix\n| AC | Tasks |\n|-|-|\n| AC-1 | T2 |\n| AC-2 | T1, T2 |"
    (tmp_path / "a.md").write_text(f"---\ntasks: [{{}}, {{}}]\n---\n{HEADING}- One\n- Two\n{matrix}")
    assert [task.covers for task in read_spec(tmp_path / "a.md").tasks] == [("AC-2",), ("AC-1", "AC-2")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.yaml", "task: Fix the crash"), ("a.txt", "Fix the crash\n"), ("a.md", "Fix the crash")],
)
def test_a_file_with_only_a_task_is_told_what_it_needs(job, name, text):
    Path(name).write_text(text)
    assert f"In {name}, write its root cause, and its acceptance criteria" in job.given(name, 4)
    assert Path(name).read_text() == text


def test_a_bare_task_gets_a_draft_that_is_filled_in_and_then_passes(job):
    draft = RUNS / "fix-the-crash/criteria.md"
    shown = job.given("Fix the crash", 4)
    assert "Lane: bug" in shown and f"In {draft}, write its root cause" in shown
    job.given("Fix the crash", 4)

    text = draft.read_text().replace("## Root cause\n", "## Root cause\nThe greeting was null.\n")
    draft.write_text(text.replace("| --- |\n", "| --- |\n| AC-1 | It says hello | `sh check.sh` |\n", 1))
    Path("out.txt").write_text("hello")
    *_, spec, flag, run_id = shlex.split(shown.partition("Then run: ")[2])
    for given in ([spec, 0, flag, run_id], [draft], ["Fix the crash"]):
        assert "CP-0   PASS: bug: The greeting was null." in job.given(*given) or given[0] != spec
    assert "The greeting was null." in draft.read_text() and "| AC-1 | verified |" in draft.read_text()
    assert [path.name for path in RUNS.iterdir()] == ["fix-the-crash"]
    assert "is for another task" in job.given("Do more", 2, flag, run_id)


@pytest.mark.parametrize("given", ["spec", "absent.yaml", "my spec.md", "specs/the new one"])
def test_a_mistyped_path_is_not_taken_for_a_task(job, given):
    assert "no such file" in job.given(given, 2)
    assert not RUNS.exists()
