"""What looks like a cause or a fix, and is none; and what looks like none, and is one."""

import pytest

from caseloop.reader.report import read_report

OPENING = "# Cold store alarm\n\nThe cold store was warm all night.\n\n"
SECTION = OPENING + "## Root cause\n\n"
CAUSE = "iced evaporator coil"

DECOYS = {
    "question": SECTION + "What went wrong, and why?\n\nAn iced evaporator coil.",
    "instruction": SECTION + "Explain the failure in two sentences.\n\nAn iced evaporator coil.",
    "placeholder": SECTION + "[Insert the failed part]\n\nAn iced evaporator coil.",
    "italic prompt": SECTION + "_Briefly describe what failed._\n\nAn iced evaporator coil.",
    "prompt on the line": OPENING
    + "An iced evaporator coil caused the warming.\n\nRoot cause: <describe it here>",
    "to be decided": OPENING + "An iced evaporator coil caused the warming.\n\nRoot cause: TODO",
    "comment": SECTION + "<!--\nFor example:\n\nA broken door seal.\n-->\n\nAn iced evaporator coil.",
    "inline comment": OPENING + "Root cause: <!-- a broken door seal? --> iced evaporator coil",
    "name and date": SECTION + "Ines Okonkwo-Baird\n\n4 March 2024\n\nAn iced evaporator coil.",
    "byline": SECTION + "Author: Ines Baird\nDate: 2024-03-04\n\nAn iced evaporator coil.",
    "written by": SECTION + "By Ines Baird, 04/03/2024\n\nAn iced evaporator coil.",
    "handle": SECTION + "@ibaird\n\nAn iced evaporator coil.",
    "address": SECTION + "https://wiki.example/failed-parts\n\nAn iced evaporator coil.",
    "struck": OPENING + "Root cause: ~~a broken door seal~~ an iced evaporator coil.",
    "struck line": OPENING + "~~Root cause: a broken door seal.~~\n\nRoot cause: iced evaporator coil.",
    "struck in HTML": SECTION + "<del>A broken door seal.</del> An iced evaporator coil.",
    "struck item": SECTION + "- ~~Broken door seal~~\n- iced evaporator coil",
    "unticked": SECTION + "* [ ] Broken door seal\n* [X] iced evaporator coil\n* [ ] Failed fan",
    "unticked glyph": SECTION + "☐ Broken door seal\n☒ iced evaporator coil",
    "fenced": SECTION + "```\nRoot cause: watchdog failed\n```\n\nAn iced evaporator coil.",
    "indented": SECTION + "    E41 sensor failed code=7\n    E42 fan stalled\n\nAn iced evaporator coil.",
    "bare trace": SECTION + "java.io.IOException: broken pipe\n  at a.B.run(B.java:4)\n"
    "Caused by: java.net.SocketException: reset\n\nAn iced evaporator coil.",
    "log": SECTION + "2024-03-04 02:11:09 ERROR defrost failed due to timeout\n\nAn iced evaporator coil.",
    "quoted log": SECTION + "> ERROR: defrost failed because of timeout\n\nAn iced evaporator coil.",
    "empty cause line": OPENING + "Cause: ---\nRoot cause: iced evaporator coil",
    "earlier verdict": OPENING + "The root cause was a broken door seal.\n\nRoot cause: iced evaporator coil",
    "earlier section": SECTION
    + "Probably a broken door seal.\n\n## Update\n\n**Root cause:** iced evaporator coil",
    "neither": SECTION + "Neither the door nor the fan caused it. An iced evaporator coil caused it.",
    "denied in a list": SECTION + "- Door seal: fine\n- Failed fan: no\n- iced evaporator coil: confirmed",
    "denied": SECTION + "There was no sign of a broken door seal. It was an iced evaporator coil.",
    "first thought": OPENING
    + "Initially we thought that a failed fan caused it. It was due to an iced evaporator coil.",
    "unreal": OPENING
    + "An iced evaporator coil caused the warming. A failed fan would have caused a total loss.",
}


@pytest.mark.parametrize("report", DECOYS.values(), ids=DECOYS)
def test_only_the_true_cause_is_read(report):
    assert [(cause.label, cause.doubtful) for cause in read_report(report).causes] == [(CAUSE, False)]


@pytest.mark.parametrize(
    "cause",
    [
        "check valve fitted backwards",
        "run capacitor failed",
        "use of the wrong grease",
        "under voltage",
        "no oil",
        "list index out of range",
        "look up table was stale",
        "Human Error",
        "DNS",
        "on-call phone was muted",
        "unknown device on the bus",
        "state of charge misread",
        "log rotation disabled",
        "configuration change",
    ],
)
@pytest.mark.parametrize(
    "layout", ["Root cause: {}", "- **Root Cause**: {}", "## Root cause\n\n{}", "ROOT CAUSE - {}"]
)
def test_a_stated_cause_is_taken_as_it_stands(cause, layout):
    assert [each.label for each in read_report(OPENING + layout.format(cause)).causes] == [cause]


@pytest.mark.parametrize(
    "sentence",
    [
        "The warming could have caused spoilage.",
        "The warming might have led to spoilage, had nobody noticed.",
        "If the alarm had failed too, that would have resulted in spoilage.",
        "Had the door been open, it would have caused spoilage.",
        "The warming nearly caused spoilage.",
        "The warming did not cause spoilage.",
        "If the door fails, it will cause spoilage.",
        "We wondered whether the warming caused spoilage.",
    ],
)
def test_what_did_not_happen_is_no_step(sentence):
    reading = read_report(f"An iced evaporator coil caused the warming. {sentence}")
    assert [(link.cause, link.effect) for link in reading.links] == [(CAUSE, "warming")]
    assert [cause.label for cause in reading.causes] == [CAUSE]


