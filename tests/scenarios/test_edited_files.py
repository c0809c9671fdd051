import pytest

FIRST = "case_02/iterations/iter_0001"


@pytest.mark.parametrize(
    ("pattern", "redone"),
    [
        (f"{FIRST}/ckg/candidate*", ["1.augment"]),
        (f"{FIRST}/fix/*", ["1.augment"]),
        (f"{FIRST}/agent/*.md", ["1.agent"]),
        (f"{FIRST}/judge/*", ["1.judge"]),
        (f"{FIRST}/feedback/*", ["1.feedback"]),
        (f"{FIRST}/decision/*", ["1.stop_check"]),
        ("inputs/prompt*", []),
        ("case_02/best/best.json", []),
        ("summary.json", []),
    ],
)
def test_a_hand_edit_goes_to_history_and_later_stages_stay(project, pattern, redone):
    project.loop("dry_run_stop_iter=2")
    run = project.run_folder("case2_dry")
    (path,) = run.glob(pattern)
    edited = path.read_bytes() + b" "
    path.write_bytes(edited)
    ran, shown = project.loop("dry_run=1")
    assert ran == redone
    assert path.read_bytes() != edited
    assert [kept.read_bytes() for kept in run.glob(f"history/*/{pattern}")] == [edited]
    assert "What was replaced is kept in" in shown


@pytest.mark.parametrize("undone", [False, True])
def test_a_dep_edited_while_its_stage_runs_leaves_the_stage_stale(project, undone):
    project.use_commands("deps: [rubric]", judge="echo new > rubric; WORK")
    project.write("rubric", "old\n")
    assert "the dep rubric changed while this stage ran" in project.loop()[1]
    project.use_commands("deps: [rubric]")
    if undone:
        project.write("rubric", "old\n")
    assert project.loop()[0] == ["1.judge"]
    assert project.loop()[0] == []


def test_a_case_edited_during_a_run_is_not_mixed_in_and_counts_next_time(project):
    project.use_commands(agent="sed s/blocked/clogged/ data/pump > new; mv new data/pump; WORK")
    project.loop()
    ran, shown = project.loop()
    assert ran == ["1.augment", "1.judge"]
    assert "the report changed" in shown
