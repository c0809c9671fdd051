from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.dates import date_in
from caseloop.documents.dating import find_date
from caseloop.documents.titles import find_title

SPELLINGS = [
    "%Y-%m-%dT09:00",
    "%Y%m%d",
    "%Y年%m月%d日",
    "%d/%b/%y 9:00 AM",
    "%B %d, %Y",
    "%d %b %Y",
    "%Y.%m.%d",
]


@given(st.dates(date(2000, 1, 1), date(2030, 1, 1)), st.sampled_from(SPELLINGS))
def test_a_date_is_read_however_it_is_spelt(day, spelling):
    assert date_in(f"on {day.strftime(spelling)}.") == day.isoformat()


@pytest.mark.parametrize(
    "text",
    [
        *(
            "25.03.2021",
            "3/25/21",
            "２０２１／３／２５",
            "令和3年3月25日",
            "民國110年3月25日",
            "2021년 3월 25일",
        ),
        *(
            "March 25-27, 2021",
            "25th–27th of March 2021",
            "25. März 2021",
            "25/三月/21",
            "Sev 1 March 25, 2021",
        ),
        *("Thu, 25 Mar 2021 09:00:00 +0000", "10:05 Mar 25, 2021", "25 de marzo de 2021", "2021-Mar-25"),
    ],
)
def test_other_spellings(text):
    assert date_in(text) == "2021-03-25"


@pytest.mark.parametrize(
    "text", ["03/04/2021", "2021-13-40", "v2021.3.4", "10.2021.3.4", "May 3", "May 2021"]
)
def test_what_is_not_one_day_is_no_date(text):
    assert date_in(text) == ""


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Published: 2021-05-20\n\n**Start time (UTC):** 09:15, Monday 3 May", ""),
        ("| Report date | 2021-05-09 |\n|-|-|\n| Incident date | 2021-05-03 |", ""),
        ("| Date | Severity |\n|-|-|\n| 2021-05-03 | High |", ""),
        ("Incident resolved: 2021-05-04\nIncident began: 2021-05-03", ""),
        ("## Actions\n\nOil it by 2021-06-01.\n\n### IMPACT TIME\n\nMay 3 at 10:05 to May 4 at 10:52", ""),
        ("## Date\n\n2021-05-03\n\n## Summary\n\nThe lift stopped.", ""),
        ("The lift stopped on the evening of May 3rd.", "2021-05-06-lift.md"),
        ("The lift stopped on May 3.", "2021/lift.md"),
        ("Posted on May 20, 2021\n\nOn May 3 the lift stopped between two floors of the east wing.", ""),
        ("The lift, which was fitted on 2019-01-07, stopped.", "2021/05/03/index.md"),
        ("We fitted a rail on 1 May.\n\n## Timeline\n\n- 2021-05-03 09:00 It stops.", "20210503.md"),
        (
            "## Timeline\n\n- 2021-04-01 New rail.\n\n### 2021-05-03\n\n- 09:00 Stops.\n- 09:30 Runs.",
            "",
        ),
        (
            "**Timeline**\n\n- 2021-05-03 23:50 Stops.\n- 2021-05-04 00:10 Crew.\n- 00:30 Runs.",
            "2021-05-10.md",
        ),
        ("Date: 03/05/2021\n\n## Actions\n\n- Oil it by 25/05/2021.", ""),
        ("Date: 05/03/2021\n\nIt stopped on 3 May 2021.", ""),
        ("## Timeline\n\n- 05/03/2021 23:50 Stops.\n- 05/04/2021 00:10 Runs.", ""),
        ("## Timeline\n\n```\n2021-05-03 09:00 Stops.\n```", ""),
        ("## Root cause\n\nOn 3 May 2021 at 09:00 a trolley bent the rail.", ""),
        ("The lift was stopped by a fault on 3 May 2021.", ""),
        ("| Field | Value |\n|-|-|\n| Owner | Ann |\n| Start of impact | `2021-05-03 09:00` |", ""),
        ("作成日：2021年5月10日\n\n## 発生日時\n\n５月３日（月）9:15〜10:00", ""),
        ("## タイムライン\n\n- 5/3(月) 9:15 停止した", "2021/lift.md"),
        ("复盘时间：2021-05-10\n\n故障发生时间：2021.05.03 09:15", ""),
        ("## 一、故障概述\n\n2021年5月3日上午，电梯停在两层之间。", ""),
    ],
)
def test_the_incident_s_first_day_is_told_from_other_dates(text, source):
    assert find_date(text, source=source) == "2021-05-03"


