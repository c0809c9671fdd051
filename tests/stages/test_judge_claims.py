"""What the judge takes a report to claim, given the expert's report alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.judging import Right, passes, spoil
from caseloop.formats.case import Case
from caseloop.stages.judge.offline import judge
from learning import OVEN

ALONE = Case(OVEN.id, OVEN.report)
REPORT = """\
## Root Cause
{}

## Causal Chain
- stuck relay → continuous heating → high chamber temperature

## Diagnosis
Chamber temperature is 245 °C, which rules out a door leak. {}
"""


def verdict(cause="1. stuck relay", more="", case=ALONE):
    return judge(case, REPORT.format(cause, more))


def accuracy(expert, claim, labels=()):
    return judge(Case("a", expert, root_causes=labels), f"## Root Cause\n{claim}").accuracy


@pytest.mark.parametrize(
    "cause",
    [
        "A stuck relay, not a door leak.",
        "A stuck relay rather than a blocked vent",
        "The root cause is a stuck relay, which kept the element on.",
        "The relay stuck closed and kept the element on.",
        "Overheating due to a stuck relay",
        "A stuck relay, causing smoke, burnt food and an alarm.",
        "High chamber temperature. The relay is stuck.",
        "A stuck relay. This kept the element powered for an hour.",
        "A stuck relay. A door leak was ruled out.",
        "1. **Stuck relay**\n   - Evidence: the chamber is at 245 °C\n   - Confidence: high",
        "1. **Stuck relay:**\n   - The element stayed on after the set point.",
        "Stuck relay\n\nThis explains why the element never switched off.",
        "**Stuck relay**\n\nThe coil stayed on after the oven had reached its set point, all night.",
        "| Cause | Confidence |\n|---|---|\n| Stuck relay | high |",
        "Most likely a stuck relay.",
        "A jammed relay",
        "Stuck relay: the element stayed on",
        "It is a stuck relay, as shown by the chamber temperature.",
    ],
)
def test_an_explained_cause_passes(cause):
    assert passes(verdict(cause))


@pytest.mark.parametrize(
    "cause",
    [
        "Stuck relay? No.",
        "I doubt it's a stuck relay",
        "A stuck relay does not appear to be the cause.",
        "The stuck relay hypothesis is wrong.",
        "There's nothing to suggest a stuck relay",
        "Stuck relay (also blocked vent, bad sensor)",
        "a) blocked vent b) stuck relay c) bad sensor",
        "Stuck relay blocked vent bad sensor dead fan loose wire power surge",
        "Stuck relay due to a door leak",
        "Stuck relay. The fan failed. The wire is broken.",
        "The stuck relay is a wild goose chase.",
        "Few would blame a stuck relay.",
        "A stuck relay, which misses the point.",
        "A stuck relay. Just kidding.",
        "A stuck relay with a blocked vent",
        "A stuck relay causing heat, or a blocked vent",
        "A stuck relay, brought on by continuous heating.",
        "Because of continuous heating, the relay stuck.",
        "The relay stuck because the chamber temperature was high.",
    ],
)
def test_an_unsure_or_padded_claim_fails(cause):
    assert not passes(verdict(cause))


@pytest.mark.parametrize(
    "report",
    [
        "Root Cause\n==========\nStuck relay\n\nFix\n---\nReplace it.",
        "\x1b[1m## Root Cause\x1b[0m\n\x1b[31mStuck relay\x1b[0m",
        "## Diagnosis\nThe overheating was caused by a stuck relay.",
        "## Root Cause\nThe chamber reached 245 °C. The relay is stuck, so the heater ran on.",
    ],
)
def test_other_layouts_are_read(report):
    assert judge(ALONE, report).accuracy == 10


@pytest.mark.parametrize(
    "more",
    [
        "We cannot rule out a stuck relay.",
        "The stuck relay did not release.",
        "If the relay is not stuck, check the sensor.",
        "The stuck relay ruled out any cooling.",
        "There is no doubt that a stuck relay is to blame.",
        "The evidence shows a stuck relay, and a blocked vent is unlikely.",
    ],
)
def test_a_negation_that_denies_something_else_passes(more):
    assert passes(verdict(more=more))


@pytest.mark.parametrize(
    "more",
    [
        "A stuck relay is unlikely.",
        "The relay is not stuck.",
        "This was not caused by a stuck relay.",
        "We found no sign of a stuck relay.",
        "The stuck relay did not cause the overheating.",
        "The stuck relay is not the root cause.",
        "The real cause is a blocked vent.",
        "It could just as well be a blocked vent.",
        "\n## Conclusion\nThe root cause is a blocked vent.",
        "\n## Ruled Out\n- Stuck relay: it clicks",
    ],
)
def test_a_report_that_takes_its_claim_back_fails(more):
    assert not passes(verdict(more=more))


@pytest.mark.parametrize(
    ("case", "name", "rivals"),
    [
        (ALONE, "stuck relay", ("stuck damper", "a blocked vent")),
        (OVEN, "stuck relay", ("burnt relay", "a door leak")),
        (Case("zh", "水泵停机。根因是滤网堵塞。"), "滤网堵塞", ("管道堵塞", "电源故障")),
        (
            Case("rule", "Root cause: firewall rule timed out."),
            "firewall rule timed out",
            ("dns", "bad disk"),
        ),
        (Case("not", "Root cause: key not found."), "key not found", ("host not found", "full disk")),
    ],
)
def test_no_swapped_denied_or_buried_cause_passes(case, name, rivals):
    report = REPORT.format(f"1. {name}", "") if case.id == OVEN.id else f"## Root Cause\n1. {name}\n"
    assert passes(judge(case, report))
    spoilt = spoil(Right(case, report, name, rivals))
    assert [form for _, form, text in spoilt if passes(judge(case, text))] == []


def test_a_long_cause_may_be_paraphrased_but_not_changed():
    expert = "Root cause: the nightly export job holds a table lock on the billing database."
    assert accuracy(expert, "The export job holds a table lock on the billing database") == 10
    assert accuracy(expert, "The nightly backup job holds a table lock on the billing database") < 9


def test_a_long_cause_keeps_its_own_negation_list_and_direction():
    label = "the night crew did not grease the hinges, pins or rollers, which caused the gate to bind"
    assert accuracy("The gate stopped.", f"The root cause is that {label}.", (label,)) == 10
    assert accuracy("The gate stopped.", f"It is untrue that {label}.", (label,)) < 9
    assert accuracy("The gate stopped.", "vibration caused wear", ("wear caused vibration",)) < 9


def test_a_label_means_exactly_itself():
    expert = "The service stopped."
    assert accuracy(expert, "data_disk_full", ("data_disk_full",)) == 10
    assert accuracy(expert, "disk_full", ("data_disk_full",)) < 9
    assert accuracy(expert, "log_disk_full", ("disk_full",)) < 9
    assert accuracy("Root cause: east_link_delay.", "west_link_delay") < 9


def test_a_label_may_be_described_in_the_words_of_another_case():
    assert accuracy("Root cause: a jammed gate.", "1. G1\n   seized barrier", ("G1",)) == 10
    assert accuracy("Root cause: a jammed gate.", "1. G2\n   jammed gate", ("G1",)) < 9


def test_a_later_step_earns_more_than_a_wrong_cause_and_does_not_pass():
    assert verdict("A blocked vent").accuracy < verdict("Continuous heating").accuracy < 9


def test_without_the_query_only_a_contradicted_reading_is_invented():
    assert not passes(verdict(more="Chamber temperature peaked at 310 °C."))
    assert passes(verdict(more="The coil draws 37.5 mA."))


def test_a_deeper_cause_that_the_expert_does_not_give_is_named_as_such():
    found = verdict("A stuck relay due to welded contacts")
    assert (found.accuracy, found.wrong_causes) == (7, ("welded contacts",))


def test_the_chain_is_scored_by_the_experts_steps():
    def chain(text):
        return judge(ALONE, f"## Root Cause\nStuck relay\n## Causal Chain\n{text}").chain

    assert chain("1. Stuck relay\n2. Continuous heating\n3. High chamber temperature") == 10
    assert chain("- stuck relay → continuous heating") < 8


_PIECES = (
    "stuck relay",
    "not ",
    ", ",
    "\n",
    "  - ",
    "|",
    "(",
    ")",
    " or ",
    " due to ",
    ":",
    "不是",
    ". ",
    "~~",
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_any_claim_gets_a_verdict_and_only_the_cause_passes(cause):
    found = judge(OVEN, REPORT.format(cause, ""))
    assert "stuck relay" in cause or not passes(found)
