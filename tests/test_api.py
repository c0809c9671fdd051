import subprocess
import sys

import pytest

import caseloop
from learning import FAULTS, records


@pytest.fixture
def learnt(project):
    cases = project.write_cases("many.jsonl", *records())
    return caseloop.learn(cases, project.folder / "ckg.json", project=project.folder)


def test_what_is_learnt_diagnoses_one_query_or_many_in_silence(learnt, capsys):
    assert (learnt.decision, learnt.reason, learnt.graph.name) == ("ACCEPT", "accepted", "ckg.json")
    assert (learnt.folder / "report.html").exists()
    graph = caseloop.load_graph(str(learnt.graph))
    assert [each.causes[0].label for each in caseloop.diagnose(graph, FAULTS.values())] == list(FAULTS)
    assert caseloop.diagnose(learnt.graph, "Nobody answers the telephone.").abstained
    assert capsys.readouterr() == ("", "")


def test_one_id_can_be_retracted_in_place(learnt):
    caseloop.learn(None, learnt.graph, base_ckg=learnt.graph, retract="cable0", project=learnt.folder)
    assert caseloop.show_case(learnt.graph, "cable0").ignored


def test_a_loop_is_the_same_run_as_under_doit(project):
    outcome = caseloop.run_loop("case2", project=project.folder, base_case="case1", max_iters=2)
    assert (outcome.decision, outcome.folder) == ("ACCEPT", project.run_folder("case2"))
    assert project.doit("case=case2").count("Nothing to do") == 2


def test_an_escalation_is_a_result(project):
    outcome = caseloop.run_loop("case2", project=project.folder, dry_run_scores=[3, 5, 4], max_iters=3)
    assert (outcome.decision, outcome.iterations, outcome.best_iter) == ("ESCALATE", 3, 2)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: caseloop.run_loop("case2", max_iter=2), "max_iters"),
        (lambda: caseloop.run_loop("case1,case2"), "one case"),
        (lambda: caseloop.run_loop("case2", verify=True), "doit alone"),
        (lambda: caseloop.run_loop("case2", project="nowhere"), "no such folder"),
        (lambda: caseloop.learn(None, "ckg.json"), "Give cases"),
        (lambda: caseloop.learn("data", "data"), "overwrite"),
        (lambda: caseloop.diagnose(caseloop.Graph(), " "), "no observations"),
        (lambda: caseloop.load_graph("absent.json"), "absent.json"),
    ],
)
def test_bad_input_raises_before_any_work(project, monkeypatch, call, said):
    monkeypatch.chdir(project.folder)
    with pytest.raises(caseloop.InputError, match=said):
        call()
    assert not (project.folder / "output").exists()


def test_a_failed_stage_raises_and_the_same_call_resumes(project):
    project.use_commands(judge="test -e mended && WORK")
    with pytest.raises(caseloop.StageError, match="judge failed"):
        caseloop.run_loop("case2", project=project.folder)
    project.write("mended", "")
    assert caseloop.run_loop("case2", project=project.folder).decision == "ACCEPT"
    assert project.calls() == ["augment", "agent", "judge", "judge"]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, caseloop; print(sorted(name for name in sys.modules if 'caseloop' in name))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True)
        == "['caseloop', 'caseloop.errors']\n"
    )
