"""A real Neo4j on the loopback interface. No test here reaches the user's own server."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop as group

INSTALLED = Path(__file__).parents[3] / ".neo4j"
PASSWORD = "s3cret ${pass}'word"
CONFIG = """\
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.bolt.telemetry.enabled=false
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size=64m
db.tx_log.preallocate=false
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
"""


@contextmanager
def held_port():
    """Bound but not listening, so it refuses connections and nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def running(home, more):
    with held_port() as port:
        pass
    (home / "neo4j.conf").write_text(CONFIG.format(port=port) + more)
    java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{INSTALLED}/lib/*"]
    main = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home}"]
    log = home / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen([*java, *main], stdout=output, stderr=subprocess.STDOUT, cwd=home)
    try:
        deadline = time.monotonic() + 180
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"bolt://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def start_server():
    """Runs a server in a folder, with more lines for its configuration, and gives its address."""
    neo4j = pytest.importorskip("neo4j", reason='the Neo4j driver is missing: pip install ".[neo4j]"')
    if not (INSTALLED / "pom.xml").exists() or not shutil.which("java"):
        pytest.skip("the Neo4j server is missing: run .ci/neo4j")

    @contextmanager
    def start(home, more=""):
        is_new = not (home / "data").exists()
        with running(home, more) as uri:
            if is_new:
                with neo4j.GraphDatabase.driver(uri, auth=("neo4j", "neo4j")) as first:
                    change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
                    first.execute_query(change, new=PASSWORD, database_="system")
            yield uri

    return start


@pytest.fixture(scope="session")
def server(start_server, tmp_path_factory):
    from neo4j import GraphDatabase

    home = tmp_path_factory.mktemp("neo4j")
    with start_server(home) as uri, GraphDatabase.driver(uri, auth=("neo4j", PASSWORD)) as driver:
        yield uri, driver


@pytest.fixture(autouse=True)
def dead_address(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with held_port() as port:
        monkeypatch.setenv("NEO4J_URI", uri := f"bolt://127.0.0.1:{port}")
        monkeypatch.setenv("NEO4J_USER", "neo4j")
        monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
        for name in ("NEO4J_USERNAME", "NEO4J_DATABASE"):
            monkeypatch.delenv(name, raising=False)
        yield uri


@pytest.fixture
def cypher(server, dead_address, monkeypatch):
    """Points caseloop at an empty database, and runs queries in it."""
    uri, driver = server
    monkeypatch.setenv("NEO4J_URI", uri)

    def run(query, **parameters):
        return [list(record) for record in driver.execute_query(query, parameters).records]

    run("MATCH (n) DETACH DELETE n")
    return run


class Commands:
    def __call__(self, *arguments, status=0):
        result = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "s3cret" not in result.output
        return result.output

    def push(self, document, name="plant", status=0):
        Path("in.json").write_text(json.dumps(document))
        return self("neo4j", "push", "in.json", "--graph", name, status=status)

    def try_pull(self, name="plant", status=0):
        return self("neo4j", "pull", "out.json", "--graph", name, status=status)

    def pull(self, name="plant"):
        self.try_pull(name)
        return json.loads(Path("out.json").read_bytes())


@pytest.fixture
def caseloop():
    return Commands()


@pytest.fixture
def graph():
    return {
        "entities": [
            {"id": "wear", "type": "RootCause", "label": "bearing wear", "description": "old"},
            {
                "id": "noise",
                "type": "Symptom",
                "label": "noise",
                "attributes": {"unit": "dB", "own": {"a": 1}},
            },
        ],
        "relations": [
            {"source": "noise", "target": "wear", "type": "INDICATES", "attributes": {"weight": 2}}
        ],
        "cases": [{"id": "monday", "query": "It is loud.", "causes": ["wear"]}],
    }
