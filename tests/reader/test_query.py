import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import caseloop
from caseloop.reader.query import MAX_LINES, observations, parse_query
from caseloop.reader.records import read_queries

FIRING = {
    "status": "firing",
    "labels": {"alertname": "HVACFanStalled", "room": "archive", "severity": "page"},
    "annotations": {"summary": "Airflow is 0 m/s. https://wiki.example/fan", "runbook_url": "wiki/fan"},
    "generatorURL": "https://metrics.example/graph",
    "startsAt": "2021-05-03T10:00:00Z",
}
RESOLVED = {"status": "resolved", "labels": {"alertname": "DoorOpen"}}
PLAIN = "HVAC Fan Stalled\nAirflow is 0 m/s.\narchive\nRunbook: wiki/fan"


@pytest.mark.parametrize(
    "payload",
    [
        {"status": "firing", "receiver": "desk", "alerts": [RESOLVED, FIRING, FIRING]},
        {"alerts": [{"labels": FIRING["labels"]}], "commonAnnotations": FIRING["annotations"]},
        [FIRING | {"status": {"state": "active"}}],
        FIRING,
    ],
)
def test_firing_alerts_become_plain_lines(payload):
    assert parse_query(json.dumps(payload, indent=2), "f") == PLAIN


def test_many_queries_may_be_alerts_too(tmp_path):
    (tmp_path / "q.jsonl").write_text(json.dumps({"id": 1, "query": json.dumps({"alerts": [FIRING]})}))
    assert read_queries(tmp_path / "q.jsonl")[0].query == PLAIN


def test_resolved_alerts_get_an_abstention(tmp_path):
    (tmp_path / "a.md").write_text("The door was open.\nRoot cause: broken latch.")
    graph = caseloop.learn(tmp_path / "a.md", tmp_path / "ckg.json", project=tmp_path).graph
    assert caseloop.diagnose(graph, json.dumps({"alerts": [RESOLVED]}), project=tmp_path).abstained


@pytest.mark.parametrize(
    "query", ["Flow is low.", "Load is 1.\nLoad is 2.\nLoad is 3.", '{"level": "error"}', "[1]", "[warn] hot"]
)
def test_an_ordinary_query_is_unchanged(query):
    assert observations(query) == query


def test_a_long_log_keeps_the_first_and_last_of_each_kind_of_line():
    log = [f"10:{n % 60:02} job {n:08x} took {n} ms" for n in range(5000)]
    log.insert(2500, "the tray is jammed")
    assert observations("\n".join(log)).split("\n") == [log[0], "the tray is jammed", log[-1]]


def test_trouble_survives_in_a_log_that_never_repeats():
    names = ("".join(chr(ord("k") + int(digit)) for digit in str(n)) for n in range(5000))
    kept = observations("\n".join(["ERROR tray jammed", *(f"saw {name}" for name in names)])).split("\n")
    assert kept[0] == "ERROR tray jammed" and len(kept) == MAX_LINES


def test_a_log_that_lost_its_line_breaks_keeps_its_trouble():
    calm = "job 1 took 2 ms " * 5000
    assert "ERROR" in observations(f"{calm}ERROR tray jammed {calm}")


keys = st.sampled_from(["alerts", "labels", "annotations", "status", "alertname"])
values = st.recursive(st.none() | st.text(max_size=5), lambda x: st.lists(x) | st.dictionaries(keys, x))


@given(values)
def test_any_json_gives_text(value):
    assert isinstance(observations(json.dumps(value)), str)
