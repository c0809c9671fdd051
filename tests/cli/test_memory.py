"""Runbooks, actions, recurring problems and drafts, through the commands."""

import json
from pathlib import Path

import pytest

import caseloop as api

STEPS = "## Diagnosis\n\nCheck the inlet gauge.\n\n## Mitigation\n\n```sh\npumpctl  flush\n```"
FILES = {
    "2030-01-05-pump.md": "# Pump loses flow\n\nThe pump rattles and its flow is low.\n\n"
    "Root cause: leaves blocked the inlet strainer.\n\nFix: Clean the strainer basket.\n\n"
    "## Action items\n\n- [x] Clean the basket\n- [ ] Fit a leaf guard (@ops)\n- Buy a spare basket",
    "2030-04-09-pump.md": "# Pump starves\n\nThe inlet gauge shows a deep vacuum.\n\n"
    "Root cause: silt had built up in the strainer basket.\n\nFix: Clean the inlet strainer basket.",
    "2030-09-01-pump.md": "# Pump runs dry\n\nThe pump whines.\n\n"
    "Root cause: a rag was caught in the inlet strainer.\n\nFix: Clean the strainer basket.",
    "2030-02-02-oven.md": "# Burnt biscuits\n\nThe oven overheats.\n\nRoot cause: a stuck relay.",
    "2030-03-03-lift.md": "# Lift stops\n\nThe lift halts.\n\nRoot cause: a frayed door cable.",
    "PumpFlowLow.md": f"# PumpFlowLow\n\n## Meaning\n\nThe flow is below its limit.\n\n{STEPS}",
}
PUMPS = ["2030-01-05-pump", "2030-04-09-pump", "2030-09-01-pump"]
RATTLE = "The pump rattles and its flow is low."
LEARN = "learn cases --out ckg.json --max-iters 1"


@pytest.fixture
def ask(caseloop):
    """Learns the files, and returns a function that gives a command's JSON lines."""
    Path("cases").mkdir()
    for name, text in FILES.items():
        Path("cases", name).write_text(text)
    caseloop(LEARN)

    def run(line, stdin=None):
        return list(
            map(json.loads, caseloop(f"{line} --ckg ckg.json --json", stdin=stdin).stdout.splitlines())
        )

    return run


def groups(ask):
    return [(group["cases"], group["suggested"]) for group in ask("recurring")]


def test_an_answer_has_the_runbook_and_what_was_left_undone(caseloop, ask):
    alert = json.dumps({"labels": {"alertname": "PumpFlowLow"}, "annotations": {"summary": RATTLE}})

    (answer,) = ask("diagnose -", alert)
    report = caseloop("diagnose --ckg ckg.json -", stdin=alert).stdout

    assert [(book["id"], book["steps"]) for book in answer["runbooks"]] == [("PumpFlowLow", STEPS)]
    assert [each["text"] for each in answer["open_actions"]] == [
        "Fit a leaf guard (@ops)",
        "Buy a spare basket",
    ]
    assert f"````markdown\n{STEPS}\n````" in report
    assert "Fit a leaf guard" in report
    assert "This may have happened three times" in report
    assert all("PumpFlowLow" not in cause["cases"] for cause in answer["causes"])


def test_a_runbook_is_listed_and_ignored_but_takes_no_cause(caseloop, ask):
    (book,) = (case for case in ask("list") if case["kind"] == "runbook")
    assert (book["id"], book["causes"], book["doubtful"]) == ("PumpFlowLow", [], False)
    assert STEPS in caseloop("show --ckg ckg.json PumpFlowLow").stdout
    assert "is a runbook" in caseloop("correct --ckg ckg.json PumpFlowLow --cause wear", 2).stderr

    caseloop("correct --ckg ckg.json PumpFlowLow --ignore")
    assert "pumpctl" not in Path("ckg.json").read_text()

    caseloop("undo --ckg ckg.json")
    assert ask("diagnose -", "PumpFlowLow")[0]["runbooks"][0]["steps"] == STEPS


def test_learning_again_fills_in_an_older_graph_and_follows_a_change_of_kind(caseloop, ask):
    graph = json.loads(Path("ckg.json").read_text())
    for entity in graph["entities"]:
        entity["attributes"].pop("actions", None)
    Path("old.json").write_text(json.dumps(graph))
    assert "lacks the actions of 5" in caseloop("actions --ckg old.json").stderr
    Path("cases/PumpFlowLow.md").write_text(FILES["PumpFlowLow.md"] + "\n\nRoot cause: a shut valve.")

    caseloop("augment --report cases --ckg old.json --output new.json")

    assert api.list_actions("new.json") == api.list_actions("ckg.json")
    assert api.show_case("new.json", "PumpFlowLow").kind == "incident"
    caseloop(f"{LEARN} --base-ckg ckg.json")
    Path("cases/PumpFlowLow.md").write_text(FILES["PumpFlowLow.md"])
    caseloop("augment --report cases --ckg new.json --output new.json")
    assert "shut valve" not in Path("new.json").read_text()


