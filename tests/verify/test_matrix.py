from pathlib import Path

import pytest

SPEC = """\
---
tasks: [{run: sh build.sh, deliverable: %s}]
---
# Write a greeting
## Acceptance criteria
- AC-1: It says hello. Verify: `sh check.sh`
- AC-2: It is not empty. Verify: `test -s out.txt`

## Traceability matrix
"""
MATRIX = """\
| AC | Status | Evidence | Note |
|:--|---|---|---|
| AC-1 | **pending** (ask 王會) | | a \\| b, pending |
| AC-2 | on hold | by eye
| AC-9 | pending | | not ours |

Still pending: the review."""
LEDGER = "output/harness/runs/spec/evidence/ledger.md"


def write(matrix=MATRIX, deliverable="out.txt", path="spec.md"):
    Path(path).write_text(SPEC % deliverable + matrix, "utf-8")
    return Path(path)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r\n")]
)
def test_the_results_are_written_and_no_other_byte_changes(job, encoding, newline):
    def saved(matrix):
        return (SPEC % "out.txt" + matrix).replace("\n", newline).encode(encoding)

    Path("spec.md").write_bytes(saved(MATRIX))
    job.given("spec.md")
    updated = MATRIX.replace("**pending** (ask 王會) | |", f"**verified** (ask 王會) | {LEDGER} |")
    updated = updated.replace("on hold | by eye", "verified; on hold | by eye| |")
    assert Path("spec.md").read_bytes() == saved(updated)

    Path("out.txt").write_text("bye")
    job.given("spec.md", 4)
    assert Path("spec.md").read_bytes() == saved(
        updated.replace("**verified", "**failed").replace("verified;", "pending;")
    )


@pytest.mark.parametrize("matrix", [MATRIX, "| ID | Status |\n|-|-|"])
def test_an_update_makes_nothing_stale_though_the_spec_is_in_the_deliverable(job, matrix):
    Path("docs").mkdir()
    spec = write(matrix, "[out.txt, docs]", "docs/spec.md")
    spec.write_text(spec.read_text("utf-8").replace("---\n", "---\nlane: full\n", 1), "utf-8")
    job.given(spec, 4)
    assert "| AC-2 | verified" in spec.read_text("utf-8")
    job.calls()
    job.given(spec, 0, "--approve")
    before = spec.stat().st_mtime_ns
    assert "Nothing to do" in job.given(spec)
    assert (job.calls(), spec.stat().st_mtime_ns) == ([], before)

    spec.write_text(spec.read_text("utf-8") + "\n\nA new remark.", "utf-8")
    assert "the deliverable changed" in job.given(spec, 4)


def test_an_update_does_not_clear_a_worker_that_rewrote_the_spec(job):
    write()
    job.scripts(build="echo hello > out.txt; echo >> spec.md")
    for _ in range(3):
        assert "rewrote spec.md" in job.given("spec.md", 4)


def test_a_spec_that_is_edited_meanwhile_is_not_marked_verified(job):
    spec = write()
    job.scripts(check="sed -i s/hello/goodbye/ spec.md; grep hello out.txt")
    assert "its matrix was not updated, as it was edited" in job.given(spec)
    assert "goodbye" in spec.read_text("utf-8") and "verified" not in spec.read_text("utf-8")


def test_a_link_stays_a_link_and_a_read_only_spec_is_left_alone(job):
    spec = write(path="real.md")
    Path("spec.md").symlink_to(spec)
    spec.chmod(0o444)
    assert "its matrix was not updated, as it cannot be written" in job.given("spec.md")
    spec.chmod(0o640)
    job.given("spec.md")
    assert "**verified**" in spec.read_text("utf-8")
    assert Path("spec.md").is_symlink() and spec.stat().st_mode & 0o777 == 0o640
