from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Relation, dump_graph
from caseloop.stages.agent.regressions import find_regressions
from learning import FAULTS, blamed, claimed, labels, learn, records

CASES = [Case(**record) for record in records()]
MORE = [Case(**record) for record in records(6)]


def readings(each):
    """Cases that only a number tells apart."""
    kinds = {"cold start": 5.5, "hot start": 80.5}
    return [blamed(f"{k}{n}", k, f"Oil is {low + n} °C.") for k, low in kinds.items() for n in range(each)]


def pinned(item, **attributes):
    return replace(item, attributes=item.attributes | attributes | {"pinned": True})


@settings(max_examples=15)
@given(st.sets(st.sampled_from([case.id for case in CASES])))
def test_retracting_cases_leaves_what_the_others_teach(gone):
    retracted = learn(base=learn(*CASES), retract=gone)
    never_learnt = learn(*(case for case in CASES if case.id not in gone))
    assert {each.id for each in retracted.entities} == {each.id for each in never_learnt.entities}
    assert {each.key for each in retracted.relations} == {each.key for each in never_learnt.relations}
    assert retracted.cases == never_learnt.cases


def test_a_retracted_case_takes_its_wording_with_it():
    bad = Case("bad", "Root cause: gremlins in the attic.", "It hums.", ("F1",))
    graph = learn(bad, Case("good", "Root cause: F1.", "It hums.", ("F1",)))
    assert b"gremlins" in dump_graph(graph)
    assert b"gremlins" not in dump_graph(learn(base=graph, retract=["bad"]))


def test_a_retracted_or_merged_case_is_no_regression():
    base, glossary = learn(*CASES), Glossary((("neglect", "worn bearing", "loose cable"),))
    assert not find_regressions(base, learn(base=base, retract=["filter0", "filter1"]), Glossary())
    assert not find_regressions(base, learn(base=base, glossary=glossary), glossary)


def test_a_pinned_name_and_rule_outlive_learning_and_retraction():
    base = learn(*CASES)
    (old,) = (entity for entity in base.entities if entity.label == "worn bearing")
    cause = pinned(replace(old, label="Bearing wear (B7)"))
    sign = pinned(Entity("new", "AnomalyPattern", "new part"), phrase="new part")
    rule = pinned(Relation(sign.id, cause.id, "RULES_OUT"))
    entities = (*(cause if entity is old else entity for entity in base.entities), sign)
    graph = learn(*MORE, base=replace(base, entities=entities, relations=(*base.relations, rule)))
    assert sorted(labels(graph, "RootCause")) == [cause.label, "blocked filter", "loose cable"]
    assert claimed(graph, FAULTS["worn bearing"]) == [cause.label]
    assert cause.label not in claimed(graph, FAULTS["worn bearing"] + " It has a new part.")
    graph = learn(base=graph, retract=[case.id for case in MORE])
    assert (graph.entities, graph.relations) == ((cause, sign), (rule,))


def test_a_learnt_indicator_that_is_pinned_at_zero_stays_off():
    base = learn(*readings(6))
    old = next(edge for edge in base.relations if edge.attributes.get("weight"))
    off = pinned(old, weight=0)
    edited = replace(base, relations=tuple(off if edge is old else edge for edge in base.relations))
    graph = learn(*readings(8), base=edited)
    assert [edge for edge in graph.relations if edge.key[:2] == old.key[:2]] == [off]
