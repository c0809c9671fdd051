import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from caseloop.services.neo4j import reading, writing

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cypher")]

ROOT = Path(__file__).parents[3]
REFERENCE = ROOT.parent / "shared/data/reference/full_ckg.json"
ODD = 'it\'s "x" `y` \\u0060 $name {a} }) DETACH DELETE n // 調控策略 🔥\n\0'


def chain(size, tag):
    entities = [{"id": f"{tag}{i}", "type": "Symptom", "label": tag} for i in range(size)]
    relations = [{"source": f"{tag}{i}", "target": f"{tag}{i - 1}", "type": "CAUSES"} for i in range(1, size)]
    return {"entities": entities, "relations": relations, "metadata": {"tag": tag}}


def push(document, name="plant"):
    writing.push(document, "test", name, Path(), lambda _: pytest.fail("nothing was edited"))


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference graph is not distributed")
def test_the_reference_graph_survives(caseloop):
    caseloop("neo4j", "push", REFERENCE, "--graph", "plant")
    assert json.dumps(caseloop.pull()) == json.dumps(json.loads(REFERENCE.read_bytes()))


def test_a_learnt_graph_survives_byte_for_byte(caseloop):
    cases = [ROOT / "data" / name for name in ("first", "second", "pump.md")]
    Path("cases").mkdir()
    for case in cases:
        Path("cases", case.name).write_bytes(case.read_bytes())
    caseloop("learn", "cases", "--out", "ckg.json")
    caseloop("neo4j", "push", "ckg.json", "--graph", "plant")
    assert len(caseloop.pull()["cases"]) == 3
    assert Path("out.json").read_bytes() == Path("ckg.json").read_bytes()


def test_odd_text_and_values_survive(caseloop, cypher):
    values = {
        ODD: ODD, "": 1, "int": 1, "float": 1.0, "zero": -0.0, "null": None, "huge": 2**63, "empty": [],
        "mixed": [1, 1.0], "floats": [1.0, 1e300], "flags": [True], "texts": [ODD, ""], "graph": "other",
        "label": "inner", "_json": "{}", "effect_x": 1, "重量": 2, "deep": {"a": [None, {}]},
    }  # fmt: skip
    long = "長" * 20_000
    edge = {"type": "CAUSES", "target": ODD, "source": long, "causal_effect": values, "attributes": values}
    document = {
        "own": values,
        "relations": [edge, {"source": ODD, "target": ODD, "type": "RULES_OUT", "evidence": None}, edge],
        "cases": [values | {"id": "b"}, {"id": "a", "causes": []}, {"id": "a"}],
        "entities": [
            {"label": ODD, "own": 1, "type": "Symptom", "id": long, "confidence": 1, "attributes": values},
            {"id": ODD, "type": "RootCause", "label": "", "confidence": 1.0, "attributes": None},
        ],
    }
    name = "廠 `'\"} $x"
    caseloop.push(document, name)
    assert json.dumps(caseloop.pull(name)) == json.dumps(document)
    assert cypher("MATCH (n:Symptom {graph: $name}) RETURN n.label", name=name) == [[ODD]]


@pytest.mark.parametrize("more", [{}, {"cases": []}, {"cases": None, "metadata": None}])
def test_an_empty_graph_survives(caseloop, more):
    document = {"entities": [], "relations": []} | more
    caseloop.push(document)
    assert caseloop.pull() == document


def test_a_push_is_idempotent_and_replaces_only_its_own_graph(caseloop, cypher, graph):
    caseloop.push(graph, "other")
    caseloop.push(graph)
    cypher("MATCH (n:RootCause {graph: 'plant'}) CREATE (:Ticket {graph: 'plant'})-[:ABOUT]->(n)")
    everything = "MATCH (n) RETURN elementId(n) AS i, n{.*}, [(n)-[r]->() | r{.*}] ORDER BY i"
    before = cypher(everything)
    caseloop.push(graph)
    assert cypher(everything) == before
    smaller = {"entities": [{"id": "wear", "type": "Hypothesis", "label": "wear"}], "relations": []}
    assert "edited" not in caseloop.push(smaller)
    assert (caseloop.pull(), caseloop.pull("other")) == (smaller, graph)
    assert cypher("MATCH (:Ticket)-[:ABOUT]->(n:Hypothesis) RETURN n.label") == [["wear"]]


def test_a_push_that_fails_in_a_late_batch_changes_nothing(caseloop, cypher, graph, monkeypatch):
    monkeypatch.setattr(writing, "BATCH_ROWS", 3)
    caseloop.push(graph)
    document = chain(10, "a")
    for relation in document["relations"][-2:]:
        relation["attributes"] = {"serial": 1}
    cypher("CREATE CONSTRAINT serial FOR ()-[r:CAUSES]-() REQUIRE r.serial IS UNIQUE")
    try:
        assert "ConstraintValidationFailed" in caseloop.push(document, status=1)
    finally:
        cypher("DROP CONSTRAINT serial")
    assert caseloop.pull() == graph
    caseloop.push(document)
    assert caseloop.pull() == document


