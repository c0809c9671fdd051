"""Whole loops against the scripted server."""

import json
import signal
import threading
import time
from collections import Counter
from contextlib import chdir

import pytest

from caseloop.errors import InputError, StageError
from orchastrator.case_loop import CaseLoopConfig, run_case_loop
from scripted_model import HANGS, KEY, Fails, marks

pytest.importorskip("openai")

STAGES = ["augment", "agent", "judge"]
CORPUS = "data=cases.jsonl engine=openai"


def configure(project, **own):
    project.configure(f"stages: {json.dumps(dict.fromkeys(STAGES, own))}")


@pytest.fixture
def corpus(project):
    cases = [
        {"id": f"c{n}", "report": f"Unit u{n} died because part p{n} broke.", "query": f"Unit u{n} is dead."}
        for n in range(6)
    ]
    project.write_cases("cases.jsonl", *cases)


def test_a_loop_is_accepted_and_no_request_is_repeated(project, model, provider):
    configure(project, input_price=10, output_price=50)
    _, shown = project.loop(f"engine={provider}")
    summary = project.summary()
    assert (summary["decision"], model.kinds()) == ("ACCEPT", STAGES)
    assert [(each["tokens"], each["cost"]) for each in summary["spend"].values()] == [(120, 0.002)] * 3
    assert shown.count("120 tokens, cost 0.0020") == 3
    assert "Spent: 360 tokens, cost 0.0060" in shown
    assert model.requests[0].key == KEY

    assert project.loop()[0] == []
    assert "Spent: 0 tokens" in project.loop(f"engine={provider} run_id=another")[1]
    assert model.kinds() == STAGES
    assert not any(KEY.encode() in path.read_bytes() for path in project.folder.rglob("*") if path.is_file())


def test_only_what_can_change_a_reply_makes_a_stage_stale(project, model, monkeypatch):
    project.write("mine.md", "Be fair.")
    project.configure("stages: {judge: {engine: openai, prompt: mine.md}}")
    project.loop()
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    project.configure("stages: {judge: {engine: openai, prompt: mine.md, concurrency: 9, input_price: 1}}")
    assert project.loop()[0] == []
    project.write("mine.md", "Be harsh.")
    ran, shown = project.loop()
    assert ran == ["1.judge"]
    assert "the prompt changed" in shown


def test_a_forced_stage_bypasses_the_cache_and_refreshes_it(project, model):
    project.loop("engine=openai")
    model.script = [marks(10)]
    assert "accuracy 10" in project.doit("run -a -s case2.iter_0001.judge")
    assert "accuracy 10" in project.loop("engine=openai run_id=another")[1]
    assert model.kinds() == [*STAGES, "judge"]


def test_calls_overlap_within_the_limit_and_results_keep_their_order(project, model, corpus):
    together, running, peak = threading.Barrier(3, timeout=30), [], []

    def rule(request):
        running.append(request)
        peak.append(len(running))
        time.sleep(0.02 * together.wait())
        running.remove(request)

    model.rule = rule
    configure(project, concurrency=3)
    project.loop(CORPUS)
    assert (project.summary()["decision"], max(peak)) == ("ACCEPT", 3)
    found = map(json.loads, project.artifact("agent/diagnosis*").read_text().splitlines())
    assert [(each["id"], each["causes"][0]["label"]) for each in found] == [
        (f"c{n}", f"part p{n} broke") for n in range(6)
    ]


def test_equal_requests_at_the_same_time_are_paid_for_once(project, model):
    report = "The unit stopped answering. It died because it broke."
    project.write_cases("cases.jsonl", *({"id": n, "report": report} for n in range(4)))
    model.rule = lambda _: time.sleep(0.1)
    project.loop(CORPUS)
    assert model.kinds() == STAGES


def test_augment_is_told_what_was_missed_and_the_first_reading_never_sees_the_query(project, model):
    missed = marks(3) | {"root_cause_accuracy": {"score": 3, "missing": ["a torn filter mesh"]}}
    model.rule = lambda request: missed if request.kind == "judge" else None
    project.loop("engine=openai max_iters=2")
    first, second = (request for request in model.requests if request.kind == "augment")
    assert list(first.material) == ["report"]
    assert not any(seen in json.dumps(first.body) for seen in ("0 L/min", "Inlet pressure"))
    assert "a torn filter mesh" in second.material["feedback"]["missed"]
    assert ["feedback" in request.system for request in (first, second)] == [False, True]


@pytest.mark.parametrize("limit", ["max_tokens=960", "max_cost=0.016"])
def test_a_spent_budget_stops_the_loop_until_it_is_raised(project, model, corpus, limit):
    configure(project, concurrency=1, input_price=10, output_price=50)
    for _ in range(2):
        assert "ran out after 2 of 6 cases" in project.loop(f"{CORPUS} {limit}")[1]
        summary = project.summary()
        assert (summary["decision"], summary["reason"], len(model.requests)) == ("ESCALATE", "budget", 8)
        assert [each.get("tokens") for each in summary["spend"].values()] == [720, 240, None]
    assert "Spent: 2,160 tokens" in project.loop("max_tokens= max_cost=")[1]
    assert (project.summary()["decision"], len(model.requests)) == ("ACCEPT", 18)


