import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.evaluation.figures import add_up
from caseloop.evaluation.trials import Trial, split
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import Cause, Diagnosis
from caseloop.formats.glossary import Glossary

SIGNS = {
    "a worn belt": "The drum squeals and turns slowly.",
    "a blocked drain": "Water stays in the tub after the rinse.",
    "a broken heater": "The water is cold on a hot wash.",
}


def records(rooms):
    return [
        {
            "id": f"{room}{n}",
            "report": f"It stood in the {room}. The root cause was {cause}.",
            "query": f"{sign}\nIt is in the {room}.",
        }
        for room in rooms
        for n, (cause, sign) in enumerate(SIGNS.items())
    ]


def write(rows):
    Path("t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def graph(caseloop):
    write(records(["attic", "cellar"]))
    caseloop("augment --report t.jsonl --init-empty --output ckg.json")


def test_held_out_cases_are_scored_by_the_cause_in_their_report(caseloop, graph):
    rows = records(["garage"])
    rows[0]["report"] = "The root cause was that the belt was worn."
    rows[1]["root_causes"] = ["broken heater"]
    rows += [
        {"id": "new", "report": "Root cause: a flat tyre.", "query": "My bicycle wobbles downhill."},
        {"id": "mute", "report": "Root cause: a worn belt."},
    ]
    write(rows)
    figures = json.loads(caseloop("eval t.jsonl --ckg ckg.json --json").stdout)
    assert (figures["cases"], figures["top1"], figures["abstained"]) == (4, 0.5, 0.25)
    assert [(each["expected"], each["diagnosed"]) for each in figures["confusions"]] == [
        ("broken heater", "blocked drain")
    ]
    assert (figures["unknown_cause"], figures["not_scored"], figures["learnt_from"]) == (
        ["new"],
        ["mute"],
        [],
    )


def test_a_case_that_was_learnt_from_is_warned_of_under_any_id(caseloop, graph):
    rows = records(["attic"])
    rows[2]["id"] = "renamed"
    write(rows)
    result = caseloop("eval t.jsonl --ckg ckg.json")
    assert "2 test cases also learnt from" in result.stderr
    assert "that was learnt from: renamed." in result.stderr
    assert "100.0%" in result.stdout


def test_folds_never_test_what_they_learnt(caseloop, tmp_path):
    rows = [
        *records(["attic", "cellar", "garage"]),
        {"id": "once", "report": "Cause: mice.", "query": "Gnawed."},
    ]
    write(rows)
    figures = json.loads(caseloop("eval t.jsonl --folds 3 --json").stdout)
    assert (figures["top1_first_iteration"], figures["top1"]) == (0, 0.9)  # only the queries tell the signs
    assert (figures["unknown_cause"], figures["learnt_from"]) == (["once"], [])
    assert [path.name for path in tmp_path.iterdir()] == ["t.jsonl"]


@pytest.mark.parametrize(
    ("options", "said"),
    [("", "either --ckg"), ("--folds 1", "--folds"), ("--folds 4", "4 folds need 4 cases")],
)
def test_what_cannot_be_measured_is_refused(caseloop, options, said):
    write(records(["attic"]))
    result = caseloop(f"eval t.jsonl {options}", status=2)
    assert result.stdout == ""
    assert said in result.stderr


@given(st.lists(st.sampled_from("xyz"), min_size=4, max_size=20), st.integers(2, 4), st.randoms())
def test_folds_share_out_each_cause_evenly_in_any_order(labels, folds, chance):
    cases = [Case(f"{label}{n}", "Report.", "Query.", (label,)) for n, label in enumerate(labels)]
    parts = split(cases, folds, Glossary())
    assert sorted(name for part in parts for name in part) == sorted(case.id for case in cases)
    for label in labels:
        counts = [sum(name[0] == label for name in part) for part in parts]
        assert max(counts) - min(counts) <= 1
    assert split(chance.sample(cases, len(cases)), folds, Glossary()) == parts


def test_figures_count_an_abstention_as_wrong_and_keep_it_out_of_calibration():
    def trial(confidence, *ranked, abstained=False):
        causes = tuple(Cause(label, confidence) for label in ranked)
        return Trial(Diagnosis("id", abstained, causes), ("A",))

    figures = add_up([trial(1, "A"), trial(0.8, "B", "A"), trial(0.4, "a"), trial(0.9, "A", abstained=True)])
    assert (figures.top1, figures.top3, figures.confident, figures.confident_accuracy) == (
        0.5,
        0.75,
        0.5,
        0.5,
    )
    assert [(band.low, band.accuracy) for band in figures.calibration] == [(0, 1), (0.8, 0), (0.95, 1)]
    assert figures.calibration_error == round((0.6 + 0.8) / 3, 4)


def test_write_ups_without_queries_are_tested_on_passages_that_are_held_out(caseloop):
    told = ({"id": c, "report": f"{s} Next day: {s.lower()}\n\nRoot cause: {c}."} for c, s in SIGNS.items())
    write(list(told))
    figures = json.loads(caseloop("eval t.jsonl --folds 3 --json").stdout)
    assert (figures["cases"], figures["top1"], figures["learnt_from"]) == (3, 1, [])
