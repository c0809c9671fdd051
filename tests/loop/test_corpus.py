import io
import json
import pickle
import signal

import pytest

from caseloop.config.settings import Settings
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError, StageError
from caseloop.formats.case import Case, Query
from caseloop.formats.graph import read_graph
from caseloop.loop.dispatch.jobs import agent_job, judge_job
from caseloop.loop.learning import learn
from caseloop.loop.outputs.terminal import Terminal
from caseloop.services.call import Call
from caseloop.stages.judge.submission import Submission
from learning import records

CORPUS = "data=cases.jsonl"
# Ends a script on the nth call of any stage, once.
ON_CALL = '[ "$(wc -l < calls)" -eq {} ] && {}; WORK'


@pytest.fixture
def corpus(project):
    project.write_cases("cases.jsonl", *records())
    return project


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_a_corpus_is_a_case_under_doit(corpus):
    assert "ACCEPT: 6 of 6 (100.0%) pass" in corpus.doit(f"case_loop case=case2 {CORPUS}")
    ids = [record["id"] for record in records()]
    for pattern, key in (("agent/agent_r*", "id"), ("agent/diag*", "id"), ("judge/*", "case_name")):
        path = corpus.artifact(pattern)
        assert (path.parts[-5], path.suffix) == ("corpus", ".jsonl")
        assert [line[key] for line in lines(path)] == ids
    assert corpus.summary()["scores"][0]["share"] == 1
    assert "Nothing to do" in corpus.doit("case_loop case=case2")


def test_a_corpus_is_a_case_under_orchastrator(corpus):
    line = "--data cases.jsonl --case-id all --start-from-scratch --run-id r --stop-pass-rate 0.5"
    assert "(needs 50%)" in corpus.doit(line, module="orchastrator.case_loop")
    assert json.loads((corpus.run_folder("r") / "corpus/best/best.json").read_text())["ranking"]["share"] == 1


def test_a_new_pass_rate_redoes_no_engine(corpus):
    corpus.loop(CORPUS)
    assert corpus.loop("stop_pass_rate=0.5")[0] == [
        "1.feedback",
        "1.stop_check",
        "2.feedback",
        "2.stop_check",
    ]


def test_twins_and_failures_are_capped_on_screen_and_whole_on_disk(project):
    twins = ({"id": f"t{n}", "report": "x", "query": "It hums.", "root_causes": [f"c{n}"]} for n in range(14))
    project.write_cases("cases.jsonl", *twins)
    _, shown = project.loop(CORPUS)
    assert shown.count("have the same query") == 5
    assert project.artifact("ckg/notes*").read_text().count("have the same query") == 13
    summary = project.summary()
    assert (summary["decision"], summary["reason"]) == ("ESCALATE", "plateau")
    assert f"and {len(summary['failures']) - 10} more, in summary.json" in shown


def test_with_nothing_observed_there_is_one_augment_and_no_score(project):
    project.write("notes/a.md", "Root cause: a blocked filter.")
    project.write("notes/photo.png", "")
    _, shown = project.loop("data=notes")
    summary = project.summary()
    assert (summary["decision"], summary["reason"]) == ("ACCEPT_WITH_CAVEATS", "unjudged")
    assert (summary["iterations"], summary["scores"]) == (1, [])
    assert "skipped notes/photo.png" in shown


def test_a_run_is_not_read_as_its_own_cases(project):
    with pytest.raises(InputError, match="holds the run's own folder"):
        project.loop("data=.")


@pytest.mark.parametrize(("stage", "call"), [("augment", 4), ("agent", 10), ("judge", 16)])
def test_a_kill_loses_only_the_call_in_hand(corpus, stage, call):
    corpus.use_commands(**{stage: ON_CALL.format(call, "kill -9 $PPID && exit 1")})
    corpus.doit(f"case_loop case=case2 {CORPUS}", status=-signal.SIGKILL)
    for journal in corpus.folder.rglob("*.calls.jsonl"):
        journal.write_bytes(journal.read_bytes() + b'\n{"key": "torn')
    assert "ACCEPT: 6 of 6" in corpus.loop()[1]
    assert (len(corpus.calls()), corpus.calls().count(stage)) == (19, 7)
    assert not list(corpus.folder.rglob("*.calls.jsonl"))


def test_a_failed_call_names_its_case_and_kept_calls_end_with_their_engine(corpus):
    corpus.use_commands(agent=ON_CALL.format(9, "exit 3"))
    with pytest.raises(StageError, match="agent failed: bearing0: the command exited with status 3"):
        corpus.loop(CORPUS)
    corpus.use_commands()
    corpus.loop()
    assert corpus.calls().count("agent") == 3 + 6


def test_a_budget_stops_a_pass_and_loses_nothing(corpus):
    corpus.use_commands(agent=ON_CALL.format(8, "sleep 1.5"))
    for _ in range(2):
        shown = corpus.doit(f"case_loop case=case2 {CORPUS} max_seconds=1.5", status=4)
        assert "max_seconds ran out after 2 of 6 cases" in shown
    summary = corpus.summary()
    assert (summary["reason"], summary["scores"], summary["best_iter"]) == ("budget", [], 1)
    assert "ACCEPT: 6 of 6" in corpus.loop("max_seconds=")[1]
    assert len(corpus.calls()) == 18


def test_a_command_gets_its_own_cases_feedback(corpus):
    corpus.use_commands(augment='[ -z "$4" ] || cp "$4" feedback.json; WORK')
    corpus.loop(f"{CORPUS} max_iters=2 stop_accuracy=10")
    assert list(json.loads((corpus.folder / "feedback.json").read_text())["per_case"]) == ["cable1"]


def test_cases_in_memory_are_learnt_silently_and_jobs_travel(tmp_path, capsys):
    cases = [Case(**record) for record in records()]
    result = learn(cases, tmp_path)
    assert (result.summary.decision, result.graphs[-1]) == ("ACCEPT", result.graph)
    assert capsys.readouterr() == ("", "")
    jobs = agent_job(Engines(Settings()), read_graph(result.graph)), judge_job(Engines(Settings()))
    diagnose, judge = (pickle.loads(pickle.dumps(job)).start(Call()) for job in jobs)
    assert judge(Submission(cases[0], diagnose(Query("q", cases[0].query)).report)).verdict.accuracy == 10


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_a_bar_only_on_a_terminal(monkeypatch, is_terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("time.monotonic", iter(range(0, 1000, 60)).__next__)
    out = io.StringIO()
    out.isatty = lambda: is_terminal
    terminal = Terminal(out)
    terminal.step_started("all.iter_0001.agent")
    terminal.progress("all.iter_0001.agent", 500, 1000)
    terminal.step_ended("all.iter_0001.agent", "done")
    monkeypatch.undo()
    assert "500/1,000" in out.getvalue()
    assert [mark in out.getvalue() for mark in ("[##########..........]", "\r", "\x1b")] == [is_terminal] * 3
