"""A tracker's ticket as a document, whichever export it came from."""

import re
from collections.abc import Iterable

from caseloop.documents.callouts import without_callouts
from caseloop.documents.document import Document
from caseloop.errors import InputError

NOT_AN_EXPORT = "Give other cases as JSON Lines, one object a line, in a .jsonl file."


def ticket_text(title: str, body: Iterable[str], comments: Iterable[str]) -> str:
    """Return a ticket's parts as one text in Markdown."""
    said = [_closed(comment) for comment in comments if comment.strip()]
    parts = [f"# {title}" if title else "", *map(_closed, body), *(["## Comments", *said] if said else [])]
    return without_callouts("\n\n".join(filter(None, parts)))


def distinct(documents: Iterable[Document], source: str) -> list[Document]:
    """Return the last copy of each ticket, or refuse an export that has none."""
    if tickets := list({(each.key, each.title): each for each in documents if each.text}.values()):
        return tickets
    raise InputError(f"{source}: holds no tickets. Check the filter of the export.")


def is_numbered(document: Document) -> bool:
    """Return whether a ticket has no key of its own, and is named by its position in the export."""
    if document.key.startswith("issue-"):
        return not document.reference.endswith((f"#{document.key[6:]}", f"/{document.key[6:]}"))
    return bool(re.fullmatch(r"row-\d+", document.key))


def _closed(text: str) -> str:
    """Close code that one writer left open, so that it does not swallow what the next one says."""
    fences = re.findall(r"^[ \t]*(`{3,})[^`\n]*$", text, re.MULTILINE)
    return f"{text.strip()}\n{fences[-1]}" if len(fences) % 2 else text.strip()
