import pytest

from caseloop.errors import InputError
from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case, Query
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph, Relation
from caseloop.stages.agent.offline import Agent
from learning import OVEN, ask, blamed, claimed, learn, records

HOT = "Chamber temperature is 231 °C.\nDoor seal pressure is 2.1 bar.\nThe panel shows code E17.\nIt rained."


def test_gives_the_chain_evidence_exclusions_and_fixes():
    diagnosis = ask(learn(OVEN), HOT)
    (cause,) = diagnosis.claimed
    assert cause.chain[:3] == ("stuck relay", "continuous heating", "high chamber temperature")
    assert cause.evidence[0] == "Chamber temperature is 231 °C."
    assert (cause.cases, cause.fixes) == (("oven",), ("Replace the relay.",))
    assert [each.label for each in (*diagnosis.ruled_out, *diagnosis.involved)] == [
        "door leak",
        "sensor timeout",
    ]
    assert diagnosis.unexplained == ("It rained.",)


def test_observed_numbers_come_only_from_the_query():
    assert "245" not in render_report(ask(learn(OVEN), HOT))


def test_healthy_readings_abstain_and_say_why():
    diagnosis = ask(learn(OVEN), HOT.replace("231", "180"))
    assert diagnosis.abstained
    assert "220" in diagnosis.missing[0]
    assert render_report(diagnosis).startswith("## Mode\nABSTAIN")


@pytest.mark.parametrize("graph", [Graph(), learn(OVEN)])
def test_abstains_outside_the_graph(graph):
    diagnosis = ask(graph, "The web server answers 502.\nMemory usage is high.")
    assert (diagnosis.abstained, bool(diagnosis.missing)) == (True, True)


def test_an_unlike_reading_rules_nothing_out():
    assert ask(learn(OVEN), HOT.replace("2.1 bar", "0.1 bar")).ruled_out == ()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("There is grinding noise.\nOil temperature is high.", ["worn gear"]),
        ("There is no grinding noise.\nOil temperature is normal.", []),
        ("Grinding noise was not observed.\nOil temperature is not high.", []),
        ("Oil temperature is low.", []),
    ],
)
def test_honours_negation(query, expected):
    assert (
        claimed(
            learn(blamed("a", "a worn gear", "There is grinding noise.\nOil temperature is high.")), query
        )
        == expected
    )


def test_honours_negation_in_chinese():
    graph = learn(Case("a", "根因是齿轮磨损。", "齿轮箱有异响。\n油温过高。"))
    assert claimed(graph, "齒輪箱有異響。\n油溫偏高。") == ["齿轮磨损"]
    assert claimed(graph, "齿轮箱没有异响。\n油温正常。") == []


def test_thresholds_convert_units():
    graph = learn(
        Case(
            "a",
            "Reply time was 900 ms, over the limit of 500 ms. Root cause: a slow disk.",
            "Reply time is 900 ms.",
        )
    )
    assert (claimed(graph, "Reply time is 2 s."), claimed(graph, "Reply time is 0.4 s.")) == (
        ["slow disk"],
        [],
    )


def test_two_faults_at_once_are_both_claimed():
    graph = learn(OVEN, blamed("b", "a bent rail", "The tray jams halfway.\nThe rail scrapes."))
    assert sorted(claimed(graph, f"{OVEN.query}\nThe tray jams halfway.\nThe rail scrapes.")) == [
        "bent rail",
        "stuck relay",
    ]


def test_the_glossary_links_two_languages():
    glossary = Glossary((("异响", "rattle"), ("齿轮箱", "gearbox")))
    graph = learn(Case("a", "齿轮箱有异响。根因是螺栓松动。"), glossary=glossary)
    assert not ask(graph, "The gearbox rattles.", glossary).abstained
    assert ask(graph, "The gearbox rattles.").abstained


def test_fixes_come_from_the_fix_db_too():
    agent = Agent(learn(OVEN), [Fix("old", "Stuck relay", "Tap it.")])
    assert "Tap it." in agent.diagnose(Query("q", HOT)).claimed[0].fixes


def test_the_case_bank_plays_no_part():
    graph = learn(OVEN)
    assert ask(Graph(graph.entities, graph.relations), HOT) == ask(graph, HOT)


def test_a_mistyped_weight_is_an_error():
    nodes = (Entity("a", "Observation", "smoke"), Entity("b", "RootCause", "fire"))
    with pytest.raises(InputError, match='"weight" is'):
        Agent(Graph(nodes, (Relation("a", "b", "INDICATES", attributes={"weight": "a lot"}),)))


def test_a_sign_that_every_write_up_uses_does_not_outvote_resemblance():
    parts = [
        "boiler",
        "conveyor",
        "elevator",
        "freezer",
        "grinder",
        "hoist",
        "kiln",
        "lathe",
        "mixer",
        "press",
    ]
    cases = [Case(part, f"The {part} raised an alarm.\n\nRoot cause: a seized {part}.") for part in parts]
    cases.append(Case("lamp", "The alarm means a blown lamp.\n\nRoot cause: a blown lamp."))
    assert ask(learn(*cases), "There is an alarm at the kiln.").causes[0].label == "seized kiln"


def test_a_compound_name_resembles_its_words():
    graph = learn(blamed("a", "an expired session token"), blamed("b", "a jammed tray"))
    assert ask(graph, "SessionTokenExpired").causes[0].label == "expired session token"


def test_a_cause_with_two_kinds_of_incident_is_claimed_on_what_was_seen():
    glossary = Glossary((("neglect", "worn bearing", "loose cable"),))
    cases = [Case(**record) for record in records(3)]
    diagnosis = ask(learn(*cases, glossary=glossary), cases[-1].query, glossary)
    assert [cause.label for cause in diagnosis.claimed] == ["neglect"]


def test_hundreds_of_causes_are_fitted_in_blocks_and_still_told_apart():
    def case(cause, number):
        query = f"Lamp L{cause} is lit.\nZone Z{cause // 2} is down.\nShift S{number} saw it."
        return Case(f"{cause}-{number}", "Report.", query, (f"fault {cause}",))

    graph = learn(*(case(cause, number) for cause in range(130) for number in range(4)))
    assert [claimed(graph, case(cause, 9).query) for cause in range(130)] == [
        [f"fault {n}"] for n in range(130)
    ]
