"""HTML comments, which a reader of the rendered text never sees."""

import re

# An opening that stands alone in backticks is only spoken of.
_CLOSED = re.compile(r"(?!(?<=`)<!--`)<!(?=--).*?-->", re.DOTALL)
_UNCLOSED = re.compile(r"^ {0,3}<!--.*", re.DOTALL | re.MULTILINE)


def without_comments(text: str) -> str:
    """Remove each comment. As in Markdown, one that opens a line and is never closed runs to the end."""
    # No search starts after the last closing, so that many openings take no more than linear time.
    head, closing, tail = text.rpartition("-->")
    return _UNCLOSED.sub("", _CLOSED.sub("", head + closing) + tail)
