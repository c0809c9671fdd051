"""In the story of a response, only what was done and helped is a fix."""

import pytest

from caseloop.reader.repairs import is_repair
from caseloop.reader.report import read_report

STORY = """# Tills could not print

## Summary

The tills printed no receipts for an hour. The queue grew, and two lanes were closed.

## Timeline

- 09:00 A cashier reports blank receipts.
- 09:10 The duty manager calls the help desk.
- 09:30 The help desk opens the print log.

## Root cause

A driver update left the wrong paper width set on every till.

## Resolution

We reverted the driver on each till. {}

## Lessons learned

Nobody prints a test receipt after an update.
"""


@pytest.mark.parametrize(
    "remark",
    [
        "All lanes are back to normal.",
        "The steps were as follows:",
        "We suspect that the vendor changed the default.",
        "We did not restart the print server.",
        "The driver keeps the width in a file of its own.",
        "An attacker replaced the logo on the receipts.",
    ],
)
def test_a_remark_in_a_fix_section_is_no_fix(remark):
    fixes = read_report(STORY.format(remark)).fixes
    assert [fix.label for fix in fixes] == ["We reverted the driver on each till."]


def test_a_second_deed_is_offered():
    assert len(read_report(STORY.format("We then restarted the print server.")).fixes) == 2


def test_a_remark_in_brackets_does_not_hide_a_heading():
    plans = "\n\n### Long-term improvements (from May to June)\n\n- Upgraded tills in every shop"
    assert not any("shop" in fix.label for fix in read_report(STORY.format(plans)).fixes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We replaced the fuse.", True),
        ("It was not the motor, so we replaced the fuse.", True),
        ("We never replaced the fuse.", False),
        ("We will replace the fuse.", False),
        ("A fitter accidentally removed the fuse.", False),
        ("Power was restored.", False),
        ("我们更换了保险丝。", True),
        ("设备没有重启。", False),
        ("ヒューズを交換しました。", True),
    ],
)
def test_a_repair_is_told_from_a_mention_of_one(text, expected):
    assert is_repair(text) is expected


def test_a_cause_that_was_unclear_at_first_is_named():
    text = "The line stopped. The cause was unclear at first, but the real cause was a worn belt."
    assert read_report(text).causes[0].label == "worn belt"


def test_a_bold_chinese_label_needs_no_colon():
    reading = read_report("**现象**　水泵停机。\n\n**原因**　滤网堵塞。\n\n**处理**　09:30 清洗滤网。\n")
    assert (reading.causes[0].label, reading.fixes[0].label) == ("滤网堵塞", "清洗滤网。")


def test_a_japanese_time_is_no_part_of_a_fix():
    reading = read_report("## 原因\n\nベルトの摩耗。\n\n## 対応\n\n9時30分にベルトを交換しました。\n")
    assert reading.fixes[0].label == "ベルトを交換しました。"
