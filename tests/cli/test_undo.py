import json
import shutil
from pathlib import Path

import pytest

import caseloop as api
from caseloop.documents.naming import named
from learning import FAULTS, records

EXAMPLES = Path(__file__).parents[2] / "data"
CKG = "graphs/ckg.json"
GRAVEL = "The pump sounds as if it is full of gravel."


@pytest.fixture
def learnt(caseloop):
    Path("cases").mkdir()
    for name in ("pump.md", "checkout.md", "freezer.md"):
        shutil.copy(EXAMPLES / name, "cases")
    caseloop(f"learn cases --out {CKG}")
    return api.show_case(CKG, "pump")


def test_corrections_are_taken_back_last_first_or_by_case(caseloop, learnt):
    api.correct(CKG, "pump", cause="a rag")
    api.confirm(CKG, "pump", f"{GRAVEL}\nIt shakes.")
    api.correct(CKG, "freezer", fix="Shut the door.")
    assert "pump (confirm: The pump sounds" in caseloop(f"undo --ckg {CKG} pump").output
    assert [each.kind for each in api.show_case(CKG, "pump").corrections] == ["cause"]
    assert [each.case for each in api.undo(CKG).corrections] == ["freezer"]
    assert "nothing to undo" in caseloop(f"undo --ckg {CKG} freezer", 2).output
    assert 'mean "pump"' in caseloop(f"undo --ckg {CKG} pmup", 2).output
    assert api.undo(CKG).case == learnt
    assert "nothing to undo" in caseloop(f"undo --ckg {CKG}", 2).output
    caseloop(f"learn cases --out {CKG}")
    assert api.show_case(CKG, "pump") == learnt


@pytest.mark.parametrize("meanwhile", ["", f"learn cases --out {CKG}", f"prune {CKG}", "move"])
def test_an_ignored_case_comes_back_at_once_with_what_was_said_of_it(
    caseloop, learnt, monkeypatch, meanwhile
):
    before = api.confirm(CKG, "pump", GRAVEL).case
    api.correct(CKG, "pump", ignore=True)
    assert "strainer" not in Path(CKG).read_text()
    if meanwhile == "move":  # as a clone of the project has it: elsewhere, and without the run
        shutil.rmtree("graphs/.caseloop")
        for name in ("graphs", "cases"):
            shutil.move(name, f"clone/{name}")
        monkeypatch.chdir("clone")
    elif meanwhile:
        caseloop(meanwhile)
    done = api.undo(CKG)
    assert (done.case, done.notes) == (before, ())
    assert api.diagnose(CKG, GRAVEL).claimed[0].cases == ("pump",)


def test_a_record_and_a_file_that_was_added_alone_come_back(caseloop, learnt, monkeypatch):
    Path("more.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records(1)))
    shutil.copy(EXAMPLES / "first", "first")
    for source in ("more.jsonl", "first"):
        caseloop(f"learn {source} --base-ckg {CKG} --out {CKG}")
    monkeypatch.chdir("graphs")
    for case in ("cable0", "first"):
        before = api.show_case("ckg.json", case)
        caseloop(f"learn --retract {case} --base-ckg ckg.json --out ckg.json")
        assert api.undo("ckg.json").case == before
    assert api.diagnose("ckg.json", FAULTS["loose cable"]).claimed[0].label == "loose cable"


def test_without_its_write_up_undo_gives_the_command_that_brings_a_case_back(caseloop, learnt):
    api.correct(CKG, "pump", ignore=True)
    shutil.move("cases/pump.md", "kept.md")
    Path("cases/pump.md").write_text("# Dark lobby\n\nThe lamps flickered.\n\nRoot cause: a loose wire.\n")
    said = " ".join(caseloop(f"undo --ckg {CKG}").output.split())
    assert "cases no longer holds it" in said
    assert "loose wire" not in Path(CKG).read_text()
    caseloop(said.partition("for FILE: caseloop ")[2].replace("FILE", "kept.md"))
    assert learnt.causes[0].label in [case.causes[0] for case in api.list_cases(CKG)]


@pytest.mark.parametrize(
    ("name", "case", "offered"),
    [
        ("PM-005", "2024-03-01-pm-5-logins", 1),
        ("pm 15", "PM015", 1),
        ("ＩＮＣ７", "outage", 1),
        ("logins", "", 2),
        ("slow log", "", 1),
        ("outgae", "", 1),
        ("?", "", 0),
    ],
)
def test_a_case_is_found_or_offered_by_the_name_that_people_give_it(name, case, offered):
    titles = {"2024-03-01-pm-5-logins": "Logins fail", "PM015": "Slow logins", "outage": "INC-7: Outage"}
    found = named(name, titles)
    assert (found.case, len(found.offered)) == (case, offered)
