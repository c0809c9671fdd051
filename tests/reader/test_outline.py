import pytest

from caseloop.reader.outline import read_outline
from caseloop.reader.report import read_report

POSTMORTEM = """\
# 2024-03-04, Late parcels

## Summary

Parcels left the depot up to six hours late. The sorter reads each label twice.
This was caused by a firmware update that reset the scanner's exposure, so most labels were unreadable.

## Timeline

- 06:10 Drivers reported empty cages.
- 06:40 We restarted the sorter, but the rejects continued.
- 08:15 We rolled back the scanner firmware.
- 08:20 Throughput is back to normal.

## Lessons learned

The night shift was slow to escalate because the phone list was out of date.

## Action items

- Add a test label to the start-up check.
"""


@pytest.mark.parametrize("marks", ["## ", "", "1. "], ids=["headings", "plain", "numbered"])
@pytest.mark.parametrize("gap", ["\n\n", "\n"], ids=["spaced", "dense"])
def test_a_postmortem_reads_the_same_without_its_heading_marks(marks, gap):
    reading = read_report(POSTMORTEM.replace("## ", marks).replace("\n\n", gap))
    assert (reading.title, reading.date) == ("2024-03-04, Late parcels", "2024-03-04")
    assert [cause.label for cause in reading.causes] == [
        "firmware update that reset the scanner's exposure, so most labels were unreadable"
    ]
    assert [fix.label for fix in reading.fixes] == ["We rolled back the scanner firmware."]
    assert [each.role for each in reading.sentences[-2:]] == ["aside", "aside"]


def test_a_label_in_a_list_holds_for_the_items_under_it():
    lines = read_outline("- **Impact**:\n  - No heat\n- **Resolution**: Bled the pipes\n- Thanks, all").lines
    assert [(line.text, line.section) for line in lines] == [
        ("No heat", "symptom"),
        ("Bled the pipes", "fix"),
        ("Thanks, all", ""),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: Leak\ndate: 2024-03-04\n---\nIt leaked on 2023-01-01.", "2024-03-04"),
        ("It leaked on March 4th, 2024.", "2024-03-04"),
        ("It leaked on 4 Mar 2024.", "2024-03-04"),
        ("2024年3月4日漏水。", "2024-03-04"),
        ("It leaked on 04/03/2024.", ""),
        ("Part 2024-13-45 leaked.", ""),
    ],
)
def test_the_date_is_read_only_if_it_is_unambiguous(text, expected):
    assert read_outline(text).date == expected
