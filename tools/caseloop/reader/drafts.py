"""Reading a write-up that `caseloop draft` began."""

import re

from caseloop.reader.headings import headings_of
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
    text = without_comments(report)
    lines = text.split("\n")
    bodies = [" ".join(lines[each.body : each.end]) for each in headings_of(text) if each.text == CAUSE]
    return any(not any(map(str.isalpha, x)) or is_only(x, "status", "nothing") for x in bodies)


def own_part(report: str) -> str:
    """Return the draft without the section that tells of other incidents, and without its empty sections."""
    text = without_comments(report)
    lines = text.split("\n")
    for title, _, start, body, end in reversed(headings_of(text)):
        if _BORROWED.search(title) or not any(map(str.strip, lines[body:end])):
            lines[start:end] = [""] * (end - start)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
