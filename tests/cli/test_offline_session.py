"""The commands in a row, on the example cases, with the default engines."""

import json
from pathlib import Path

import pytest

from caseloop.formats.diff import Diff, read_diff
from caseloop.formats.fixes import read_fixes
from caseloop.formats.verdict import read_verdict


@pytest.fixture
def learnt(caseloop, examples):
    caseloop("augment --report data/pump.md --init-empty --output g.json --diff d.json --fix-db-out f.db")


def test_learning_a_case_again_changes_nothing(caseloop, learnt):
    assert read_diff(Path("d.json")).added_entities
    before = Path("g.json").read_bytes(), read_fixes(Path("f.db"))
    in_place = "--ckg g.json --output g.json --fix-db f.db --fix-db-out f.db"
    assert "unchanged" in caseloop(f"augment --report data/pump.md --diff d.json {in_place}").stderr
    assert read_diff(Path("d.json")) == Diff()
    assert (Path("g.json").read_bytes(), read_fixes(Path("f.db"))) == before


def test_a_diagnosis_passes_against_its_own_report_and_fails_against_another(caseloop, learnt):
    Path("a.md").write_bytes(caseloop("diagnose --ckg g.json --fix-db f.db data/pump.md").stdout_bytes)
    for name in ("pump", "checkout"):
        caseloop(f"judge --human-report data/{name}.md --agent-report a.md --output {name}.json")
    assert read_verdict(Path("pump.json")).accuracy >= 9
    assert read_verdict(Path("checkout.json")).accuracy < 5


def test_many_queries_get_one_json_line_each(caseloop, learnt):
    observed = Path("data/pump.md").read_text("utf-8").split("(judgement-free):")[1]
    records = [{"id": 1, "query": observed}, {"id": "web", "query": "The web server returns HTTP 502."}]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, records)))
    known, unknown = map(
        json.loads, caseloop("diagnose --ckg g.json --cases q.jsonl --json").stdout.splitlines()
    )
    assert (known["id"], known["abstained"], unknown["id"], unknown["abstained"]) == ("1", False, "web", True)
    assert "strainer" in known["causes"][0]["label"] and known["causes"][0]["cases"] == ["pump"]
    assert known["causes"][0].keys() >= {"confidence", "evidence", "chain", "fixes"}
    assert known.keys() >= {"ruled_out", "unexplained"}