@pytest.mark.parametrize(
    "text",
    [
        "It stopped.\n\nDue date: 2021-05-03",
        "It stopped.\n\nLast updated: 2021-05-03",
        "Review meeting: 3 May 2021\n\nIt stopped.",
        "It stopped. We will replace it on 2021-05-03.",
        "It stopped.\n\n## Root cause\n\nA rail that was fitted on 2019-05-03.",
        "It stopped.\n\n## Follow-up\n\n| Task | Date |\n|-|-|\n| Oil it | 2021-05-03 |",
        "It stopped.\n\n```\n2021-05-03 09:00 E17\n```",
        "It stopped, as [the log](https://example.org/2021/05/03) and order 20210503 show.",
        "It stopped on May 3. The rail dates from 2019-11-02.",
        "Date: 03/05/2021\n\nWe upgraded on 2021-06-01.",
    ],
)
def test_no_date_is_better_than_a_wrong_one(text):
    assert find_date(text) == ""


def test_a_year_s_last_days_are_dated_by_a_page_of_the_next():
    assert find_date("It stopped on 30 December.", fields=[("date", "2022-01-04")]) == "2021-12-30"


def test_a_start_in_the_front_matter_outranks_the_page_s_date():
    assert find_date("", fields=[("date", "2021-05-09"), ("startTime", "2021-05-03T09:00Z")]) == "2021-05-03"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("![logo](a.png)\n\n> Internal\n\n# Lift stuck\n\nIt stopped.", "Lift stuck"),
        ("### Acme Works\n\n# Lift stuck\n\n## Summary", "Lift stuck"),
        ("# Postmortem\n\n## Lift stuck\n\n## Summary", "Postmortem: Lift stuck"),
        ("# Incident report\n\n| | |\n|-|-|\n| **Title** | Lift stuck |", "Incident report: Lift stuck"),
        ("# 故障报告\n\n故障名称：电梯停运\n\n## 一、故障概述", "故障报告: 电梯停运"),
        ("## タイトル\n\nエレベーター停止\n\n## 概要", "エレベーター停止"),
        ("Lift stuck\n\nIt stopped.", "Lift stuck"),
        ("Lift stuck\nDate: 2021-05-03\n\nIt stopped.", "Lift stuck"),
        ("# Contents\n\n- [Summary](#a)\n\n# Lift stuck", "Lift stuck"),
        ("# Postmortem\n\n## Participants\n\nAnn\n\n## 2. The long wait", "Postmortem"),
        ("## Timeline of events\n\nIt stopped.", ""),
        ("Postmortem: Lift stuck\n\nIt stopped.", "Postmortem: Lift stuck"),
        ('<h1 align="center">Lift stuck</h1>\n\nIt stopped.', "Lift stuck"),
        ("# Fix for the stuck lift\n\nIt stopped.", "Fix for the stuck lift"),
        ("# 1. Incident summary\n\nIt stopped.\n\n# The rail", ""),
        ("Root cause: a bent rail\n\nIt stopped.", ""),
        ("It stopped.\n\n## Why the rail bent", ""),
        ("```\n# a comment\n```\nIt stopped.", ""),
    ],
)
def test_the_title_is_found_in_the_opening_lines(text, title):
    assert find_title(text) == title


@pytest.mark.parametrize("source", ["2021-05-03-lift-stuck.md", "lift_stuck/README.md"])
def test_a_file_s_name_completes_a_generic_title_but_is_no_title_alone(source):
    assert find_title("# Postmortem\n\nIt stopped.", source=source) == "Postmortem: lift stuck"
    assert find_title("It stopped.", source=source) == ""


PIECES = [
    "# ",
    "\n",
    "\n\n",
    "|",
    "|-|-|",
    "Date",
    ":",
    "Timeline",
    "29 Feb",
    "2021-05-03",
    "3/4",
    " 09:00",
    "**",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_a_real_day_or_none(text):
    found = find_date(text, find_title(text))
    assert not found or date.fromisoformat(found).year in (2020, 2021, 2022)
