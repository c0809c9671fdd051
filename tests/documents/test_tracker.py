import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.config.loopconf import parse_settings
from caseloop.documents.jira_markup import as_markdown
from caseloop.documents.table import read_table
from caseloop.errors import InputError
from caseloop.reader.cases import read_cases, read_corpus

HEADER = ["Summary", "Issue key", "Issue id", "Resolution", "Created", "Description", "Comment", "Comment"]
ROW = ["Lift stuck", "OPS-7", "1007", "Fixed", "03/May/21 9:15 AM", "It stopped; twice,\nat noon."]
ROW += ["03/May/21 10:00 AM;ann;Not the motor.", "04/May/21 8:00 AM;5f3a:9c;Root cause: a bent rail."]
REPORT = "# Lift stuck\n\nIt stopped; twice,\nat noon.\n\n"
REPORT += "## Comments\n\nNot the motor.\n\nRoot cause: a bent rail."


def table(*rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        *(table(HEADER, ROW, separator=separator) for separator in ",;\t"),
        table(["Exported from the tracker"], [], HEADER, [""] * 8, ROW, ["1 issue"]),
        table([f" {name.upper()} " for name in HEADER], ROW),
        table(HEADER, ROW, HEADER, ROW),
        table(HEADER, [*ROW[:4], "44319.385", *ROW[5:]]),
    ],
)
def test_an_export_is_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "ops.csv").write_text(text, "utf-8-sig", newline="")
    (case,) = read_cases(tmp_path)
    assert (case.id, case.title, case.date, case.source) == (
        "OPS-7",
        "Lift stuck",
        "2021-05-03",
        "ops.csv, OPS-7",
    )
    assert case.report == REPORT


def test_a_field_for_the_cause_becomes_a_section():
    (document,) = read_table(table([*HEADER, "Custom field (Root Cause)"], [*ROW, "Ice"]), "f")
    assert "\n## Root cause\n\nIce\n" in document.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(HEADER), "no tickets"),
        (table(HEADER, [*ROW, "stray"]), "more cells"),
        (table(HEADER) + 'Lift,OPS-1,1,,,"cut sho', "quote is out of place"),
        ("a,b\n1,2", "Summary"),
    ],
)
def test_a_bad_export_says_what_is_wrong(text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(text, "f")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("h3. Cause\n-ice- *rust* in {{a_b}}", "### Cause\n~~ice~~ **rust** in `a_b`"),
        ("# One\n** Two", "1. One\n   - Two"),
        (
            "See {code:java}\n# a *b*\n{code} [this|http://x.example]",
            "See\n\n````\n# a *b*\n````\n\n[this](http://x.example)",
        ),
        ("Run ls -l -a - twice", "Run ls -l -a - twice"),
        ("## Cause\n\n**Ice**", "## Cause\n\n**Ice**"),
    ],
)
def test_jira_markup_becomes_markdown(markup, markdown):
    assert as_markdown(markup) == markdown


def test_github_issues_are_cases_with_their_comments(tmp_path):
    comments = [{"body": "Stale.", "author": {"login": "github-actions"}}, {"body": "It was ice."}]
    issues = [
        {"number": 4, "title": "Lift stuck", "body": "```\nE17", "comments": comments},
        {
            "number": 5,
            "title": "Hot",
            "body": None,
            "url": "https://x.example/5",
            "createdAt": "2021-05-03T09:00:00Z",
        },
    ]
    (tmp_path / "issues.json").write_text(json.dumps(issues))
    first, second = read_cases(tmp_path)
    assert first.report == "# Lift stuck\n\n```\nE17\n```\n\n## Comments\n\nIt was ice."
    assert (first.id, first.source) == ("issue-4", "issues.json, #4")
    assert (second.date, second.source) == ("2021-05-03", "issues.json, https://x.example/5")


@pytest.mark.parametrize(
    "header",
    [
        "Résumé;Clé de ticket;Résolution;Création;Description;Champ personnalisé (Cause racine)",
        "要約,課題キー,解決状況,作成日,説明,カスタムフィールド (根本原因)",
    ],
)
def test_a_translated_export_is_read(tmp_path, header):
    row = ["Lift stuck", "OPS-7", "Terminé", "03/mai/21 9:15", "It stopped.", "Ice"]
    (tmp_path / "ops.csv").write_text(f"{header}\n{(';' if ';' in header else ',').join(row)}", "utf-8")
    (case,) = read_cases(tmp_path)
    assert (case.id, case.date) == ("OPS-7", "2021-05-03")
    assert case.report == "# Lift stuck\n\nIt stopped.\n\n## Root cause\n\nIce"


