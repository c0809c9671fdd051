import shutil

import pytest
from markdown_it import MarkdownIt

from learning import records


def page(project, run_id="case2"):
    return project.run_folder(run_id) / "report.html"


def test_the_page_is_written_once_and_follows_the_result(project):
    assert "run_case2_dry/report.html" in project.doit("case=case2 dry_run_scores=7.5 max_iters=1")
    path = page(project, "case2_dry")
    before, written = path.read_text("utf-8"), path.stat().st_mtime_ns
    assert "ACCEPT WITH CAVEATS" in before
    assert "accuracy 7.5 is below 9" in before

    project.doit("case=case2 dry_run=1")
    assert path.stat().st_mtime_ns == written

    project.doit("case=case2 dry_run=1 stop_accuracy=7 stop_overall=7")
    assert "CAVEATS" not in path.read_text("utf-8")
    (kept,) = path.parent.glob("history/*/report.html")
    assert kept.read_text("utf-8") == before


def test_a_deleted_page_comes_back_the_same_in_a_moved_project(project, tmp_path):
    project.doit("case=case2")
    before = page(project).read_bytes()
    page(project).unlink()
    project.folder = shutil.move(project.folder, tmp_path / "moved")
    project.doit("case=case2")
    assert page(project).read_bytes() == before


@pytest.mark.parametrize(
    ("cases", "line", "status", "said"),
    [
        ([{"id": "a", "report": "Root cause: a worn belt."}], "", 0, ["unjudged", "worn belt"]),
        (
            records(),
            "dry_run_scores=3 max_iters=30 patience=0",
            4,
            ["Decision needed", "DRY RUN", "synthetic"],
        ),
    ],
)
def test_a_corpus_has_a_page_however_it_ends(project, cases, line, status, said):
    project.write_cases("many.jsonl", *cases)
    project.doit(f"data=many.jsonl run_id=r {line}", status)
    assert all(text in page(project, "r").read_text("utf-8") for text in said)


def test_a_run_that_the_budget_cut_short_has_a_page(project):
    project.use_commands()
    project.doit("case=case2 max_seconds=0.0001", 4)
    assert "max_seconds ran out".capitalize() in page(project).read_text("utf-8")


def test_an_id_or_a_cause_stays_text_in_every_file_that_people_read(project):
    odd = "<b>x</b> \\<i>y \x1b]0;title\x07 [a](b)"
    cases = [
        each | {"id": f"{odd}{n}", "root_causes": [f"{odd} {n}"]} for n, each in enumerate(records(1)[:1] * 2)
    ]
    project.write_cases("many.jsonl", *cases)
    project.start("learn many.jsonl --out ckg.json", module="caseloop").communicate()
    printed = project.doit("diagnose --ckg ckg.json --cases many.jsonl", module="caseloop")
    run = project.folder / ".caseloop/ckg.json"
    comments = (run / "final_judge_comments.md").read_text("utf-8")
    for text in (printed, comments):
        shown = MarkdownIt().render(text)
        assert "&lt;b&gt;x&lt;/b&gt; \\&lt;i&gt;y" in shown
        assert not any(markup in shown for markup in ("<b>", "<i>", "<a ", "\x1b"))
    for path in (path for kind in ("md", "txt", "html") for path in run.rglob(f"*.{kind}")):
        assert "\x1b" not in path.read_text("utf-8"), path
