"""A judge command whose scores do not run from 0 to 10."""

import json
from pathlib import Path

import pytest

from caseloop.config.loopconf import parse_settings
from caseloop.errors import InputError, StageError


def scoring(score):
    verdict = {"composite_score": score, "dimensions": [{"name": "Root Cause Accuracy", "score": score}]}
    return f"echo '{json.dumps(verdict)}' > \"$1\""


def test_scores_of_at_most_one_suggest_a_scale_and_declaring_it_redoes_the_judge(project):
    project.use_commands(judge=scoring(0.92))
    assert '"scale: 1"' in project.loop("max_iters=1")[1]
    project.use_commands("scale: 1", judge=scoring(0.92))
    ran, shown = project.loop()
    assert ran[0] == "1.judge"
    assert "ACCEPT: iteration 1 reached accuracy 9.2" in shown


@pytest.mark.parametrize(
    ("more", "score", "recorded"), [("scale: 1", 0.057, 0.57), ("scale: 100", 57, 5.7), ("", 2, 2)]
)
def test_a_low_score_on_a_known_scale_is_exact_and_gets_no_hint(project, more, score, recorded):
    project.use_commands(more, judge=scoring(score))
    assert "scale: 1" not in project.loop("max_iters=1")[1]
    assert (project.summary()["decision"], project.summary()["scores"][0]["overall"]) == (
        "ESCALATE",
        recorded,
    )


@pytest.mark.parametrize(("score", "message"), [(7, "scale is from 0 to 1"), (True, "composite_score")])
def test_a_score_off_the_scale_is_a_failure(project, score, message):
    project.use_commands("scale: 1", judge=scoring(score))
    with pytest.raises(StageError, match=message):
        project.loop()


@pytest.mark.parametrize("stages", [{"agent": {"scale": 1}}, {"judge": {"scale": 1}}])
def test_only_a_judge_command_has_a_scale(stages):
    with pytest.raises(InputError, match='"scale"'):
        parse_settings({"stages": stages}, Path(), "f")
