import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.jira_markup import as_markdown
from caseloop.documents.tracker import read_table
from caseloop.errors import InputError
from caseloop.reader.cases import read_cases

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


@given(st.text('ab,;"\n{}|*-'))
def test_any_rows_give_tickets_or_a_message(rows):
    try:
        assert read_table(table(HEADER) + rows, "f")
    except InputError as error:
        assert str(error).startswith("f: ")
