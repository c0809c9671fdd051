"""Learning again after a change gives the graph that a fresh start would, and leaves little behind."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import caseloop
from caseloop.build.history import stored_bytes
from caseloop.reader import cases

EXAMPLE = Path(__file__).parents[2] / "examples/greenhouse"
SENTENCES = (
    "The pump stopped because the fuse blew.",
    "A sooted flame sensor locked the burner out.",
    "Please describe what happened in this section.",
    "Air temperature was 43 °C, above the limit of 30 °C.",
)
CHANGES = st.tuples(st.sampled_from(["edit", "add", "delete"]), st.integers(0, 3), st.sampled_from(SENTENCES))


def project(folder, size):
    (folder / "cases").mkdir(parents=True)
    for path in sorted((EXAMPLE / "write-ups").iterdir())[:size]:
        shutil.copy(path, folder / "cases")
    return folder


def learn(folder):
    caseloop.learn(folder / "cases", folder / "ckg.json", project=folder)
    return (folder / "ckg.json").read_bytes()


@settings(max_examples=6)
@given(st.lists(CHANGES, min_size=1, max_size=2))
def test_an_incremental_graph_equals_a_fresh_one(tmp_path_factory, changes):
    folder = project(tmp_path_factory.mktemp("again"), 4)
    learn(folder)
    for number, (change, which, sentence) in enumerate(changes):
        files = sorted((folder / "cases").iterdir())
        file = files[which % len(files)]
        if change == "edit":
            file.write_text(file.read_text().replace("\n\n## Root", f" {sentence}\n\n## Root"))
        elif change == "add":
            file.with_name(f"0-{number}.md").write_text(f"# Outage {number}\n\nIt went dark. {sentence}\n")
        else:
            file.unlink()
        again = learn(folder)
    fresh = tmp_path_factory.mktemp("fresh")
    shutil.copytree(folder / "cases", fresh / "cases")
    assert again == learn(fresh)


def test_only_an_edited_file_is_parsed_again(tmp_path, monkeypatch):
    learn(project(tmp_path, 3))
    parsed, real = [], cases.read_documents
    monkeypatch.setattr(cases, "read_documents", lambda file, *more: parsed.append(file) or real(file, *more))
    edited = min((tmp_path / "cases").iterdir())
    edited.write_text(edited.read_text().replace("03:10", "03:11"))
    assert b"03:11" in learn(tmp_path)
    assert parsed == [edited]


@pytest.mark.slow
def test_twenty_edits_leave_the_run_at_most_twice_its_size(tmp_path):
    learn(project(tmp_path, 8))
    first, edited = stored_bytes([tmp_path / ".caseloop"]), min((tmp_path / "cases").iterdir())
    for number in range(20):
        edited.write_text(edited.read_text().replace("At 03", f"As on day {number}. At 03"))
        before = (tmp_path / "ckg.json").read_bytes()
        learn(tmp_path)
    assert stored_bytes([tmp_path / ".caseloop"]) <= 2 * first
    assert before in [path.read_bytes() for path in tmp_path.glob(".caseloop/*/history/**/candidate*")]