@pytest.mark.parametrize(
    "verdict",
    [
        "Root cause: probably an iced coil.",
        "We suspect that an iced coil caused it.",
        "## Root cause\n\nWe could not find the cause. Logs were gone. Perhaps an iced coil led to it.",
        "## Suspected cause\n\nAn iced coil.",
        "An iced coil caused some of the warming. The root cause was never found.",
    ],
)
def test_a_guess_is_doubtful(verdict):
    reading = read_report(OPENING + verdict)
    assert (reading.causes[0].label, reading.names_cause) == ("iced coil", False)


@pytest.mark.parametrize(
    "attempt",
    [
        "Resetting the controller did not help.",
        "We reset the controller, to no avail.",
        "We reset the controller. That made no difference.",
        "We reset the controller, but the alarm came back.",
        "We reset the controller and the store was still warm.",
        "We tried resetting the controller, without success.",
        "A controller reset had no effect.",
        "We reset the controller. The alarms continued.",
        "- [ ] Replace the controller\n",
        "~~Replace the controller.~~",
        "重启控制器，问题依旧。",
    ],
)
def test_an_attempt_that_failed_is_no_fix(attempt):
    reading = read_report(
        f"{OPENING}## Fix\n\n{attempt}\n\nWe defrosted the coil, and the alarm did not return."
    )
    assert [fix.label for fix in reading.fixes] == ["We defrosted the coil, and the alarm did not return."]


@pytest.mark.parametrize(
    "prompt", ["A description of what led to the outage.", "An explanation of the cause.", "Choose an item."]
)
def test_a_prompt_that_is_no_order_is_no_cause(prompt):
    reading = read_report(f"{OPENING}## Root cause\n\n{prompt}\n")
    assert not reading.names_cause


def test_of_two_attempts_in_one_sentence_the_one_that_worked_is_the_fix():
    reading = read_report(OPENING + "Resetting it did not help, but replacing the heater fixed it.")
    assert [fix.label for fix in reading.fixes] == ["replacing the heater fixed it."]


def test_what_explains_only_the_response_is_not_the_cause():
    events = "".join(f"- 10:0{minute} Someone joined the call.\n" for minute in range(8))
    report = f"## Timeline\n\n{events}- 10:09 The investigation was slow because a dashboard was missing.\n"
    causes = read_report(f"## Summary\n\nA corrupt tariff table led to wrong fares.\n\n{report}").causes
    assert causes[0].label == "corrupt tariff table led to wrong fares"


@pytest.mark.parametrize(
    "page",
    [
        "# Past incidents\n\n- [Flood caused by a burst pipe](flood.md)\n- [Fire due to a bad plug](fire.md)",
        "# {{ title }}\n\nFor example, a burst pipe caused a flood.\n\n## {{ time }}\n\nWork starts.",
    ],
    ids=["index", "blank form"],
)
def test_a_page_about_other_pages_names_no_cause(page):
    assert read_report(page).causes == ()


@pytest.mark.parametrize(
    ("seen", "done", "fixes"),
    [
        (
            "",
            "We first increased the pool. Then we deleted the lock, and jobs began to run again.",
            ["deleted", "pool"],
        ),
        ("", "We reverted the change. The site recovered.", ["reverted"]),
        ("Orders were downgraded to standard post.", "We swept out the lock and moved to leases.", ["swept"]),
    ],
)
def test_a_notes_first_fix_is_what_ended_it(seen, done, fixes):
    text = f"# Jobs stall\n\n## What happened\n\nJobs stalled. {seen}\n\n## Root cause\n\nA stale lock.\n\n"
    found = [fix.label for fix in read_report(f"{text}## Resolution\n\n{done}").fixes]
    assert len(found) == len(fixes)
    assert all(word in label for word, label in zip(fixes, found, strict=True))


def test_a_plan_is_not_the_cause():
    report = OPENING + "From now on, every cold store will get a second probe, with its own night alarm."
    assert not any("probe" in cause.label for cause in read_report(report).causes)


def test_a_second_reading_of_a_long_write_up_is_doubtful():
    filler = "".join(f"The crew checked shelf {number}. " for number in range(8))
    told = "An iced evaporator coil caused the outage. A leaking door seal caused the dock heater to fail."
    first, *others = read_report(f"{OPENING}{filler}\n\n## Analysis\n\n{told}").causes
    assert not first.doubtful
    assert others and all(cause.doubtful for cause in others)


@pytest.mark.parametrize(
    "opening", ["## Purpose\n\nThis is no inquest.", "Internal review: https://example.org/reviews/58"]
)
def test_a_first_section_or_a_link_is_no_title(opening):
    assert read_report(f"{opening}\n\n## Root cause\n\nAn iced evaporator coil.").title == ""


@pytest.mark.parametrize("verb", ["think", "believe that"])
def test_a_mistaken_belief_is_not_a_step_that_happened(verb):
    report = f"A stuck float caused the controller to {verb} the tank was full, causing the pump to stop."
    effects = [link.effect for link in read_report(report).links if "full" in link.effect]
    assert effects and all(effect.startswith("controller") for effect in effects)
