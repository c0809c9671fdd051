"""Write-ups told as a story, with no line that names the root cause."""

import pytest

from caseloop.formats.case import Case, Query
from caseloop.formats.graph import Graph
from caseloop.reader.report import read_report
from caseloop.stages.agent.offline import Agent
from caseloop.stages.augment.offline import augment
from caseloop.text.measurements import without_readings
from caseloop.text.terms import Vocabulary

VOCABULARY = Vocabulary()


def steps(report):
    return [
        (link.cause, link.effect)
        for link in read_report(report).links
        if link.kind == "CAUSES" and not link.inferred
    ]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "A jammed vent prevented drying, which caused the wall to crack.",
            [("jammed vent", "no drying"), ("no drying", "wall cracking")],
        ),
        ("A guard prevented injury.", []),
        ("The cook filled the kettle.", []),
        ("Frost caused damage to stop valves.", [("Frost", "damage to stop valves")]),
        ("皮帶鬆脫，使滾筒打滑。", [("皮帶鬆脫", "滾筒打滑")]),
    ],
)
def test_steps(sentence, expected):
    assert steps(sentence) == expected


@pytest.mark.parametrize(
    ("report", "cause", "fix"),
    [
        (
            "Loaves came out pale. We found that the door gasket was cracked. We replaced the gasket.",
            "door gasket was cracked",
            "We replaced the gasket.",
        ),
        (
            "Loaves came out pale. The burner jet was blocked. Cleaning the jet solved it.",
            "burner jet was blocked",
            "Cleaning the jet solved it.",
        ),
        (
            "Loaves came out pale. The damper was found jammed. We freed it.",
            "damper was found jammed",
            "We freed it.",
        ),
        ("面包颜色太浅。风扇叶片断裂，热风不匀，导致上色不足。已更换风扇。", "风扇叶片断裂", "已更换风扇。"),
    ],
)
def test_the_cause_and_the_fix_of_a_story(report, cause, fix):
    reading = read_report(report)
    assert (reading.names_cause, [cause.label for cause in reading.causes]) == (True, [cause])
    assert [each.label for each in reading.fixes] == [fix]


def test_a_search_that_found_nothing_names_no_cause_and_no_fix():
    reading = read_report(
        "Loaves came out pale. We found nothing wrong. We replaced the timer, with no improvement."
    )
    assert (reading.names_cause, reading.fixes) == (False, ())


def test_a_fault_told_in_addition_is_a_second_cause():
    reading = read_report("烤箱今天很不正常。风扇断裂导致上色不足。另外门封老化造成耗电增加。")
    assert [cause.label for cause in reading.causes] == ["风扇断裂", "门封老化"]


def test_the_chain_goes_through_the_steps_and_not_straight_to_a_limit():
    report = (
        "Burner pressure was 9 mbar, below the required 20 mbar. The root cause was a blocked burner jet. "
        "The blocked jet caused a weak flame, which led to pale loaves."
    )
    agent = Agent(augment([Case("oven", report, "Burner pressure 9 mbar")], Graph()).graph)
    chain = agent.diagnose(Query("q", "Burner pressure 8 mbar")).causes[0].chain
    assert chain == ("blocked burner jet", "weak flame", "pale loaves")


def test_a_first_guess_that_was_dropped_is_ruled_out():
    reading = read_report(
        "Loaves came out pale. At first we suspected the flour, but a new sack baked the same."
    )
    assert [each.hypothesis for each in reading.exclusions] == ["flour"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the backlog grew to 900 orders", "the backlog grew"),
        ("speed fell from 90 rpm to 40 rpm", "speed fell"),
        ("uploads failed with 413", "uploads failed with 413"),
    ],
)
def test_a_reading_leaves_no_stump(text, expected):
    assert without_readings(text, VOCABULARY) == expected


@pytest.mark.parametrize(
    ("query", "abstains"),
    [
        ("The conveyor belt squeals and drifts left", False),
        ("Motor current is normal, but the conveyor belt squeals", False),
        ("The conveyor belt does not squeal", True),
        ("The conveyor belt runs smoothly. Roller temperature 30 °C", True),
    ],
)
def test_no_diagnosis_when_all_is_said_to_be_well(query, abstains):
    case = Case("belt", "Root cause: a seized roller.", "The conveyor belt squeals\nRoller temperature 90 °C")
    assert Agent(augment([case], Graph()).graph).diagnose(Query("q", query)).abstained == abstains
