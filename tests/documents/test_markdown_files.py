import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.dating import find_date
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
    assert (document.text, find_date("", fields=document.fields)) == (
        "# Lift: stuck\n\nIt stopped.",
        "2021-05-03",
    )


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


@given(st.lists(st.sampled_from(["---\n", "+++\n", "title", ": ", "[", "\n", "<%", "%>", "`", "&a", "*a"])))
def test_any_text_gives_a_document(parts):
    assert isinstance(read_markdown("".join(parts)).text, str)
