import pytest

from caseloop.formats.agent_report import render_report
from caseloop.formats.diagnosis import Cause, Diagnosis, read_diagnosis
from caseloop.formats.document import dump_json
from caseloop.reader.agent_report import parse_report
from caseloop.text.inert import markdown_line

LABEL = "<b>full</b> `disk` [see](x)"
ANSWER = Diagnosis("c", False, (Cause(LABEL, 0.9, ("Usage is 99%.\n## Mode",), claimed=True),))


def test_a_diagnosis_round_trips(tmp_path):
    (tmp_path / "d.json").write_bytes(dump_json(ANSWER))
    assert read_diagnosis(tmp_path / "d.json") == ANSWER


def test_a_report_has_the_reference_headings_and_none_from_the_users_text():
    headings = [line[3:] for line in render_report(ANSWER).splitlines() if line.startswith("## ")]
    assert headings == ["Root Cause", "Causal Chain", "Diagnosis", "Historical Fixes (for reference)"]


def test_markup_in_a_label_is_escaped_and_can_be_read_back():
    report = render_report(ANSWER)
    assert f"`` {LABEL} ``" in report
    assert markdown_line("<b>full</b> [see](x)") == r"\<b>full\</b> [see\](x)"
    assert parse_report(report, "a").claimed[0].label == LABEL


def test_an_abstention_starts_with_its_mode():
    assert render_report(Diagnosis("c", True)).startswith("## Mode\nABSTAIN\n")


@pytest.mark.parametrize("ending", [".", ", or was hard to read."])
def test_the_remark_on_a_doubtful_cause_is_no_part_of_its_claim(ending):
    report = "## Root Cause\n1. Possibly: worn belt (confidence 0.49, doubtful)\n"
    remark = f"   The write-up does not establish this{ending}\n"
    assert parse_report(report + remark, "fan") == parse_report(report, "fan")
