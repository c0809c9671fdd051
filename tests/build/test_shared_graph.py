from contextlib import closing
from pathlib import Path

import pytest

import caseloop
from caseloop.build.workspace import Workspace


@pytest.fixture
def learnt(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    outcome = caseloop.learn("data", "graphs/ckg.json")
    Path("link.json").symlink_to("graphs/ckg.json")
    return outcome


def test_a_link_to_a_graph_meets_the_same_lock(learnt):
    with closing(Workspace(learnt.folder)), pytest.raises(caseloop.CaseloopError, match="in use") as raised:
        caseloop.learn("data", "link.json", base_ckg="link.json")
    assert "run id" not in str(raised.value)


@pytest.mark.parametrize("name", ["graphs/ckg.json", "link.json"])
def test_a_rewritten_graph_keeps_its_mode(learnt, name):
    learnt.graph.chmod(0o600)
    before = learnt.graph.read_bytes()
    caseloop.learn(None, name, base_ckg=name, retract=["pump"])
    assert learnt.graph.read_bytes() != before
    assert learnt.graph.stat().st_mode & 0o777 == 0o600
    assert Path("link.json").is_symlink()