def test_eval_does_not_take_a_runbook_for_a_test_case(caseloop, ask):
    assert "PumpFlowLow" not in caseloop("eval cases --ckg ckg.json --json").output


def test_actions_say_only_what_is_written(caseloop, ask):
    blank = {"case": PUMPS[0], "owner": "", "due": "", "link": ""}

    assert ask("actions --open") == [
        blank | {"text": "Fit a leaf guard (@ops)", "done": False, "owner": "@ops"},
        blank | {"text": "Buy a spare basket", "done": None},
    ]
    assert "[x] Clean the basket" in caseloop("actions --ckg ckg.json").stdout
    assert ask("actions oven") == []
    assert 'no case "kettle"' in caseloop("actions --ckg ckg.json kettle", 2).stderr


def test_a_group_is_suggested_until_it_is_accepted_and_that_outlasts_a_rename(caseloop, ask):
    assert groups(ask) == [(PUMPS, True)]
    causes = [case["causes"] for case in ask("list")]

    caseloop(f"recurring --ckg ckg.json --accept {PUMPS[0]}")
    assert groups(ask) == [(PUMPS, False)]
    assert [case["causes"] for case in ask("list")] == causes
    assert ask("diagnose -", RATTLE)[0]["recurrence"]["text"] == "This has happened three times."

    Path(f"cases/{PUMPS[0]}.md").rename("cases/2030-01-05-leaves.md")
    Path("cases/2031-01-01-pump.md").write_text(FILES[f"{PUMPS[2]}.md"].replace("a rag", "a glove"))
    caseloop(LEARN)
    text = ask("diagnose -", RATTLE)[0]["recurrence"]["text"]
    assert text.startswith("This has happened three times, and may have happened four times")


def test_a_split_holds_and_each_step_is_undone_at_once(caseloop, ask):
    caseloop(f"recurring --ckg ckg.json --accept {PUMPS[0]}")
    caseloop(f"recurring --ckg ckg.json --split {PUMPS[2]}")
    caseloop(LEARN)
    assert groups(ask) == [(PUMPS[:2], False)]

    caseloop("undo --ckg ckg.json")
    assert groups(ask) == [(PUMPS, False)]
    caseloop("undo --ckg ckg.json")
    assert groups(ask) == [(PUMPS, True)]
    assert "is in no group" in caseloop("recurring --ckg ckg.json --split oven", 2).stderr


def test_cases_that_a_person_gave_one_cause_are_an_accepted_group(caseloop, ask):
    caseloop("correct --ckg ckg.json 2030-03-03-lift --same-as 2030-02-02-oven")

    assert (["2030-02-02-oven", "2030-03-03-lift"], False) in groups(ask)


def test_since_keeps_the_earlier_incidents_of_a_group(caseloop, ask):
    for since in ("2030", "2030-Q3", "2030-9", "2030/09/01", "'1 Sep 2030'"):
        assert [group["first"] for group in ask(f"recurring --since {since}")] == ["2030-01-05"]
    assert ask("recurring --since 2030-09-02") == []
    assert "is not a date" in caseloop("recurring --ckg ckg.json --since 2030-13", 2).stderr


def test_an_alert_is_drafted_finished_learnt_and_then_diagnosed(caseloop, ask):
    seen = f"{RATTLE}\n## Root cause\nThe shaft coupling clanks. password=hunter2hunter2"
    alert = {"labels": {"alertname": "PumpNoisy"}, "annotations": {"summary": seen}}
    pasted = json.dumps(alert | {"status": "resolved", "startsAt": "2031-02-03T04:05:06Z"})
    draft, file = caseloop("draft --ckg ckg.json -", stdin=pasted).stdout, Path("cases/noisy.md")
    assert "Not marked done: Fit a leaf guard" in draft
    assert "hunter2" not in draft

    before = ask("list")
    for unfinished in (
        draft,
        draft.replace("-->", "-->\nTBD").replace("## Impact", "## Impact\n\nNo water."),
    ):
        file.write_text(unfinished)
        assert "an unfinished draft" in caseloop(LEARN).output
        assert ask("list") == before

    file.write_text(draft.replace("-->", "-->\n\nThe shaft coupling had cracked."))
    caseloop("learn cases --out ckg.json")
    (case,) = ask("show noisy")
    assert (case["title"], case["date"], case["actions"]) == ("Pump Noisy", "2031-02-03", [])
    assert case["query"].startswith(f"Pump Noisy\n{RATTLE}\n")
    assert "leaf" not in json.dumps(case)
    (answer,) = ask("diagnose -", json.dumps(alert))
    assert "coupling had cracked" in answer["causes"][0]["label"]
