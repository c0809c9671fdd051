"""Three real reports: hard-wrapped, scanned, and in another language than their queries."""

import pytest

from caseloop.formats.agent_report import render_report
from caseloop.reader.cases import read_case
from caseloop.stages.judge.offline import judge
from learning import SHARED_DATA, ask, labels, learn, needs_shared_data

pytestmark = needs_shared_data


@pytest.fixture(scope="module")
def cases():
    return [read_case(SHARED_DATA / "reference" / "cases" / name) for name in ("first", "second", "third")]


@pytest.mark.parametrize("chained", [False, True])
def test_each_is_diagnosed_as_the_expert_did(cases, chained):
    graph, diagnoses = None, []
    for case in cases:
        graph = learn(case, base=graph if chained else None)
        diagnoses.append(ask(graph, case.query))
        verdict = judge(case, render_report(diagnoses[-1]))
        assert verdict.accuracy >= 9
        assert verdict.composite_score >= 8
    assert labels(graph, "RootCause") in (["CM", "MMDVFS OPP3"], ["MMDVFS OPP3", "CM"])
    first, second, third = diagnoses
    assert [(cause.label, "DDR" in cause.chain) for cause in first.claimed] == [("CM", True)]
    assert [each.label for each in first.ruled_out] == ["MMDVFS"]
    assert [each.label[:2] for each in second.claimed] == ["CM"]
    assert [each.label for each in second.involved] == ["PowerHal"]
    assert sorted(cause.label for cause in third.claimed) == ["CM", "MMDVFS OPP3"]


def test_the_first_graph_carries_over_and_knows_its_bounds(cases):
    graph = learn(cases[0])
    assert [cause.label for cause in ask(graph, cases[1].query).claimed] == ["CM"]
    assert ask(graph, "The web server returns 502 errors.\nCPU usage is at 95%.").abstained