def test_links_and_clocks_are_no_findings():
    header = ["Summary", "Description", "Inward issue link (Causes)", "Time to resolution", "Root cause"]
    (document,) = read_table(
        table(header, ["Lift stuck", "It stopped.", "A change", "2h", "OPS-1, OPS-22"]), "f"
    )
    assert document.text == "# Lift stuck\n\nIt stopped."


def test_the_refusal_names_the_setting_that_reads_unknown_columns(tmp_path):
    (file := tmp_path / "log.csv").write_text("Otsikko,Kuvaus,Syy\nLift stuck,It stopped.,Ice")
    with pytest.raises(InputError, match=r"columns: \{title"):
        read_corpus(file)
    columns = {"title": "otsikko", "description": ["Kuvaus"], "cause": "Syy"}
    (case,) = read_corpus(file, columns=parse_settings({"columns": columns}, tmp_path, "f").columns).cases
    assert case.report == "# Lift stuck\n\nIt stopped.\n\n## Root cause\n\nIce"


def test_one_row_s_date_shows_how_the_others_are_meant(tmp_path):
    rows = [["Title", "Details", "Date"], ["A", "Ice", "03/05/2021"], ["B", "Rust", "25/09/2021"]]
    (tmp_path / "log.csv").write_text(table(*rows))
    assert [case.date for case in read_cases(tmp_path)] == ["2021-05-03", "2021-09-25"]


def test_a_workbook_gives_the_rows_and_forms_of_its_visible_sheets(tmp_path):
    book, header = openpyxl.Workbook(), ["ID", "Title", "Date", "Root cause"]
    sheets = {
        "Log": [["Incident log"], [], header, [7.0, "Lift stuck", datetime(2021, 5, 3, 9), "Ice"]],
        "Form": [["Title", "Door jammed"], ["Root cause", "Rust"]],
        "Hidden": [header, [9, "An example", None, "Dust"]],
    }
    for name, rows in sheets.items():
        list(map(book.create_sheet(name).append, rows))
    book["Hidden"].sheet_state = "hidden"
    book.save(tmp_path / "log.xlsx")
    found = [(case.id, case.title, case.date) for case in read_cases(tmp_path)]
    assert found == [("7", "Lift stuck", "2021-05-03"), ("row-2", "Door jammed", "")]


def test_a_workbook_that_repeats_one_long_text_past_the_limit_is_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["x" * 1000] * 20)
    book.save(tmp_path / "log.xlsx")
    monkeypatch.setattr("caseloop.documents.spreadsheet.MAX_DOCUMENT_BYTES", 5000)
    with pytest.raises(InputError, match="when unpacked"):
        read_cases(tmp_path / "log.xlsx")


@pytest.mark.parametrize("has_pages", [True, False])
def test_each_incident_of_a_notion_database_is_one_case(tmp_path, has_pages):
    name = "Incidents " + "a1" * 16
    for ending in (".csv", "_all.csv"):
        (tmp_path / (name + ending)).write_text("Name,Summary,Root cause\nLift stuck,It stopped.,Ice")
    if has_pages:
        (tmp_path / "Incidents").mkdir()
        (tmp_path / "Incidents/Lift stuck.md").write_text(
            "# Lift stuck\n\nSummary: It stopped.\nRoot cause: Ice"
        )
    (case,) = read_cases(tmp_path)
    assert (case.title, case.source.endswith(".md")) == ("Lift stuck", has_pages)
    assert "It stopped." in case.report


@pytest.mark.parametrize(
    ("login", "guess", "account", "is_heard"),
    [
        ("sentry-io", "It is dust.", "Thanks.", False),
        ("triage-bot", "It is dust.", "Thanks.", False),
        ("unheard-of", "It is dust. <!-- id: 7 -->", "Thanks.", False),
        ("unheard-of", "Root cause: dust.", "Root cause: ice.", False),
        ("ann", "Root cause: dust.", "Thanks.", True),
        ("ann", "I see dust too.", "Root cause: ice.", True),
    ],
)
def test_a_bot_s_comment_is_passed_over(tmp_path, login, guess, account, is_heard):
    comments = [
        {"body": guess, "author": {"login": login}, "authorAssociation": "NONE"},
        {"body": account, "author": {"login": "bo"}, "authorAssociation": "MEMBER"},
    ]
    (tmp_path / "issues.json").write_text(json.dumps([{"title": "Lift", "body": "", "comments": comments}]))
    (case,) = read_cases(tmp_path)
    assert ("dust" in case.report, account in case.report) == (is_heard, True)


@given(st.text('ab,;"\n{}|*-'))
def test_any_rows_give_tickets_or_a_message(rows):
    try:
        assert read_table(table(HEADER) + rows, "f")
    except InputError as error:
        assert str(error).startswith("f: ")
