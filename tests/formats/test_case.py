import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.case import (
    MARKER,
    Case,
    Query,
    parse_case,
    parse_query,
    read_case,
    read_cases,
    read_queries,
    skipped_files,
    tidy,
)

ROOT = Path(__file__).parents[2]
REPORT, QUERY = "The disk was full.", "Disk usage is 99%."
prose = st.text("ab 磁碟.,%9\n", min_size=1).map(tidy).filter(bool)


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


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
    assert parse_query(text, "f") == QUERY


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
    assert parse_query("\x1b[1;31mDisk\x1b[0m usage\u200b is ９９％.\0  \r\n", "f") == QUERY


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


def test_a_folder_gives_its_write_ups_and_records(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/b.MD").write_text(REPORT, "utf-16")
    (tmp_path / ".hidden.md").write_text(REPORT)
    (tmp_path / "chart.png").write_bytes(b"\x89PNG\0")
    write_lines(tmp_path / "a.jsonl", {"id": 7, "report": "a\u2028b", "query": None, "root_causes": "disk"})
    assert read_cases(tmp_path) == (Case("7", "a\u2028b", "", ("disk",)), Case("b", REPORT))
    assert skipped_files(tmp_path) == [tmp_path / "chart.png"]


def test_every_bad_record_is_reported_with_its_line(tmp_path):
    good = {"id": "a", "report": REPORT}
    with pytest.raises(InputError) as refused:
        read_cases(write_lines(tmp_path / "c.jsonl", good, {"id": "b"}, {"id": "c", "report": " "}, good))
    missing, empty, repeated = str(refused.value).splitlines()
    assert "line 2: " in missing and "`report`" in missing
    assert 'line 3: "report" is empty' in empty
    assert 'line 4: the id "a" is taken' in repeated


def test_a_flood_of_bad_records_is_cut_short(tmp_path):
    with pytest.raises(InputError, match="and 30 more bad records"):
        read_cases(write_lines(tmp_path / "c.jsonl", *[{}] * 50))


@pytest.mark.parametrize("name", ["cases.json", "cases.jsonl"])
@pytest.mark.parametrize("read", [read_cases, read_queries])
def test_a_json_array_gets_one_message(tmp_path, name, read):
    (tmp_path / name).write_text(json.dumps([{"id": "a", "report": REPORT, "query": QUERY}], indent=2))
    with pytest.raises(InputError, match=r"\A[^\n]*JSON Lines[^\n]*\Z"):
        read(tmp_path / name)


def test_queries_are_read_without_the_rest_of_the_record(tmp_path):
    path = write_lines(tmp_path / "c.jsonl", {"id": 1, "query": QUERY, "report": ["not", "text"]})
    assert read_queries(path) == (Query("1", QUERY),)


@pytest.mark.parametrize("read", [read_cases, read_queries])
def test_an_empty_corpus_is_refused(tmp_path, read):
    with pytest.raises(InputError, match=r"no (cases|records)"):
        read(write_lines(tmp_path / "c.jsonl"))


@pytest.mark.parametrize("folder", ["data", "../shared/data/reference/cases"])
@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_real_cases_split_into_a_chinese_report_and_an_english_query(folder, name):
    if not (ROOT / folder).is_dir():
        pytest.skip("the reference system's samples are not beside the checkout")
    case = read_case(ROOT / folder / name)
    assert case.id == name
    assert "使用率" in case.report and "---" not in case.report
    assert "usage" in case.query.lower() and "judgement" not in case.query
