import json
from pathlib import Path

import pytest

from caseloop.errors import InputError
from caseloop.formats.case import Case, Query
from caseloop.reader.cases import read_case, read_cases
from caseloop.reader.records import read_queries

ROOT = Path(__file__).parents[2]
REPORT, QUERY = "The disk was full.", "Disk usage is 99%."


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def test_a_record_may_give_its_title_date_and_source(tmp_path):
    write_lines(
        tmp_path / "a.jsonl",
        {"id": 7, "report": "a\u2028b", "query": None, "root_causes": "disk", "date": 5, "source": {}},
        {"id": 8, "report": REPORT, "title": "Full", "date": "3 May 2021", "source": "OPS-8"},
    )
    assert read_cases(tmp_path) == (
        Case("7", "a\u2028b", "", ("disk",), source="a.jsonl"),
        Case("8", REPORT, title="Full", date="2021-05-03", source="OPS-8"),
    )


def test_a_bad_record_fails_the_read_of_its_folder(tmp_path):
    (tmp_path / "good.md").write_text(REPORT)
    write_lines(tmp_path / "a.jsonl", {"id": 1})
    with pytest.raises(InputError, match="line 1"):
        read_cases(tmp_path)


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
