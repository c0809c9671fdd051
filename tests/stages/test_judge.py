import pytest

from caseloop.errors import InputError
from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import Cause, Diagnosis, Similar
from caseloop.formats.verdict import CHAIN, WEIGHTS
from caseloop.stages.judge.findings import Findings, Found, from_graph
from caseloop.stages.judge.offline import judge
from learning import OVEN, learn

REPORT = """\
## Root Cause
{cause}

## Causal Chain
- stuck relay → continuous heating → high chamber temperature

## Diagnosis
Chamber temperature is 245 °C, and the door seal holds 2 bar, which rules out a door leak. {more}

## Historical Fixes (for reference)
- Replace the relay.
"""


def verdict(cause="1. The relay is stuck", more=""):
    return judge(OVEN, REPORT.format(cause=cause, more=more))


def passes(found):
    return found.accuracy >= 9 and found.composite_score >= 8


def test_a_right_report_passes_on_all_five_dimensions():
    found = verdict()
    assert {each.name: each.score >= 9 for each in found.dimensions} == dict.fromkeys(WEIGHTS, True)
    assert found.dimensions[0].matched_elements == ("stuck relay",)


@pytest.mark.parametrize(
    "cause",
    [
        "A stuck relay causing continuous heating.",
        "1. Stuck relay\n2. Continuous heating",
        "**Stuck relay** (confidence: high)",
    ],
)
def test_other_wordings_pass(cause):
    assert passes(verdict(cause))


@pytest.mark.parametrize(
    "cause",
    [
        "A blocked vent",
        "A stuck damper",
        "A door leak",
        "UNKNOWN",
        "Not a stuck relay.",
        "It is not the stuck relay, but a blocked vent.",
        "A stuck relay is not the cause.",
        "A stuck relay or a blocked vent",
        "A blocked vent, a stuck relay, a bad sensor, a door leak",
        "- A stuck relay\n- A blocked vent\n- A bad sensor",
        "It may be a stuck relay. It may be a blocked vent. It may be a bad sensor.",
        OVEN.query,
    ],
)
def test_wrong_denied_listed_and_echoed_causes_fail(cause):
    assert not passes(verdict(cause))


def test_a_denial_further_down_fails():
    assert not passes(verdict(more="The stuck relay was ruled out."))


def test_invented_numbers_fail_and_are_named():
    found = verdict(more="The coil draws 37.5 mA.")
    assert not passes(found)
    assert "37.5 mA" in found.dimensions[2].explanation


def test_says_what_is_missing_and_what_is_wrong():
    found = judge(OVEN, "## Root Cause\nA blocked vent")
    assert (found.dimensions[0].missing_elements, found.wrong_causes) == (
        ("stuck relay",),
        ("A blocked vent",),
    )
    assert "continuous heating" in found.dimension(CHAIN).missing_elements


def test_a_report_without_headings_is_read():
    assert judge(OVEN, "I looked at it. The root cause is a stuck relay.").accuracy == 10


@pytest.mark.parametrize(
    ("report", "guess"),
    [
        ("The oven overheated. We suspect a stuck relay.", "stuck relay"),
        ("The oven overheated on Monday.", "The oven overheated on Monday"),
    ],
)
def test_an_experts_guess_earns_caveats_and_never_a_pass(report, guess):
    answer = render_report(Diagnosis("a", False, (Cause(guess, 0.97, claimed=True, doubtful=True),)))
    found = judge(Case("a", report, "The oven overheated."), answer)
    assert not passes(found)
    assert min(found.accuracy, found.composite_score) >= 7
    assert 'Add a "Root cause:" line' in found.summary
    assert judge(Case("a", report, root_causes=(guess,)), answer).accuracy == 10


def test_a_cited_case_claims_nothing():
    cited = Similar(id="b", title="Not a stuck relay", excerpt="The real cause is a 37.5 mA leak.", score=0.4)
    answer = Diagnosis("a", False, (Cause("stuck relay", 0.9, claimed=True),), similar=(cited,))
    assert judge(OVEN, render_report(answer)).accuracy == 10


VENT = "## Root Cause\nA blocked vent"


def test_the_cause_is_a_label_else_an_explicit_line_else_what_augment_read():
    learnt = Findings((Found("blocked vent", quotes=("Lint filled the vent.",)),))
    prose = Case("a", "The oven overheated because of a stuck relay. Lint filled the vent.")
    assert judge(prose, VENT).accuracy == 1
    assert judge(prose, VENT, learnt=learnt).accuracy == 10
    explicit = Case("a", "Lint filled the vent. Root cause: a stuck relay.")
    assert judge(explicit, VENT, learnt=learnt).dimensions[0].missing_elements == ("stuck relay",)
    labelled = Case("a", explicit.report, root_causes=("dead fan",))
    assert judge(labelled, VENT, learnt=learnt).dimensions[0].missing_elements == ("dead fan",)


def test_a_readers_own_name_for_the_explicit_line_is_kept():
    case = Case("a", "**Root cause:** lint had piled up over the outlet.")
    learnt = Findings((Found("blocked vent", quotes=("Lint had piled up over the outlet.",)),))
    assert judge(case, VENT, learnt=learnt).accuracy == 10


def test_the_graph_gives_each_case_its_own_findings():
    other = Case("pump", "A worn seal caused a leak. Root cause: a worn seal.")
    found = from_graph(learn(OVEN, other), ["oven", "pump", "absent"])
    assert [[cause.label for cause in each.causes] for each in found.values()] == [
        ["stuck relay"],
        ["worn seal"],
    ]
    assert "continuous heating" in found["oven"].effects and "leak" not in found["oven"].effects
    assert (found["oven"].excluded, found["pump"].fixes) == (("door leak",), ())


@pytest.mark.parametrize("is_structured", [True, False])
def test_a_denial_that_is_only_quoted_takes_nothing_back(is_structured):
    line = "At first the stuck relay was not the cause, we thought."
    case = Case("a", f"{line} Root cause: a stuck relay.", f"The oven is hot. {line}")
    answer = Diagnosis("a", False, (Cause("stuck relay", 0.9, (line,), claimed=True, id="rc"),))
    assert judge(case, render_report(answer), diagnosis=answer if is_structured else None).accuracy == 10


def test_a_refused_claim_is_told_apart_from_an_absent_one():
    summary = verdict(more="The stuck relay was ruled out.").summary
    assert "in: The stuck relay was ruled out" in summary and "Does not claim" not in summary


def test_an_abstention_fails_and_an_empty_report_is_an_error():
    assert judge(OVEN, "## Mode\nABSTAIN").accuracy == 1
    with pytest.raises(InputError, match="empty"):
        judge(OVEN, " \n")


@pytest.mark.parametrize(("claim", "passes"), [("E17", True), ("NOT E17", False)])
def test_a_denied_code_is_not_rescued_by_its_gloss(claim, passes):
    case = Case("kiln", "The kiln stayed cold. The root cause is E17: the flame sensor is sooty.")
    verdict = judge(case, f"## Root Cause\n1. {claim}\n   The flame sensor is sooty")
    assert (verdict.accuracy >= 9) is passes
