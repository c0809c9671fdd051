"""Projects in which 8ebd8cc (project-0.1.0) and 0ab1d94 ran these, on the examples pump.md and checkout.md:

    doit case_loop case=pump
    doit case_loop case=pump run_id=shelved dry_run_scores=5,6 max_iters=2 caveat_floor=0
    doit case_loop run_id=shelved max_iters=1
    caseloop learn data --out ckg.json
    caseloop verify spec.yaml

The absolute paths in each best.json were then pointed at /project. Never edit an archive: add another.
"""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import caseloop
from caseloop.formats.fixes import read_fixes
from caseloop.formats.graph import dump_graph, read_graph

PUMP = "Casing vibration is 11 mm/s. There is a crackling noise at the inlet."


@pytest.fixture(params=["0.1.0", "0ab1d94"])
def released(request, project, monkeypatch):
    shutil.rmtree(project.folder)
    with tarfile.open(Path(__file__).with_name(f"project-{request.param}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(project.folder)
    monkeypatch.chdir(project.folder)
    return project


def test_every_graph_and_fix_db_opens_whole(released):
    graphs = [Path("ckg.json"), *Path().rglob("candidate_ckg*.json")]
    databases = list(Path().rglob("*.db"))
    assert len(graphs) > 3 and databases
    for path in graphs:
        assert json.loads(dump_graph(read_graph(path))) == json.loads(path.read_bytes())
    for path in databases:
        with closing(sqlite3.connect(path)) as database:
            stored = database.execute("select fix_description from historical_fixes").fetchall()
        assert sorted((fix.fix_description,) for fix in read_fixes(path)) == sorted(stored)


def test_a_run_is_listed_and_resumed_and_loses_nothing(released):
    graph = released.artifact("ckg/candidate*", "pump")
    before = graph.read_bytes()
    assert "(planned)" not in released.doit("list case=pump")
    released.doit("case_loop case=pump")
    assert released.summary("pump")["decision"] == "ACCEPT"
    assert before in [path.read_bytes() for path in released.run_folder("pump").rglob(graph.name)]
    assert "Nothing to do" in released.doit("case_loop case=pump")


def test_a_shelved_iteration_is_restored(released):
    (shelved,) = released.run_folder("shelved").glob("history/0001/*/iterations/iter_0002")
    (shelved / "note.txt").write_text("from history")
    assert caseloop.run_loop("pump", run_id="shelved", max_iters=2).iterations == 2
    assert released.artifact("note.txt", "shelved", 2).read_text() == "from history"


def test_a_graph_and_its_fixes_diagnose(released):
    fixes = max(Path(".caseloop").rglob("*.db"))
    assert read_fixes(fixes)
    answer = released.doit(f"diagnose --ckg ckg.json --fix-db {fixes} data/pump.md", module="caseloop")
    assert "Clean the strainer basket" in answer


def test_a_graph_is_learnt_on_in_place(released):
    caseloop.learn(None, "ckg.json", base_ckg="ckg.json", retract=["checkout"])
    assert "strainer" in caseloop.diagnose("ckg.json", PUMP).causes[0].label


def test_a_ledger_still_holds_and_only_grows(released):
    ledger = Path("output/harness/runs/spec/evidence/ledger.md")
    before = ledger.read_text()
    assert "Nothing to do" in released.doit("verify spec=spec.yaml")
    released.doit("run -a verify spec=spec.yaml")
    assert ledger.read_text().startswith(before) and ledger.read_text() != before


def test_a_program_written_for_its_api(released):
    outcome = caseloop.learn("data", "ckg.json", base_ckg=None, max_iters=2, retract=(), project=".")
    assert (outcome.decision, outcome.reason) == ("ACCEPT", "accepted")
    assert 1 <= outcome.best_iter <= outcome.iterations
    graph = caseloop.load_graph(outcome.graph)
    assert isinstance(graph, caseloop.Graph) and graph.metadata
    assert {each.source for each in graph.relations} <= {each.id for each in graph.entities}

    diagnosis = caseloop.diagnose(graph, PUMP)
    assert isinstance(diagnosis, caseloop.Diagnosis) and not diagnosis.abstained
    cause = diagnosis.causes[0]
    assert "strainer" in cause.label and 0 < cause.confidence <= 1
    assert isinstance(cause.chain, tuple) and cause.evidence
    both = caseloop.diagnose("ckg.json", [PUMP, "Nobody answers the telephone."], project=".")
    assert [each.abstained for each in both] == [False, True]

    outcome = caseloop.run_loop("checkout", data="data/checkout.md", max_iters=5, base_case="pump")
    assert isinstance(outcome, caseloop.Outcome) and outcome.decision == "ACCEPT"
    assert (outcome.folder / "report.html").is_file()

    with pytest.raises(ValueError, match=r"absent\.json") as raised:
        caseloop.load_graph("absent.json")
    assert isinstance(raised.value, caseloop.InputError)
    assert all(
        issubclass(each, caseloop.CaseloopError) for each in (caseloop.InputError, caseloop.StageError)
    )
