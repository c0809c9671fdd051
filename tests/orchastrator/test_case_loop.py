import json

import pytest

from orchastrator.case_loop import CaseLoopConfig, main, run_case_loop


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    defaults = {"run_id": "t", "case_id": "case2", "data_path": "data/pump", "dry_run": True}
    return lambda **given: run_case_loop(CaseLoopConfig(**defaults | {"start_from_scratch": True} | given))


def load(folder, pattern):
    (path,) = folder.glob(pattern)
    return json.loads(path.read_text())


def iterations(folder):
    return sorted(path.name for path in folder.glob("case_02/iterations/*"))


def test_t1_an_existing_run_is_not_overwritten(run):
    folder = run()
    with pytest.raises(FileExistsError):
        run()
    assert run(resume=True) == folder


def test_t2_meeting_the_thresholds_stops_at_once(run):
    folder = run(judge_provider="openai")
    assert iterations(folder) == ["iter_0001"]
    feedback = load(folder, "case_02/iterations/iter_0001/feedback/feedback_iter_0001_case_02.json")
    assert (feedback["accuracy_score"], feedback["average_score"], feedback["stop_reached"]) == (9, 8, True)


@pytest.mark.parametrize("stop", [3, 5])
def test_t3_iterations_go_on_until_the_stop(run, stop):
    assert iterations(run(dry_run_stop_iter=stop)) == [f"iter_000{n + 1}" for n in range(stop)]


def test_t4_the_first_candidate_contains_the_base(run, project):
    base = {
        "entities": [{"id": name, "type": "Symptom", "label": "堵塞", "own": 1} for name in "ab"],
        "relations": [{"source": "a", "target": "b", "type": "CAUSES"}],
        "metadata": {},
    }
    folder = run(start_from_scratch=False, base_ckg_path=project.write("base.json", json.dumps(base)))
    assert load(folder, "inputs/base_ckg_snapshot.json") == base
    candidate = load(folder, "case_02/iterations/iter_0001/ckg/candidate*")
    assert (candidate["entities"][:2], candidate["relations"]) == (base["entities"], base["relations"])


def test_t4_scratch_is_the_canonical_empty_graph(run):
    assert load(run(), "inputs/base_ckg_snapshot.json") == {"entities": [], "relations": [], "metadata": {}}


def test_the_best_iteration_need_not_be_the_last(run):
    scores = [{"accuracy": score, "overall": 7, "chain": 5} for score in (6, 8, 7)]
    best = load(run(max_iters=3, dry_run_judge_scores=scores), "case_02/best/best.json")
    assert (best["best_iter"], best["ranking"]["accuracy"]) == (2, 8)
    assert not list(run(run_id="u", select_best=False).glob("*/best"))


@pytest.mark.parametrize(
    ("earlier", "smaller_diff", "best"),
    [(True, True, 1), (True, False, 1), (False, True, 2), (False, False, 3)],
)
def test_a_tie_is_broken_as_asked(run, project, earlier, smaller_diff, best):
    node = '{"id": "%s", "type": "Symptom", "label": "low flow"}'
    for iteration, names in enumerate(("ab", "ab", "abc"), 1):
        nodes = ", ".join(node % name for name in names)
        project.write(f"graphs/{iteration}", f'{{"entities": [{nodes}], "relations": []}}')
    project.use_commands(augment='cp "graphs/$(grep -c augment calls)" "$1"')
    ties = {"best_tiebreak_prefer_earlier_iter": earlier, "best_tiebreak_prefer_smaller_diff": smaller_diff}
    folder = run(dry_run=False, max_iters=3, stop_overall=10, **ties)
    assert (
        load(folder, "case_02/best/best.json")["best_iter"]
        == load(folder, "summary.json")["best_iter"]
        == best
    )


def test_one_start_is_needed(run):
    with pytest.raises(ValueError, match="exactly one"):
        run(start_from_scratch=False)


def test_the_command_gives_a_status(run, capsys):
    arguments = ["--data=data/pump", "--case-id=pump", "--start-from-scratch", "--dry-run", "--run-id=x"]
    assert main(arguments) == 0
    assert "ACCEPT" in capsys.readouterr().out
    assert main(arguments) == 2
    assert "--resume" in capsys.readouterr().err
