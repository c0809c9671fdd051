import json
import sys
from pathlib import Path

import pytest

from caseloop.formats.graph import read_graph
from learning import FAULTS, claimed, labels, records

OUT = Path("ckg.json")
IN_PLACE = "--base-ckg ckg.json --out ckg.json"


def write_cases(name, *cases):
    Path(name).write_text("".join(json.dumps(case) + "\n" for case in cases))


def write_case(name, cause, query):
    Path(name).write_text(f"{query} Root cause: {cause}.\n\nE2E Test Query\n{query}\n")


def banked():
    return [case.id for case in read_graph(OUT).cases]


@pytest.fixture
def learnt(caseloop):
    write_cases("cases.jsonl", *records(1))
    return caseloop("learn cases.jsonl --out ckg.json").output


def test_it_learns_once(caseloop, learnt):
    assert "Training scores" in learnt
    assert claimed(read_graph(OUT), FAULTS["worn bearing"]) == ["worn bearing"]
    graph = OUT.read_bytes()
    OUT.unlink()
    assert "iter_0001" not in caseloop("learn cases.jsonl --out ckg.json").output
    assert OUT.read_bytes() == graph


def test_a_folder_may_hold_its_own_graph(caseloop):
    write_case("a.md", "worn bearing", FAULTS["worn bearing"])
    caseloop("learn . --out ckg.json")
    again = caseloop("learn . --out ckg.json").output
    assert "Nothing to do" in again
    assert "skipped" not in again


def test_cases_are_added_in_place_one_after_another(caseloop, learnt):
    for name, cause, query in (("a", "cracked seal", "Oil drips."), ("b", "bent fan", "The cowl rattles.")):
        write_case(f"{name}.md", cause, query)
        caseloop(f"learn {name}.md {IN_PLACE}")
        assert "Nothing to do" in caseloop(f"learn {name}.md {IN_PLACE}").output
    caseloop(f"learn a.md {IN_PLACE}")
    assert banked() == ["bearing0", "cable0", "filter0", "a", "b"]


def test_forgetting_blocks_acceptance_until_the_bad_case_is_retracted(caseloop, learnt):
    query = records(1)[0]["query"]
    bad = ({"id": f"bad{n}", "report": f"{query} Root cause: frost.", "query": query} for n in range(3))
    write_cases("bad.jsonl", *bad)
    shown = caseloop(f"learn bad.jsonl {IN_PLACE} --max-iters 2").output
    assert 'filter0: was "blocked filter", now "frost"' in shown
    assert "ACCEPT_WITH_CAVEATS" in shown

    caseloop(f"learn --retract bad0 --retract bad1 --retract bad2 {IN_PLACE}")
    assert claimed(read_graph(OUT), query) == ["blocked filter"]
    assert "bad0: ignored or retracted, so not learnt again" in caseloop(f"learn bad.jsonl {IN_PLACE}").output
    assert "frost" not in OUT.read_text()


def test_the_glossary_merges_and_renames_for_good(caseloop, learnt):
    Path("loopconf.yaml").write_text("glossary: terms.yaml")
    Path("terms.yaml").write_text("neglect: [worn bearing, loose cable]")
    assert "Regressions" not in caseloop(f"learn {IN_PLACE}").output
    assert sorted(labels(read_graph(OUT), "RootCause")) == ["blocked filter", "neglect"]
    write_cases("more.jsonl", *records(2))
    assert "ACCEPT: 6 of 6" in caseloop(f"learn more.jsonl {IN_PLACE}").output
    assert sorted(labels(read_graph(OUT), "RootCause")) == ["blocked filter", "neglect"]


def test_an_escalated_run_still_writes_its_best_graph(caseloop):
    write_cases("t.jsonl", *({"id": n, "report": "x", "query": "It hums.", "root_causes": n} for n in "pqr"))
    assert "Cases that do not pass" in caseloop("learn t.jsonl --out ckg.json", status=4).output
    assert banked() == ["p", "q", "r"]


def test_a_graph_that_is_written_over_is_kept(caseloop, learnt):
    OUT.write_text("my edits")
    assert "is kept in" in caseloop("learn cases.jsonl --out ckg.json").output
    assert [path.read_text() for path in Path(".caseloop/ckg.json/replaced").iterdir()] == ["my edits"]


def by_command(code):
    command = [sys.executable, "-S", "-c", f"import shutil, sys; shutil.copy(*sys.argv[1:3]); {code}"]
    stages = {"augment": {"command": [*command, "{base_ckg}", "{ckg}", "{case_id}"]}}
    Path("loopconf.yaml").write_text(json.dumps({"stages": stages}))


def test_an_edit_made_meanwhile_is_not_written_over(caseloop, learnt):
    by_command("open('ckg.json', 'w').write('my edits')")
    assert "changed while" in caseloop(f"learn cases.jsonl {IN_PLACE}", status=1).output
    assert OUT.read_text() == "my edits"


def test_a_command_is_not_given_a_retracted_case(caseloop, learnt):
    by_command("print(sys.argv[3], file=open('calls', 'a'))")
    caseloop(f"learn cases.jsonl --retract cable0 {IN_PLACE}")
    assert Path("calls").read_text().split() == ["filter0", "bearing0"]
    assert banked() == ["bearing0", "filter0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--out new.json", "give CASES"),
        ("absent --out new.json", "absent"),
        ("bad.jsonl --out new.json", "bad.jsonl: line 2"),
        ("cases.jsonl --out cases.jsonl", "would overwrite CASES"),
        ("cases.jsonl --out new.json --max-iters 0", "--max-iters must be"),
        ("cases.jsonl --out new.json --base-ckg new.json", "new.json"),
        ("--retract cabel0 --base-ckg ckg.json --out new.json", 'Did you mean "cable0"?'),
    ],
)
def test_bad_input_is_refused_before_any_work(caseloop, learnt, line, message):
    write_cases("bad.jsonl", records()[0], {"id": "x"})
    assert message in caseloop(f"learn {line}", status=2).output
    assert not list(Path().rglob("new.json"))
