import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.formats.record import Record, Section
from caseloop.html.write_up import markdown_of, write_up_html

TAGS = (
    r"/?(?:p|h[3-6]|[uo]l|li|em|s|strong|code|pre|blockquote|[bh]r|t(?:able|head|body|[rhd])|div|span|mark|a)"
)
ATTRIBUTES = r'(?: (?:class="[a-z ]+"|start="\d+"|href="(?:https?://|mailto:)[^"<>]*" rel="noreferrer"))?'
PIECES = [
    "[a](",
    "![a](",
    "javascript:x",
    "https://h/",
    ")",
    '"',
    "<",
    ">",
    "<img src=x>",
    "`",
    "**",
    "\n",
    "| a ",
]
TEXTS = st.lists(
    st.sampled_from([*PIECES, "\n|-|\n", "\n\n", "# ", "- ", "&#60;", "```", "[a]: ", "[a]", "\\"])
)


@given(TEXTS.map("".join))
def test_no_text_becomes_a_tag_or_a_link_of_its_own_choice(text):
    html = str(write_up_html(text, read=[("cause", "img src")], matches=lambda all: [(0, len(all) // 2)]))
    assert "<" not in re.sub(f"<{TAGS}{ATTRIBUTES}>", "", html)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("# Title\n\n## Next", "<h4>Next</h4>"),
        (
            r"rm *.log *.tmp in C:\tmp\_x, __init__ *is slow*",
            r"*.log *.tmp in C:\tmp\_x, __init__ <em>is slow",
        ),
        ("09:00 paged\n09:05 up", "paged<br>09:05"),
        ("word " * 14 + "ends\nhere", "ends here"),
        ("| a |\n|-|\n| b<br>c |", "<td>b<br>c</td>"),
        ("See https://h/a_b?c=1&d=2.", 'href="https://h/a_b?c=1&amp;d=2"'),
        ("[the plan](../plan.md)", "[the plan](../plan.md)"),
        ("[a]\n\n[a]: https://h/", 'href="https://h/"'),
    ],
)
def test_a_write_up_reads_as_it_was_meant(text, html):
    shown = str(write_up_html(text, "Title"))
    assert html in shown
    assert "Title" not in shown


def test_sentences_alone_are_shown_as_text():
    sentence = r"1. <b>*a b*</b> \\host\_x [a](b) &amp;"
    told = Section(heading="# Notes", text=(sentence,))
    pasted = Section(heading="# Notes", role="output", text=("$ ls",))
    html = str(write_up_html(markdown_of(Record("old", sections=(told, pasted)))))
    assert unescape(html) == f"<h4># Notes</h4><p>{sentence}</p><pre>$ ls\n</pre>"
