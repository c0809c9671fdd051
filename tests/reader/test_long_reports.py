"""Model-written reports in which no sentence says "the cause was"."""

import pytest

from caseloop.reader.report import read_report

GREENHOUSE = """\
Site notes > Reviews

# Seedlings wilted in house 2

## Summary

For two days the seedlings in house 2 wilted, and growers reported dry trays. Because the benches are heated,
a missed watering normally results in wilting within hours.

## Timeline

- 06:10 Growers report dry trays.
- 06:40 We check the mains pressure, which is fine.
- 08:15 We look at the controller. The watering schedule was still on the default winter programme after
  the battery swap, so the valves opened only once a week. Nobody had looked at it since.
- 08:30 Summer schedule restored on the controller
- 12:00 The trays are damp.

## What didn't go so well?

We spent a long time on the pump and the filter and the mains and the hoses, all of which had failed before.

## Corrective actions

- Check the schedule after each battery swap
- Buy a moisture probe
"""


def test_the_explanation_beats_the_background_and_the_lessons():
    (cause, *_) = read_report(GREENHOUSE).causes
    assert "default winter programme" in cause.label


def test_a_repair_in_the_timeline_comes_before_what_is_still_to_do():
    assert read_report(GREENHOUSE).fixes[0].label == "Summer schedule restored on the controller"


def test_a_breadcrumb_is_not_the_title():
    assert read_report(GREENHOUSE).title == "Seedlings wilted in house 2"


@pytest.mark.parametrize("admission", ["I honestly don't know what it was.", "We have no explanation."])
def test_a_last_word_of_ignorance_makes_the_cause_doubtful(admission):
    causes = read_report(f"{GREENHOUSE}\n## Conclusion\n\n{admission}\n").causes
    assert causes
    assert all(cause.doubtful for cause in causes)


def test_a_writer_who_uses_no_capitals_still_has_sentences():
    sentences = read_report("the oven stayed cold. the fuse had blown. we replaced it.").sentences
    assert [each.text for each in sentences] == [
        "the oven stayed cold.",
        "the fuse had blown.",
        "we replaced it.",
    ]


def test_the_change_that_began_the_trouble_is_not_offered_as_its_fix():
    summary = "The timer was upgraded on Monday. Its valves then failed to open. The timer was rolled back."
    report = GREENHOUSE.replace("## Summary\n", f"## Summary\n\n{summary}\n")
    fixes = [fix.label for fix in read_report(report).fixes]
    assert "The timer was rolled back." in fixes
    assert "The timer was upgraded on Monday." not in fixes


def test_what_made_things_worse_is_not_offered_as_the_fix():
    told = "The valves failed, and a timer was removed. This caused a flood that was only solved by draining."
    fixes = read_report(GREENHOUSE.replace("## Summary\n", f"## Summary\n\n{told}\n")).fixes
    assert not any("timer was removed. This caused" in fix.label for fix in fixes)


WHYS = """
## Five whys

1. Why did they wilt? The valves stayed shut.
2. Why was that? The schedule was wrong.
3. Why did nobody see it? The checklist is kept in the office.
"""


def test_a_run_of_whys_does_not_overrule_the_account_before_it():
    (cause, *_) = read_report(GREENHOUSE + WHYS).causes
    assert "default winter programme" in cause.label


def test_a_run_of_whys_does_not_overrule_a_root_cause():
    report = f"The seedlings wilted.\n{WHYS}\n## Blameless root cause\n\nA flat battery wiped the schedule.\n"
    assert [cause.label for cause in read_report(report).causes] == ["flat battery wiped the schedule"]


@pytest.mark.parametrize("pointer", ["See timeline.", "As in the summary above", "Select one: Wear / Design"])
def test_a_cause_section_that_only_points_elsewhere_gives_no_cause(pointer):
    (cause, *_) = read_report(f"{GREENHOUSE}\n## Root cause\n\n{pointer}\n").causes
    assert "default winter programme" in cause.label


def test_a_status_line_does_not_swallow_the_story():
    story = (
        "The cream turned sour on two days in a row, and that was caused by a cracked gasket in the cooler."
    )
    (cause,) = read_report(f"# Sour cream\n\n**Status: Resolved**\n\n{story}\n").causes
    assert cause.label == "cracked gasket in the cooler"


@pytest.mark.parametrize(
    "admission", ["We have not been able to determine why.", "We never worked out what the reason was."]
)
def test_ignorance_that_lasts_is_heard_wherever_the_account_admits_it(admission):
    causes = read_report(GREENHOUSE.replace("## Summary\n", f"{admission}\n\n## Summary\n")).causes
    assert all(cause.doubtful for cause in causes)


def test_what_was_looked_at_is_no_list_of_causes():
    report = "## Root cause\n\nUnknown. We looked at the following:\n\n- Bad compost\n- Low pressure\n"
    assert all(cause.doubtful for cause in read_report(report).causes)


@pytest.mark.parametrize("stamp", ["Mon 08:30 ", "Tuesday, 08:30 - ", "@grower (3 May): "])
def test_a_fix_is_told_without_its_weekday_or_speaker(stamp):
    fixes = read_report(GREENHOUSE.replace("- 08:30 ", f"- {stamp}")).fixes
    assert fixes[0].label == "Summer schedule restored on the controller"


def test_a_repair_needs_no_listed_verb():
    fixes = read_report(
        GREENHOUSE.replace("Summer schedule restored on", "We reprogrammed the valves at")
    ).fixes
    assert fixes[0].label == "We reprogrammed the valves at the controller"


def test_the_next_section_does_not_undo_a_fix():
    report = (
        "## Fix\n\nPinned the vent open.\n\n## Where we got lucky\n\nThe old motor was still in the shed.\n"
    )
    assert [fix.label for fix in read_report(report).fixes] == ["Pinned the vent open."]


def test_a_remark_between_subject_and_verb_does_not_end_the_label():
    (cause,) = read_report("The root cause was that valve 4, which feeds the benches, was stuck shut.").causes
    assert cause.label == "valve 4 was stuck shut"


def test_a_root_cause_line_wins_under_a_run_of_whys_with_the_same_heading():
    report = GREENHOUSE + WHYS.replace("Five whys", "Root cause") + "\nRoot cause: flat battery\n"
    assert [cause.label for cause in read_report(report).causes] == ["flat battery"]
