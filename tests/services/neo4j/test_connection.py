import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_driver_is_not_loaded_until_it_is_needed():
    code = "import sys, caseloop.cli.neo4j, caseloop.services.neo4j.writing; print('neo4j' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_missing_driver_names_the_extra(caseloop, graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "neo4j", None)
    assert 'pip install ".[neo4j]"' in caseloop.push(graph, status=2)
    assert 'pip install ".[neo4j]"' in caseloop.try_pull(status=2)


def test_bad_input_is_refused_before_connecting(caseloop, graph):
    assert "in.json: not a graph" in caseloop.push([], status=2)
    assert "cannot name a graph" in caseloop.push(graph, "", status=2)
    assert "cannot name a graph" in caseloop.try_pull("a\nb", status=2)


@pytest.mark.parametrize(
    ("uri", "status", "message"),
    [
        ("", 2, "NEO4J_URI is not set"),
        ("http://HOST", 2, "not a bolt:// or neo4j:// address"),
        ("bolt://HOSTx", 2, "not a bolt:// or neo4j:// address"),
        ("HOST", 2, "not a bolt:// or neo4j:// address"),
        ("bolt://neo4j:s3cret@HOST", 2, "Move them to NEO4J_USER and NEO4J_PASSWORD"),
        ("bolt://HOST", 1, "cannot be reached"),
        ("neo4j://HOST", 1, "cannot be reached"),
    ],
)
def test_a_bad_address_is_one_message(caseloop, dead_address, monkeypatch, uri, status, message):
    pytest.importorskip("neo4j")
    monkeypatch.setenv("NEO4J_URI", uri.replace("HOST", dead_address.removeprefix("bolt://")))
    (line,) = caseloop.try_pull(status=status).splitlines()
    assert message in line


@pytest.mark.slow
def test_a_wrong_or_missing_password_is_named_but_not_shown(caseloop, cypher, graph, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "s3cret but wrong")
    assert 'refused the password of user "neo4j"' in caseloop.push(graph, status=1)
    monkeypatch.delenv("NEO4J_PASSWORD")
    assert "needs a password" in caseloop.try_pull(status=1)


@pytest.mark.slow
def test_the_settings_may_be_in_dot_env(caseloop, cypher, graph, monkeypatch):
    uri = os.environ["NEO4J_URI"].replace("bolt:", "neo4j:")
    Path(".env").write_text(f'NEO4J_URI={uri}\nNEO4J_PASSWORD="{os.environ["NEO4J_PASSWORD"]}"\n')
    for name in ("NEO4J_URI", "NEO4J_USER", "NEO4J_PASSWORD"):
        monkeypatch.delenv(name)
    caseloop.push(graph)
    assert caseloop.pull() == graph


@pytest.mark.slow
def test_the_names_in_the_file_that_aura_gives_are_read(caseloop, cypher, graph, monkeypatch):
    monkeypatch.delenv("NEO4J_USER")
    Path(".env").write_text("NEO4J_USERNAME=a1b2c3\n")
    assert 'user "a1b2c3". Set NEO4J_USERNAME' in caseloop.push(graph, status=1)
    Path(".env").write_text("NEO4J_USERNAME=neo4j\nNEO4J_DATABASE=a1b2c3\n")
    assert 'no database "a1b2c3". Correct NEO4J_DATABASE' in caseloop.push(graph, status=1)
    Path(".env").write_text("NEO4J_USERNAME=neo4j\nNEO4J_DATABASE=neo4j\n")
    caseloop.push(graph)
    assert caseloop.pull() == graph


@pytest.mark.slow
def test_an_unknown_name_leaves_the_file_alone(caseloop, cypher, graph):
    Path("out.json").write_text("mine")
    assert 'no graph "plant"' in caseloop.try_pull(status=2)
    caseloop.push(graph)
    assert 'unknown graph "plnat". Did you mean "plant"?' in caseloop.try_pull("plnat", status=2)
    assert Path("out.json").read_text() == "mine"


@pytest.mark.slow
def test_a_read_only_database_can_be_pulled_from(caseloop, start_server, tmp_path, monkeypatch, graph):
    with start_server(tmp_path) as uri:
        monkeypatch.setenv("NEO4J_URI", uri)
        caseloop.push(graph)
    with start_server(tmp_path, "server.databases.default_to_read_only=true\n") as uri:
        monkeypatch.setenv("NEO4J_URI", uri)
        assert caseloop.pull() == graph
        assert "read-only" in caseloop.push(graph, status=1)
