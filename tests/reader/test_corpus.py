from caseloop.reader.corpus import without_template
from caseloop.reader.report import read_report

CAUSES = ("cracked hose", "blown fuse", "seized hinge", "stale cache")


def read(reports):
    return without_template({str(number): read_report(text) for number, text in enumerate(reports)})


def causes(readings):
    return [reading.causes[0].label for reading in readings.values()]


def test_a_prompt_left_above_the_answer_gives_way_to_it():
    prompt = "The chain of events, in plain words, for readers from other teams."
    readings = read(f"It stopped.\n\n## Root cause\n\n{prompt}\n\nA {cause}." for cause in CAUSES)
    assert causes(readings) == list(CAUSES)
    assert {each.role for r in readings.values() for each in r.sentences if each.text == prompt} == {"aside"}


def test_a_prompt_left_unanswered_gives_way_to_the_story():
    form = "A {} caused the stop.\n\n## Root cause\n\nThis section holds the findings of your review."
    assert causes(read(map(form.format, CAUSES))) == list(CAUSES)


def test_boilerplate_is_set_aside():
    form = (
        "Our reviews are blameless and open to all staff.\n\n## Impact\n\nThe line stops.\n\nRoot cause: {}"
    )
    for reading in read(map(form.format, CAUSES)).values():
        assert [each.role for each in reading.sentences] == ["aside", "symptom", "cause"]


def test_a_recurring_incident_is_no_template():
    report = (
        "The van pulls to the left.\n\n## Root cause\n\nTyres of two sizes.\n\n## Fix\n\nFit a matching pair."
    )
    assert list(read([report] * 5).values()) == [read_report(report)] * 5


def test_order_makes_no_difference():
    readings = {cause: read_report(f"Thanks to all who helped.\n\nRoot cause: {cause}") for cause in CAUSES}
    assert without_template(readings) == without_template(dict(reversed(readings.items())))
