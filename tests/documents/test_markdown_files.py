import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.dating import find_date
from caseloop.documents.kinds import read_documents
from caseloop.documents.markdown import read_markdown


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
        '```\n!!! note "A"\n    b\n```\n\n```{python}\nx\n```\n\n!!! It stopped !!!',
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


@pytest.mark.parametrize(
    "callout",
    [
        '!!! danger "Root cause"\n\n    A bent rail.',
        '???+ note inline end "Root cause"\n    A bent rail.',
        ":::danger[Root cause]\n\nA bent rail.\n\n:::",
        ":::danger Root cause\nA bent rail.\n:::",
        '::: {.callout-note title="Root cause"}\nA bent rail.\n:::',
        "```{admonition} Root cause\n:class: tip\nA bent rail.\n```",
        "> [!danger]- Root cause\n> A bent rail.",
        "> [!root-cause]\n> A bent rail.",
    ],
)
def test_a_callout_is_a_subsection_that_ends_with_its_box(callout):
    lines = read_markdown(f"## Timeline\n\n{callout}\n\nThen it ran.").text.split("\n")
    assert list(filter(None, lines)) == [
        "## Timeline",
        "### Root cause",
        "A bent rail.",
        "## Timeline",
        "Then it ran.",
    ]


@pytest.mark.parametrize(
    "callout", ["!!! note\n    Ice.", ":::tip\nIce.\n:::", "> [!NOTE]\n> Ice.", "> [!NOTE] Ice."]
)
def test_a_callout_with_no_title_is_prose(callout):
    assert read_markdown(callout).text.strip() == "Ice."


def test_a_link_takes_its_address_and_an_embedded_picture_goes(tmp_path):
    picture = "[image1]: <data:image/png;base64," + "A" * (9 << 20) + ">"
    (tmp_path / "a.md").write_text(
        f"![][image1]See [the log][1] or `a[1]`.\n\n[1]: http://x.example\n{picture}"
    )
    (document,) = read_documents(tmp_path / "a.md")
    assert document.text == "See [the log](http://x.example) or `a[1]`.\n\n[1]: http://x.example\n"


CALLOUT_SIGNS = ("!!! a", ":::", "> [!a] b", "    ", '"', "{", "}", "]")


@given(
    st.lists(
        st.sampled_from(
            ["---\n", "+++\n", "title", ": ", "[", "\n", "<%", "%>", "`", "&a", "*a", *CALLOUT_SIGNS]
        )
    )
)
def test_any_text_gives_a_document(parts):
    assert isinstance(read_markdown("".join(parts)).text, str)