def test_concurrent_pushes_and_pulls_never_mix_graphs(cypher):
    cypher("DROP CONSTRAINT caseloop_graph IF EXISTS")
    cypher("DROP INDEX caseloop_entity IF EXISTS")
    documents = [chain(200 + i, tag) for i, tag in enumerate("abcdef")]

    def work(index):
        name = f"graph{index % 2}"
        for _ in range(2):
            push(documents[index], name)
            assert reading.pull(name, Path()).document in documents[index % 2 :: 2]

    with ThreadPoolExecutor(len(documents)) as pool:
        list(pool.map(work, range(len(documents))))
    assert cypher("MATCH (g:CaseloopGraph) RETURN count(g)") == [[2]]


def test_a_pull_has_the_edits_made_in_cypher(caseloop, cypher, graph):
    caseloop.push(graph)
    cypher("""
        MATCH (s:Symptom)-[r]->(c:RootCause), (k:CaseloopCase)
        SET c.label = '磨損', c.pinned = true, r.weight = 0.5, r.effect_strength = 1,
            r.seen = date('2020-01-02'), s:Observation:Mine, k.query = 'Loud.'
        REMOVE c.description, s.unit, s:Symptom
        CREATE (c)-[:CAUSES]->(:CaseloopEntity:Symptom {graph: 'plant', id: 'heat', label: 'heat'}),
               (c)-[:CAUSES]->(:Symptom {id: 'stray'})""")
    assert "Left out 1 node" in caseloop.try_pull()
    assert caseloop.pull() == {
        "entities": [
            {"id": "wear", "type": "RootCause", "label": "磨損", "attributes": {"pinned": True}},
            {"id": "noise", "type": "Observation", "label": "noise", "attributes": {"own": {"a": 1}}},
            {"id": "heat", "type": "Symptom", "label": "heat"},
        ],
        "relations": [
            graph["relations"][0]
            | {"attributes": {"weight": 0.5, "seen": "2020-01-02"}, "causal_effect": {"strength": 1}},
            {"source": "wear", "target": "heat", "type": "CAUSES"},
        ],
        "cases": [{"id": "monday", "query": "Loud.", "causes": ["wear"]}],
    }


def test_neither_direction_loses_what_it_replaces(caseloop, cypher, graph):
    def kept(output):
        return json.loads(Path(re.search(r"kept in (\S+)\.\n", output)[1]).read_bytes())

    caseloop.push(graph)
    caseloop.pull()
    cypher("MATCH (n:Symptom) DETACH DELETE n")
    assert kept(caseloop.try_pull()) == graph
    edited = graph | {"entities": graph["entities"][:1], "relations": []}
    assert caseloop.pull() == edited
    assert kept(caseloop.push(graph)) == edited


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("SET n:Metric", 'entity "noise" needs exactly one of the labels Symptom, Metric'),
        ("REMOVE n.label", 'entity "noise" needs text as its property "label"'),
        ("SET n.id = 'wear'", 'two entities have the id "wear"'),
        ("SET n.confidence = 'high'", "$.confidence"),
        ("SET n.limit = 0.0 / 0.0", '"limit" of entity "noise" is nan'),
        ("SET n.place = point({x: 1, y: 2})", "JSON cannot hold"),
        ("SET n._json = '['", '_json of entity "noise": not valid JSON'),
        ("CREATE (n)-[:LIKES]->(n)", 'the LIKES relation from "noise" to "noise" needs one of the types'),
    ],
)
def test_an_edit_that_no_file_can_hold_is_refused_and_a_push_mends_it(caseloop, cypher, graph, edit, message):
    caseloop.push(graph)
    cypher(f"MATCH (n:Symptom) {edit}")
    assert message in caseloop.try_pull(status=2)
    assert not Path("out.json").exists()
    caseloop.push(graph)
    assert caseloop.pull() == graph


def test_a_later_stored_form_is_neither_read_nor_replaced(caseloop, cypher, graph):
    caseloop.push(graph)
    assert cypher(
        "MATCH (g:CaseloopGraph) SET g.format_version = g.format_version + 1 RETURN g.format_version"
    ) == [[2]]
    assert "Upgrade caseloop" in caseloop.try_pull(status=2)
    assert "Upgrade caseloop" in caseloop.push(chain(1, "a"), status=2)


def test_the_documented_queries_work(caseloop, cypher):
    caseloop("learn", ROOT / "data/pump.md", "--out", "ckg.json")
    caseloop("neo4j", "push", "ckg.json", "--graph", "plant")
    *queries, delete = re.findall(
        r"```cypher\n(.*?)```", (ROOT / "docs/reference/neo4j.md").read_text("utf-8"), re.DOTALL
    )
    assert len(queries) >= 4
    for query in queries:
        assert cypher(query), query
    assert "blocked strainer" in [entity["label"] for entity in caseloop.pull()["entities"]]
    cypher(delete)
    assert cypher("MATCH (n) RETURN n") == []
