import pytest
from msgspec.structs import astuple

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
    assert "245" not in render_report(ask(learn(OVEN), HOT)).partition("## Similar Past Cases")[0]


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


def test_many_causes_are_fitted_in_blocks_and_still_told_apart(monkeypatch):
    monkeypatch.setattr("caseloop.stages.augment.fitting.blocks._MOST_CAUSES", 12)

    def case(cause, number):
        query = f"Lamp L{cause} is lit.\nZone Z{cause // 2} is down.\nShift S{number} saw it."
        return Case(f"{cause}-{number}", "Report.", query, (f"fault {cause}",))

    graph = learn(*(case(cause, number) for cause in range(26) for number in range(4)))
    assert [claimed(graph, case(cause, 9).query) for cause in range(26)] == [
        [f"fault {n}"] for n in range(26)
    ]


STORIES = (
    Case(
        "press",
        "# Press stalls\n\nThe ram stopped halfway and the pump whined.\n\nRoot cause: air in the oil line.",
        date="2024-03-01", source="plant/press.md",
    ),
    Case("kiln", "# Kiln cools\n\nThe burner went out twice an hour.\n\nRoot cause: a sooty flame sensor."),
)  # fmt: skip


def test_an_answer_cites_the_closest_case_and_its_passage():
    diagnosis = ask(learn(*STORIES), "Pump is whining, ram stopped halfway")
    assert diagnosis.causes[0].confidence > 0.8
    assert astuple(diagnosis.similar[0])[:5] == (
        "press", "Press stalls", "plant/press.md", "2024-03-01",
        "The ram stopped halfway and the pump whined.",
    )  # fmt: skip
    assert "Press stalls (2024-03-01, plant/press.md)" in render_report(diagnosis)


def test_an_abstention_still_shows_what_came_closest():
    diagnosis = ask(learn(*STORIES), "Payroll exports time out twice on Fridays, and the ledger is locked.")
    assert (diagnosis.abstained, [case.id for case in diagnosis.similar]) == (True, ["kiln"])


def test_a_later_case_leaves_an_earlier_one_its_clear_signs():
    strainer = Case(
        "strainer",
        "Flow was low. Pressure drop was 1.8 bar, above the limit of 0.5 bar. Motor current was normal.\n\n"
        "Root cause: a clogged strainer.",
        "Flow is low.\nPressure drop is 1.8 bar.\nMotor current is normal.",
    )
    belt = Case(
        "belt",
        "Flow was low. Pressure drop was 0.1 bar. Motor current was low.\n\nRoot cause: a broken belt.",
        "Flow is low.\nPressure drop is 0.1 bar.\nMotor current is low.",
    )
    graph = learn(belt, base=learn(strainer))
    for query in ("Pressure drop is 1.5 bar.", "The pressure drop is high."):
        assert claimed(graph, f"{query}\nMotor current is normal.") == ["clogged strainer"]
    assert claimed(graph, belt.query) == ["broken belt"]


@pytest.mark.parametrize(
    "denial",
    ["No sign of dripping or hissing, but", "Dripping and hissing were ruled out.", "It isn't dripping."],
)
def test_what_a_query_denies_does_not_choose_the_case(denial):
    graph = learn(
        Case("a", "The boiler was dripping and hissing.\n\nRoot cause: a split gasket."),
        Case("b", "The boiler was rumbling.\n\nRoot cause: limescale."),
    )
    assert claimed(graph, f"{denial} The boiler is rumbling.") == ["limescale"]


@pytest.mark.parametrize(
    ("seen", "all_is_well"),
    [
        ("The conveyor belt slipped and the motor ran hot.", "The conveyor belt does not slip."),
        ("The queue depth was 90000 messages.", "The queue depth is 12 messages."),
        ("The nightly backup failed with a checksum mismatch.", "The nightly backup succeeded."),
    ],
)
def test_a_query_that_says_all_is_well_in_a_case_s_own_words_gets_no_cause(seen, all_is_well):
    graph = learn(Case("one", f"{seen}\nRoot cause: a worn bearing."))
    assert not ask(graph, seen).abstained
    assert ask(graph, all_is_well).abstained


def test_a_write_up_with_no_cause_is_cited_and_its_subject_is_not_offered_as_one():
    text = "# Exports stall\n\n## Summary\n\nExports stalled and the queue froze.\n\n"
    text += "## Root cause\n\nTo be determined."
    report = render_report(ask(learn(Case("a", text), *STORIES), "Exports stall and the queue freezes."))
    assert "1. Not known. This is like an incident whose write-up names no cause: Exports stall\n" in report


def test_a_runner_up_that_is_worded_like_the_answer_takes_none_of_its_chance():
    seen = "The boiler locked out and the radiators cooled."
    boiler = Case("boiler", f"{seen}\nRoot cause: a cracked ignition electrode in the burner.")
    kiln = Case(
        "kiln",
        "The kiln and the boiler house smelt of gas.\nRoot cause: a loose ignition lead in the burner.",
    )
    first, second = ask(learn(boiler, kiln), seen).causes
    assert first.claimed and first.confidence + second.confidence <= 1
