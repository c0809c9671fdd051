"""The headings of a Markdown text, with the lines that each one's section takes up."""

from typing import NamedTuple

from caseloop.documents.inline import markdown_parser
from caseloop.reader.action_facts import plain


class Heading(NamedTuple):
    """A heading begins at line `start` and its section's text at `body`. Line `end` is past the section."""

    text: str
    rank: int
    start: int
    body: int
    end: int


def headings_of(markdown: str) -> list[Heading]:
    """Return the headings in order. A section ends at the next heading of its rank or a higher one."""
    tokens, found = markdown_parser().parse(markdown), []
    ends = dict.fromkeys(range(1, 7), markdown.count("\n") + 1)  # by rank
    for place, token in reversed(list(enumerate(tokens))):
        if token.type == "heading_open" and token.map:
            rank, (start, body) = int(token.tag[1]), token.map
            found.append(Heading(plain(tokens[place + 1].content), rank, start, body, ends[rank]))
            ends |= dict.fromkeys(range(rank, 7), start)
    return found[::-1]
