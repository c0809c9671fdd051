"""Reading a write-up that `caseloop draft` began."""

import re

from caseloop.documents.inline import markdown_parser
from caseloop.reader.phrasing import is_only
from caseloop.text.comments import without_comments

CAUSE = "Root cause"
BORROWED = "Like incidents (from caseloop, which does not learn this section)"
MARK = "caseloop learns nothing from this draft until it has a root cause here."

_BORROWED = re.compile(r"from caseloop, which does not learn", re.IGNORECASE)


def is_draft(report: str) -> bool:
    return "caseloop" in report and bool(MARK in report or _BORROWED.search(report))


def is_unfinished(report: str) -> bool:
    """Return whether the draft's section for the cause is still empty, or holds only a placeholder."""
    lines = without_comments(report).split("\n")
    bodies = [" ".join(lines[body:end]) for title, _, body, end in _sections(lines) if title == CAUSE]
    return any(not any(map(str.isalpha, x)) or is_only(x, "status", "nothing") for x in bodies)


def own_part(report: str) -> str:
    """Return the draft without the section that tells of other incidents, and without its empty sections."""
    lines = without_comments(report).split("\n")
    for title, start, body, end in reversed(_sections(lines)):
        if _BORROWED.search(title) or not any(map(str.strip, lines[body:end])):
            lines[start:end] = [""] * (end - start)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _sections(lines: list[str]) -> list[tuple[str, int, int, int]]:
    """Return each heading's text, and the lines at which it starts, its body starts and its section ends."""
    tokens = markdown_parser().parse("\n".join(lines))
    headings = [
        (tokens[place + 1].content.strip("*_ "), token.tag, token.map)
        for place, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    return [
        (
            title,
            *span,
            next((later[0] for _, rank, later in headings[place + 1 :] if rank <= tag), len(lines)),
        )  # type: ignore[misc]
        for place, (title, tag, span) in enumerate(headings)
    ]
