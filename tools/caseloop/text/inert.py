"""Users' text, in a form that neither a terminal nor a Markdown viewer acts on."""

import re

# These move the cursor, retitle the window, or turn the text around them backwards.
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Only what could open a tag or a link: the text is also read as it is.
# The opening lookahead only makes the search quicker.
_MARKUP = re.compile(r"(?=[\\<`\]#>])(\\*)(<(?=[A-Za-z/!?])|\](?=\()|^[#>])")


def printable(text: str) -> str:
    """Return the text with each control character but the tab and the line feed spelt out, as `\\x1b`."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Return the text on one line, so that no part of it can pass for a line of caseloop's own."""
    return " ".join(text.split())


def fenced(text: str, language: str = "text") -> str:
    """Return the text as a block of code, in a fence that is longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def markdown_line(text: str) -> str:
    """Return the text as one line with its markup escaped. A backslash before markup is doubled.

    A text with backticks becomes a code span, so that it can be pasted whether or not it is rendered.
    """
    line = printable(one_line(text))
    if runs := re.findall("`+", line):
        return f"{max(runs)}` {line} {max(runs)}`"
    return _MARKUP.sub(r"\1\1\\\2", line)
