import json

import pytest

from orchastrator.feedback_adapter import judge_result_to_feedback, main, normalize_missing_element

VERDICT = {
    "composite_score": 8.2,
    "dimensions": [{"name": "Root Cause Accuracy", "score": 9, "missing_elements": ["clog (minor)", "clog"]}],
}
ARGUMENTS = {"run_id": "r", "iter_num": 2, "case_id": "a", "stop_accuracy": 9, "stop_overall": 8}


@pytest.fixture(autouse=True)
def glossary(project, monkeypatch):
    project.write("terms.yaml", "blockage: [clog]")
    project.configure("glossary: terms.yaml")
    monkeypatch.chdir(project.folder)


def test_elements_fold_by_the_projects_glossary():
    assert normalize_missing_element("  Clog (of the inlet) ") == "blockage"


def test_the_function_and_the_command_agree(project):
    feedback = judge_result_to_feedback(VERDICT, **ARGUMENTS)
    assert feedback["stop_reached"]
    assert feedback["per_case"]["a"]["dimensions"][0]["missing_elements"] == ["blockage"]
    project.write("v.json", json.dumps(VERDICT))
    assert main(["--judge=v.json", "--out=new/f.json", "--case-id=a", "--iter-num=2", "--run-id=r"]) == 0
    assert json.loads((project.folder / "new/f.json").read_text()) == feedback


def test_an_absent_score_is_an_error():
    with pytest.raises(ValueError, match="composite_score"):
        judge_result_to_feedback({"dimensions": VERDICT["dimensions"]}, **ARGUMENTS)
