from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.dates import date_in
from caseloop.documents.markdown import read_markdown, read_rst


@pytest.mark.parametrize(
    "head",
    [
        "---\ntitle: 'Lift: stuck'\ndate: 2021-05-03\nweight: 3\nauthor: Ann Lee\n---\n",
        "---\ntitle: Lift: stuck\ndate: 3 May 2021\n---\n",
        '+++\ntitle = "Lift: stuck"\ndate = 2021-05-03\n+++\n',
    ],
)
def test_front_matter_gives_the_title_and_the_date(head):
    document = read_markdown(head + "It stopped.")
    assert (document.text, document.date) == ("# Lift: stuck\n\nIt stopped.", "2021-05-03")


def test_front_matter_may_state_the_cause():
    assert read_markdown("---\nroot_cause: ice\n---\nIt stopped.").text == "It stopped.\n\nRoot cause: ice"


@pytest.mark.parametrize(
    "text",
    [
        "---\nIt stopped.\n---\nThen it ran.",
        "---\nRoot cause: ice\n\nIt stopped. We waited.\n---\nThen it ran.",
        "Use `<%= name %>` here.\n\n```\n{% raw %}\nimport a from 'b'\n```",
    ],
)
def test_rules_and_code_are_left_alone(text):
    assert read_markdown(text).text == text


@pytest.mark.parametrize(
    "tag",
    ["<%= partial 'a' %>", "{% include a.html %}", "{{< note >}}", "import A from './a'", "::: {.note}"],
)
def test_template_tags_are_dropped(tag):
    assert read_markdown(f"{tag}\nIt stopped.").text.strip() == "It stopped."


def test_restructured_headings_do_not_open_code():
    assert read_rst("====\nLift\n====\n\nCause\n~~~~~\nIce.").text == "# Lift\n\n## Cause\nIce."


@given(
    st.dates(date(2000, 1, 1), date(2030, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%dT09:00", "%Y%m%d", "%Y年%m月%d日", "%d/%b/%y 9:00 AM", "%B %d, %Y", "%d %b %Y"]
    ),
)
def test_a_date_is_read_however_it_is_spelt(day, spelling):
    assert date_in(f"on {day.strftime(spelling)}.") == day.isoformat()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("25.03.2021", "2021-03-25"), ("3/25/21", "2021-03-25"), ("03/04/2021", ""), ("2021-13-40", "")],
)
def test_an_ambiguous_date_is_no_date(text, expected):
    assert date_in(text) == expected


@given(st.lists(st.sampled_from(["---\n", "+++\n", "title", ": ", "[", "\n", "<%", "%>", "`", "&a", "*a"])))
def test_any_text_gives_a_document(parts):
    assert isinstance(read_markdown("".join(parts)).text, str)
