import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.case import MARKER, Case, parse_case, query_part, tidy

REPORT, QUERY = "The disk was full.", "Disk usage is 99%."
prose = st.text("ab 磁碟.,%9\n", min_size=1).map(tidy).filter(bool)


@pytest.mark.parametrize(
    "between",
    [
        "\n\n---\nE2E Test Query (judgement-free):\n",
        "\ne2e test query\n",
        "\nE2E Test Query: ",
        "\n***\n## E2E Test Query\n\n",
        "\n## Part 2: E2E Test Query\n",
        "\n**E2E Test Query:**\n",
        "\n2. E2E Test Query\n",
        "\nE2E Test Query\n==============\n",
        "\nＥ２Ｅ\u3000Test Query（不含判斷）：\n",
        " --- E2E Test Query: ",
    ],
)
def test_the_marker_may_be_written_in_many_ways(between):
    text = REPORT + between + QUERY
    assert parse_case(text, "c", "f") == Case("c", REPORT, QUERY)
    assert query_part(text, "f") == QUERY


@pytest.mark.parametrize(
    ("report", "between"),
    [
        ("First.\n---\nSecond.", "\n---\n"),
        ("We wrote the E2E test query from the logs.", "\n"),
        ("First.\nNo full stop ends this", " "),
    ],
)
def test_no_part_of_a_report_is_lost(report, between):
    assert parse_case(f"{report}{between}{MARKER}:\n{QUERY}", "c", "f") == Case("c", report, QUERY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "the file is empty"),
        (REPORT, f'no "{MARKER}" line'),
        (f"---\n{MARKER}\n{QUERY}", "the report is empty"),
        (f"{REPORT}\n{MARKER}:\n", "the query is empty"),
        (f"\n\n{REPORT}\n{MARKER}\na\n{MARKER}\nb", f'"{MARKER}" is on lines 4 and 6'),
    ],
)
def test_a_bad_case_says_what_is_wrong(text, cause):
    with pytest.raises(InputError, match=f"^f: {cause}"):
        parse_case(text, "c", "f")


def test_a_write_up_needs_no_query_to_be_learnt_from():
    assert parse_case(REPORT, "c", "f", need_query=False) == Case("c", REPORT)


def test_what_a_terminal_or_an_export_adds_is_dropped():
    assert query_part("\x1b[1;31mDisk\x1b[0m usage\u200b is ９９％.\0  \r\n", "f") == QUERY


@given(prose, prose)
def test_a_case_round_trips(report, query):
    assert parse_case(f"{report}\n---\n{MARKER}:\n{query}\n", "c", "f") == Case("c", report, query)


@given(
    st.lists(st.sampled_from([MARKER, "\n", "---", ":", "#", "(", ")"]) | st.text(max_size=4)).map("".join)
)
def test_any_text_gives_a_whole_case_or_a_message(text):
    try:
        case = parse_case(text, "c", "f")
    except InputError as error:
        assert str(error).startswith("f: ")
    else:
        assert case.report and case.query
