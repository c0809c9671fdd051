"""Someone will paste a fix, so it reaches them as it was written."""

import csv
import html
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.inline import plain_lines
from caseloop.documents.markdown import as_typed, escaped
from caseloop.reader.cases import read_cases
from caseloop.reader.report import read_report
from caseloop.text.inert import markdown_line

UNFENCED = [
    "rm -rf /srv/cache/*/old/*",
    "touch __init__.py",
    "rename __main__ to main",
    "rm logs/**/*.gz tmp/**/*.gz",
    "rm *core*",
    "set size = 2*n*m",
    r"copy \\backup\share\_new\*.bak",
    "set x = 2**10 + 2**4",
    "call _reset_() twice",
]
TYPED = [
    *UNFENCED,
    "kill `pidof worker`",
    r"grep 'a\.b' run.log",
    "ls *old new*",
    "sed s/&amp;/and/ page",
    "wrap it in <b> and </b>",
    "call table[0](x)",
    "set host to {{ inventory }} again",
]


def fixes(path):
    (case,) = read_cases(path)
    return [fix.label for fix in read_report(case.report).fixes]


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize("command", UNFENCED)
def test_markdown_keeps_an_unfenced_command(tmp_path, command):
    text = f"Root cause: stale files.\n\n## Fix\n\nWe had to {command} on each host.\n"
    assert fixes(written(tmp_path, "a.md", text)) == [f"We had to {command} on each host."]


@pytest.mark.parametrize("command", TYPED)
def test_text_cells_and_pages_keep_every_sign(tmp_path, command):
    fix = f"We had to {command} on each host."
    table = io.StringIO()
    csv.writer(table).writerows([["Summary", "Root cause", "Fix"], ["Disk full", "Stale files", fix]])
    files = {
        "a.txt": f"Root cause: stale files.\nFix: {fix}\n",
        "a.csv": table.getvalue(),
        "a.html": f"<p>Root cause: stale files.</p><h2>Fix</h2><p>{html.escape(fix)}</p>",
    }
    assert {name: fixes(written(tmp_path, name, text)) for name, text in files.items()} == {
        name: [fix] for name in files
    }


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("**Cause:**wear", "Cause: wear"),
        ("It was *not the fan* at all", "It was not the fan at all"),
        ("It was _not_ the **fan**.", "It was not the fan."),
        ("*Impact*: none", "Impact: none"),
        (r"Set max\_size to `a*b*c`", "Set max_size to a*b*c"),
    ],
)
def test_plain_markup_still_goes(markdown, plain):
    assert plain_lines(markdown)[0][0] == plain


@pytest.mark.parametrize("command", ["kill `cat /run/*/__pid__`", "```sh <b>"])
def test_a_command_with_backticks_is_the_same_in_an_answers_source_and_rendered(command):
    assert command in markdown_line(command)
    assert plain_lines(markdown_line(command)) == [(command, "")]


WORDS = st.lists(st.text("ab_*\\`<>&;[]()./", min_size=1, max_size=6), min_size=1, max_size=5).map(" ".join)


@given(WORDS)
def test_escaped_text_reads_back_as_itself(words):
    assert plain_lines(escaped(f"run {words}")) == [(f"run {words}", "")]


@given(WORDS.filter(lambda words: "**" not in words))
def test_typed_text_reads_back_as_itself(words):
    assert plain_lines(as_typed(f"run {words}")) == [(f"run {words}", "")]
