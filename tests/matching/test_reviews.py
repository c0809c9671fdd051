import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case
from caseloop.formats.record import is_record
from learning import ask, claimed, learn

GRAPH = learn(
    Case("kiln", "# Kiln cools\n\nThe burner went out twice an hour.\n\nRoot cause: a sooty flame sensor."),
    Case(
        "press", "# Press stalls\n\nThe ram stopped halfway and the pump whined.\n\nRoot cause: trapped air."
    ),
)
EVERYDAY = "The pots come out underfired and the glaze is dull."
WORDS = "pots glaze dull burner ram pump whined halfway stopped hour payroll late"


def noting(case, graph=GRAPH, **fields):
    def noted(entity):
        if not is_record(entity) or entity.attributes["write_up"]["id"] != case:
            return entity
        return replace(
            entity, attributes={**entity.attributes, "write_up": entity.attributes["write_up"] | fields}
        )

    return replace(graph, entities=tuple(map(noted, graph.entities)))


CONFIRMED = noting("kiln", confirmed=[EVERYDAY])


def test_a_confirmation_answers_a_like_query_and_says_so():
    query = "Pots are underfired, with a dull glaze, since Monday."
    assert ask(GRAPH, query).abstained
    diagnosis = ask(CONFIRMED, query)
    assert (diagnosis.claimed[0].cases, diagnosis.claimed[0].confirmed) == (("kiln",), (EVERYDAY,))
    assert f"A person confirmed this cause for:\n  - {EVERYDAY}" in render_report(diagnosis)


@pytest.mark.parametrize(
    "query", ["The ram stopped halfway.", "Payroll is late and the office is dull today."]
)
def test_a_confirmation_moves_no_unlike_query(query):
    assert ask(CONFIRMED, query) == ask(GRAPH, query)


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=8))
def test_a_confirmation_never_leads_to_an_abstention(words):
    assert ask(CONFIRMED, " ".join(words)).abstained <= ask(GRAPH, " ".join(words)).abstained


def test_a_rejection_bars_its_case_for_a_like_query_alone():
    graph = noting("press", rejected=["The pump whined."])
    assert claimed(graph, "The pump whines") == []
    assert claimed(graph, "Press stalls: the ram stopped halfway.") == ["trapped air"]


def test_a_practice_question_finds_its_case_and_is_no_evidence():
    diagnosis = ask(noting("kiln", practice=[EVERYDAY]), "Underfired pots with dull glaze")
    assert diagnosis.claimed[0].cases == ("kiln",)
    assert EVERYDAY not in render_report(diagnosis)


def test_questions_that_no_case_explains_raise_the_point_of_abstention():
    faults = "cracked", "dented", "filthy", "noisy", "rusty", "wobbly"
    graph = replace(GRAPH, metadata={"unexplained": [f"The press ram is {fault}." for fault in faults]})
    query = "The press ram is bent and scored."
    assert not ask(GRAPH, "The press ram is rusty.").abstained
    assert (ask(graph, "The press ram is rusty.").abstained, ask(graph, query).abstained) == (True, True)
    assert claimed(graph, "The ram stopped halfway and the pump whined.") == ["trapped air"]
