import json
import os
from pathlib import Path

import pytest

from caseloop.config.loopconf import parse_settings
from caseloop.errors import InputError

DATA = Path(__file__).parents[3] / "data"
SETTING = 'neo4j: {graph: "team-{case_id}"}\n'
FAILING = '{"composite_score": 1, "dimensions": [{"name": "Root Cause Accuracy", "score": 1}]}'


@pytest.mark.parametrize(
    "setting", ["plant", {}, {"name": "a"}, {"graph": ""}, {"graph": "{case}"}, {"graph": {"case_id": None}}]
)
def test_a_bad_setting_is_refused(setting):
    with pytest.raises(InputError, match="file: neo4j"):
        parse_settings({"neo4j": setting}, Path(), "file")


# In the next three, the server's address is dead, so any attempt to publish would fail the run.
def test_a_dry_run_is_not_published(project):
    project.configure(SETTING)
    _, shown = project.loop("dry_run=1")
    assert "ACCEPT" in shown and "Neo4j" not in shown


def test_an_escalated_graph_is_not_published(project):
    project.use_commands(judge=f"echo '{FAILING}' > \"$1\"")
    project.write("loopconf.yaml", (project.folder / "loopconf.yaml").read_text() + SETTING)
    _, shown = project.loop("max_iters=1")
    assert "ESCALATE" in shown and "Neo4j" not in shown


def test_the_folds_of_an_evaluation_are_not_published(caseloop):
    Path("loopconf.yaml").write_text(SETTING)
    case = {"report": "A blocked filter caused the stop.", "root_causes": ["blocked filter"]}
    Path("cases.jsonl").write_text(
        "\n".join(json.dumps(case | {"id": i, "query": f"Flow is {i}."}) for i in range(4))
    )
    assert "Neo4j" not in caseloop("eval", "cases.jsonl", "--folds", 2)


@pytest.mark.slow
def test_a_failed_publication_is_retried_and_a_done_one_is_not(
    project, caseloop, cypher, dead_address, monkeypatch
):
    project.configure(SETTING)
    line = f"case_loop case=pump data={DATA / 'pump.md'}"
    with monkeypatch.context() as patch:
        patch.setenv("NEO4J_URI", dead_address)
        failed = project.doit(line, status=1)
    assert 'could not be published as "team-pump"' in failed and "cannot be reached" in failed
    assert project.summary("pump")["decision"] == "ACCEPT"

    retried = project.doit(line)
    assert 'Published to Neo4j as "team-pump"' in retried and "iter_0001.augment" not in retried
    assert caseloop.pull("team-pump") == json.loads(project.artifact("ckg/candidate*", "pump").read_bytes())
    files = [path.read_bytes() for path in project.folder.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in each for each in [*files, failed.encode()])

    monkeypatch.setenv("NEO4J_PASSWORD", "wrong")
    assert "Nothing to do" in project.doit(line)


@pytest.mark.slow
def test_learn_publishes_again_for_a_new_graph_name_or_server(caseloop, cypher, monkeypatch):
    def learn(case):
        return caseloop("learn", DATA / case, "--out", "plant.json", "--replace")

    Path("loopconf.yaml").write_text(SETTING)
    assert '"team-plant"' in learn("pump.md")
    assert "Published" in learn("checkout.md")
    assert caseloop.pull("team-plant") == json.loads(Path("plant.json").read_bytes())
    Path("loopconf.yaml").write_text("neo4j: {graph: other}")
    assert 'Published to Neo4j as "other"' in learn("checkout.md")
    monkeypatch.setenv("NEO4J_URI", os.environ["NEO4J_URI"].replace("bolt:", "neo4j:"))
    assert "Published" in learn("checkout.md")
    assert "Nothing to do" in learn("checkout.md")
