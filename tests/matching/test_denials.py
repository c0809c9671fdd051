import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import RULED_OUT
from caseloop.matching.denials import asserted
from caseloop.matching.observations import Observer
from caseloop.reader.agent_report import parse_report
from caseloop.text.terms import Vocabulary
from learning import ask, claimed, learn


def story(name, sign, cause):
    return Case(
        name, f"# Loaves come out flat\n\n## Symptoms\n\nLoaves came out flat. {sign}\n\nRoot cause: {cause}."
    )


BAKERY = learn(
    story("yeast", "The mixer log showed dosing errors.", "an expired batch of yeast"),
    story("proofer", "The cabinet panel showed humidity warnings.", "a scaled steam nozzle"),
)
FLAT = "Loaves come out flat."


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("We ruled out the relay.", ""),
        ("It is not the relay.", ""),
        ("No errors in the log.", ""),
        ("The pump did not start.", "The pump did not start."),
        ("Staff cannot log in without errors", "Staff cannot log in"),
        ("The fan is fine, but the duct rattles.", ", but the duct rattles."),
    ],
)
def test_a_dismissal_is_not_asserted_but_a_failure_is(text, left):
    (statement,) = Observer(Vocabulary()).statements(text)
    assert asserted(statement) == left


WORDS = "no not the is fine ruled out pump errors , and . 未见 异常"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_what_is_asserted_is_a_part_of_what_was_said(words):
    for statement in Observer(Vocabulary()).statements(" ".join(words)):
        assert set(asserted(statement)) <= set(statement.text)


@pytest.mark.parametrize(
    "denial",
    ["We ruled out expired yeast.", "It is not the yeast.", "No dosing errors in the mixer log."],
)
def test_a_denied_cause_or_sign_gives_way_to_the_other_case(denial):
    assert claimed(BAKERY, f"{FLAT} {denial}") == ["scaled steam nozzle"]


def test_an_acquitted_cause_is_shown_as_ruled_out():
    (finding,) = ask(BAKERY, f"{FLAT}\nIt is not the yeast.").ruled_out
    assert (finding.label, finding.evidence) == ("expired batch of yeast", ("It is not the yeast.",))


def test_a_shared_symptom_gives_a_possibly_and_the_signs_that_tell_the_cases_apart():
    diagnosis = ask(BAKERY, FLAT)
    assert not diagnosis.causes[0].is_sure
    assert {check.cases[0]: check.text for check in diagnosis.next_checks} == {
        "yeast": "The mixer log showed dosing errors.",
        "proofer": "The cabinet panel showed humidity warnings.",
    }
    report = render_report(diagnosis)
    assert "1. Possibly: " in report
    assert [cause.label for cause in parse_report(report, "q").causes] == [diagnosis.causes[0].label]


@pytest.mark.parametrize("number", [0, 1])
def test_the_answer_to_a_next_check_decides(number):
    check = ask(BAKERY, FLAT).next_checks[number]
    yes, no = (ask(BAKERY, f"{FLAT}\n{prefix}{check.text}") for prefix in ("", f"{RULED_OUT} "))
    assert (yes.claimed[0].cases, yes.causes[0].is_sure, yes.next_checks) == (check.cases, True, ())
    assert no.claimed[0].cases != check.cases


@pytest.mark.parametrize(
    ("strainer_says", "belt_says"),
    [
        ("Motor current was normal at 12 A.", "Motor current was 7 A."),
        ("", "Motor current was 7 A, normally 12 A."),
    ],
)
def test_a_reading_at_its_usual_value_counts_against_a_cause(strainer_says, belt_says):
    graph = learn(
        Case("strainer", f"Flow was low. {strainer_says}\n\nRoot cause: a clogged strainer."),
        Case("belt", f"Flow was low. {belt_says}\n\nRoot cause: a broken belt."),
    )
    diagnosis = ask(graph, "Flow is low.\nMotor current is 12 A.")
    assert diagnosis.causes[0].label == "clogged strainer"
    assert all("12 A" not in line for cause in diagnosis.causes[1:] for line in cause.evidence)
    assert claimed(graph, "Flow is low.\nMotor current is 6.5 A.") == ["broken belt"]


def test_a_sign_that_two_cases_tell_word_for_word_favours_neither():
    padding = " ".join(f"Shift {number} was told, and the rota was changed." for number in range(60))
    graph = learn(
        Case("brief", "The pump rattles.\n\nRoot cause: a loose guard."),
        Case("wordy", f"{padding}\n\nAt noon the pump rattles badly.\n\nRoot cause: cavitation."),
    )
    first, second = ask(graph, "The pump rattles.").causes
    assert first.confidence < 1.5 * second.confidence


def test_a_known_component_with_another_symptom_is_no_known_incident():
    assert ask(BAKERY, "The mixer has a cracked bowl guard and a wobbly foot.").abstained