def test_a_failure_names_its_case_keeps_the_rest_and_counts_as_spent(project, model, corpus):
    model.rule = lambda request: "No." if "u1 died" in request.material.get("expert_report", "") else None
    with pytest.raises(StageError, match=r"judge failed: c1: .* no valid reply"):
        project.loop(CORPUS)
    assert not list(project.folder.rglob("judge_result*"))
    model.rule = lambda _: None
    project.loop()
    assert model.kinds().count("judge") == 6 + 3
    assert project.summary()["spend"]["judge"]["tokens"] == 9 * 120


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "options", "stage"),
    [(signal.SIGKILL, "", "augment"), (signal.SIGINT, "", "agent"), (signal.SIGTERM, "-n 2", "judge")],
)
def test_a_killed_run_repeats_no_finished_request(project, model, corpus, provider, number, options, stage):
    hung = threading.Semaphore(0)
    answered = []

    def rule(request):
        if request.kind == stage and sum(each.kind == stage for each in answered) >= 3:
            hung.release()
            return HANGS
        answered.append(request)
        return None

    model.rule = rule
    configure(project, concurrency=2)
    process = project.start(f"{options} case_loop case=case2 data=cases.jsonl engine={provider}")
    try:
        assert hung.acquire(timeout=60) and hung.acquire(timeout=60)
        process.send_signal(number)
        output, _ = process.communicate(timeout=20)
    finally:
        process.kill()
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number), output
    assert "Traceback" not in output

    model.rule = answered.append
    project.loop()
    assert project.summary()["decision"] == "ACCEPT"
    assert list(Counter(json.dumps(request.body) for request in answered).values()) == [1] * 18


def test_a_failed_stage_is_status_1(project, model):
    model.script = [Fails(401, KEY)]
    output = project.doit("case_loop case=case2 engine=openai", status=1)
    assert "Set OPENAI_API_KEY" in output
    assert KEY not in output


@pytest.mark.parametrize(
    ("own", "line", "message"),
    [
        ({"base_url": "http://127.0.0.1:1/v1"}, "", 'a base_url but no "model"'),
        ({"base_url": "me:secret@127.0.0.1", "model": "m"}, "", "base_url is not a URL"),
        ({"base_url": "http://me:secret/x@127.0.0.1", "model": "m"}, "", "base_url is not a URL"),
        ({"prompt": "absent.md"}, "", "absent.md"),
        ({"samples": 3}, "", "only the judge"),
        ({"concurrency": 0}, "", "concurrency must be a whole number from 1"),
        ({"input_price": 1}, "max_cost=5", "max_cost cannot be kept without prices"),
    ],
)
def test_bad_settings_are_refused_before_any_folder_is_made(project, model, own, line, message):
    configure(project, **own)
    with pytest.raises(InputError, match=message) as refusal:
        project.loop(f"engine=openai {line}")
    assert "secret" not in str(refusal.value)
    assert not (project.folder / "output").exists()


def test_a_missing_key_or_sdk_is_refused_before_any_folder_is_made(project, model, provider, monkeypatch):
    from caseloop.services.llm import endpoint

    # The scripted server stands in for the hosted one, which alone must have a key.
    monkeypatch.setitem(endpoint.PROVIDERS, provider, endpoint.Provider(model.url(provider), "m"))
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    with pytest.raises(InputError, match=f"Set {provider.upper()}_API_KEY in the environment or in .env"):
        project.loop(f"engine={provider}")
    monkeypatch.setattr(endpoint, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=f"pip install {provider}"):
        project.loop(f"engine={provider}")
    assert not (project.folder / "output").exists()
    project.loop(f"engine={provider} dry_run=1")
    assert not model.requests


def test_judge_provider_needs_only_a_key_in_dot_env(project, model, monkeypatch):
    pytest.importorskip("anthropic")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    project.write(".env", "ANTHROPIC_API_KEY=from-the-file\n")
    project.configure(
        f"stages: {{judge: {{engine: openai, model: theirs, base_url: '{model.url('openai')}'}}}}"
    )
    config = CaseLoopConfig(
        case_id="pump", data_path="data/pump", start_from_scratch=True, judge_provider="anthropic"
    )
    with chdir(project.folder):
        assert json.loads((run_case_loop(config) / "summary.json").read_text())["decision"] == "ACCEPT"
    (request,) = model.requests
    assert (request.kind, request.key) == ("judge", "from-the-file")
    assert request.body["model"].startswith("claude")
    assert request.path.count("/v1") == 1
