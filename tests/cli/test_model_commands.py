import json
from pathlib import Path

import pytest

from scripted_model import Fails


@pytest.fixture
def configured(caseloop, model, provider):
    stages = {stage: {"engine": provider} for stage in ("augment", "agent", "judge")}
    Path("loopconf.yaml").write_text(json.dumps({"stages": stages}))
    cases = [
        {
            "id": n,
            "report": f"Unit u{n % 2} died because part p{n % 2} broke.",
            "query": f"Unit u{n % 2} died on day {n + 1}.",
        }
        for n in range(4)
    ]
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    Path("one.md").write_text(cases[0]["report"])


def test_each_command_asks_the_model_and_says_what_it_spent(caseloop, configured, model):
    assert "Spent 240 tokens" in caseloop("augment --report cases.jsonl --init-empty --output g.json").stderr
    result = caseloop("diagnose --ckg g.json --cases cases.jsonl --json")
    labels = [json.loads(line)["causes"][0]["label"] for line in result.stdout.splitlines()]
    assert (labels, result.stderr) == (["part p0 broke", "part p1 broke"] * 2, "Spent 480 tokens.\n")
    assert "Composite 9 (A+)" in caseloop("judge --human-report one.md --agent-report one.md").stdout
    assert "ACCEPT" in caseloop("learn cases.jsonl --out learnt.json").stdout
    result = caseloop("eval cases.jsonl --folds 2 --json")
    assert json.loads(result.stdout)["top1"] == 1
    assert "Spent" in result.stderr
    assert model.kinds().count("augment") == 2  # the commands and the folds share one cache


def test_a_failure_writes_nothing(caseloop, configured, model):
    model.rule = lambda _: Fails(404, "No such model.")
    assert "No such model" in caseloop("augment --report one.md --init-empty --output out.json", 1).stderr
    caseloop("judge --human-report one.md --agent-report one.md --output out.json", 1)
    assert not Path("out.json").exists()
