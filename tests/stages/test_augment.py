import json

import pytest
from msgspec.structs import replace

from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case
from caseloop.formats.graph import Graph, dump_graph, graph_to_json, parse_graph, read_graph
from caseloop.stages.augment.offline import augment
from learning import OVEN, SHARED_DATA, ask, blamed, labels, learn, needs_shared_data, records


def test_finds_each_kind_of_statement():
    result = augment([OVEN], Graph())
    graph, names = result.graph, {entity.id: entity.label for entity in result.graph.entities}
    edges = {(names[edge.source], edge.type, names[edge.target]) for edge in graph.relations}
    assert labels(graph, "RootCause") == ["stuck relay"]
    assert edges >= {
        ("stuck relay", "CAUSES", "continuous heating"),
        ("continuous heating", "CAUSES", "high chamber temperature"),
        ("Chamber temperature > 220 °C", "INDICATES", "stuck relay"),
        ("Code E17", "INDICATES", "sensor timeout"),
        ("Door seal pressure is 2 bar.", "RULES_OUT", "door leak"),
        ("Replace the relay.", "PREVENTS", "stuck relay"),
    }
    assert [(fix.root_cause, fix.fix_description) for fix in result.fixes] == [
        ("stuck relay", "Replace the relay.")
    ]


def test_every_node_and_edge_cites_its_sentence():
    graph, source = learn(OVEN), " ".join(f"{OVEN.report} {OVEN.query}".split())
    for item in (*graph.entities, *graph.relations):
        assert item.attributes["provenance"]
        assert all(
            e["report_id"] == "oven" and e["source_text"] in source for e in item.attributes["provenance"]
        )


def test_the_same_input_twice_changes_nothing():
    cases = [OVEN, blamed("a", "a cold start", "Oil is 5 °C."), blamed("b", "a hot start", "Oil is 9 °C.")]
    once = dump_graph(learn(*cases))
    assert dump_graph(learn(*cases, base=parse_graph(json.loads(once), "graph"))) == once


def test_a_copy_under_another_id_adds_its_record_and_no_other_node():
    once = learn(OVEN)
    twice = learn(replace(OVEN, id="again"), base=once)
    assert [entity.label for entity in twice.entities[len(once.entities) :]] == ["again"]


def test_the_order_of_the_cases_changes_nothing():
    cases = [OVEN, *(Case(**record) for record in records(5))]
    assert dump_graph(learn(*cases)) == dump_graph(learn(*reversed(cases)))


def test_a_guess_is_doubtful_until_another_write_up_is_sure():
    guess = learn(Case("a", "The belt squeals. We suspect that a worn pulley is the cause."))
    (cause,) = ask(guess, "The belt squeals.").claimed
    assert cause.doubtful
    assert "doubtful" in render_report(ask(guess, "The belt squeals."))
    sure = learn(Case("b", f"The belt squeals.\n\nRoot cause: {cause.label}."), base=guess)
    assert [each.doubtful for each in ask(sure, "The belt squeals.").causes] == [False]
    assert ask(learn(base=sure, retract=["b"]), "The belt squeals.").causes[0].doubtful


def test_an_edited_case_replaces_what_it_taught():
    graph = learn(blamed("a", "a dead battery"), base=learn(blamed("a", "a loose cable")))
    assert labels(graph, "RootCause") == ["dead battery"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("connection pool exhaustion", "an exhausted connection pool"),
        ("connection pool exhaustion", "that the pool ran out of connections"),
        ("an expired TLS certificate", "TLS certificate expiry"),
        ("a clogged oil filter", "a blockage of the oil filter"),
        ("a wrong gateway address", "an incorrect default gateway address"),
        ("憑證過期", "凭证到期"),
    ],
)
def test_paraphrases_are_one_cause(one, other):
    assert len(labels(learn(blamed("a", one), blamed("b", other)), "RootCause")) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a full disk on node-3", "a full disk on node-12"),
        ("a rail at 725mV", "a rail at 750mV"),
        ("high oil pressure", "low oil pressure"),
        ("a stuck inlet valve", "a stuck outlet valve"),
        ("a surge valve fault", "an anti-surge valve fault"),
        ("the cache was cleared", "the cache was not cleared"),
        ("油压过高", "油压过低"),
    ],
)
def test_near_misses_stay_apart(one, other):
    assert len(labels(learn(blamed("a", one), blamed("b", other)), "RootCause")) == 2


def test_a_vague_name_does_not_join_two_causes():
    graph = learn(
        blamed("a", "a stuck valve"), blamed("b", "a stuck inlet valve"), blamed("c", "a stuck outlet valve")
    )
    assert not any(
        {"b", "c"} <= {e["report_id"] for e in each.attributes["provenance"]} for each in graph.entities
    )


def test_a_contradiction_is_reported_and_both_edges_stay():
    result = augment(
        [
            Case("a", "Dust causes heat. Heat causes friction."),
            Case("b", "Rust causes friction. Friction causes heat."),
        ],
        Graph(),
    )
    assert len([edge for edge in result.graph.relations if edge.type == "CAUSES"]) >= 4
    assert "contradicts" in result.conflicts[0]


def test_a_write_up_that_names_no_cause_is_noted():
    assert "no root cause is named" in augment([Case("a", "The belt squeaks.")], Graph()).notes[0]


@needs_shared_data
def test_a_curated_graph_loses_nothing():
    base = read_graph(SHARED_DATA / "reference" / "full_ckg.json")
    before, after = graph_to_json(base), graph_to_json(learn(OVEN, base=base))
    assert all(item in after[part] for part in ("entities", "relations") for item in before[part])


def test_a_further_symptom_belongs_to_the_root_and_is_no_step_of_its_chain():
    report = "## Symptoms\nThe room was 35 °C, above the limit of 25 °C. A hum was heard.\n\n## Cause\n"
    graph = learn(Case("a", report + "A seized fan caused poor airflow, which led to a hot room."))
    names = {entity.id: entity.label for entity in graph.entities}
    edges = [(names[edge.source], edge.type) for edge in graph.relations if "hum" in names[edge.target]]
    assert edges == [("seized fan", "ASSOCIATED_WITH")]


def test_a_cause_named_with_its_known_effect_is_that_cause():
    graph = learn(Case("a", "確認是因為PLC造成跳機。"), Case("b", "根本原因是PLC跳機。"))
    assert labels(graph, "RootCause") == ["PLC"]
