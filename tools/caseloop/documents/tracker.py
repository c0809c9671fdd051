"""A tracker's export, with a document for each ticket: CSV as Jira writes it, and GitHub's issues as JSON."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import islice

import msgspec

from caseloop.documents.dates import date_in
from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document, NotCases
from caseloop.documents.jira_markup import as_markdown
from caseloop.errors import InputError
from caseloop.formats.document import parse_json

# The names that trackers give a column, the best first.
_KEYS = ("issue key", "key", "number", "ticket", "ticket id", "incident id", "issue id", "id")
_TITLES = ("summary", "title", "short description", "subject")
_BODIES = ("description", "body", "details")
_DATES = ("incident date", "date", "created", "created at", "created date", "opened", "opened at")
_URLS = ("url", "issue url", "link")
_COMMENT = re.compile(r"comments?(?: body)?(?:[ .]\d+)?|work notes")
_FINDING = re.compile(
    r".*\b(?:causes?|rca|symptoms?|impact|workaround|resolution|solution)\b.*|fix|close notes"
)
_COMMENT_HEAD = re.compile(r"\A[^;\n]{0,20}\d:\d\d[^;\n]{0,12};[^;\n]{0,100};")  # Jira's "date;author;"
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_HEADER_WITHIN = 20  # rows
_NOT_AN_EXPORT = "Give other cases as JSON Lines, one object a line, in a .jsonl file."


class _Author(msgspec.Struct):
    login: str = ""


class _Comment(msgspec.Struct, rename="camel"):
    body: str | None = None
    author: _Author | None = None
    is_minimized: bool = False


class _Issue(msgspec.Struct, rename="camel"):
    title: str
    body: str | None
    number: int | None = None
    comments: list[_Comment] | int | None = None
    created_at: str | None = None
    url: str | None = None


def read_issues(text: str, source: str) -> list[Document]:
    """What `gh issue list --json` or `gh issue view --json` prints."""
    value = parse_json(text, source)
    try:
        issues = msgspec.convert(value if isinstance(value, list) else [value], list[_Issue], strict=False)
    except msgspec.ValidationError as error:
        raise NotCases(
            f"{source}: not the output of `gh issue list --json number,title,body,comments` ({error}). "
            + _NOT_AN_EXPORT
        ) from None
    documents = []
    for place, issue in enumerate(issues, 1):
        comments = filter(_is_heard, issue.comments) if isinstance(issue.comments, list) else ()
        text = _ticket(issue.title, [issue.body or ""], (comment.body or "" for comment in comments))
        number = issue.number or place
        day = (("date", issue.created_at or ""),)
        reference = issue.url or (f"#{number}" if issue.number else f"item-{number}")
        documents.append(Document(text, issue.title, day, f"issue-{number}", reference))
    return _latest(documents, source)


def read_table(text: str, source: str) -> list[Document]:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    names, rows = _table(text, source)
    documents: list[Document] = []
    for number, row in enumerate(rows, 1):
        cells = [(name, cell.strip()) for name, cell in zip(names, row, strict=False) if cell.strip()]
        if any(map(str.strip, row[len(names) :])):
            raise InputError(f"{source}: ticket {number} has more cells than the header. Export it again.")
        # A footer fills one cell, and joined exports repeat the header.
        if len(cells) > 1 and any(_column(cell) != name for name, cell in cells):
            documents.append(_row(cells, f"row-{len(documents) + 1}"))
    return _latest(documents, source)


def is_numbered(document: Document) -> bool:
    """Return whether a ticket has no key of its own, and is named by its position in the export."""
    if document.key.startswith("issue-"):
        return not document.reference.endswith((f"#{document.key[6:]}", f"/{document.key[6:]}"))
    return bool(re.fullmatch(r"row-\d+", document.key))


def _table(text: str, source: str) -> tuple[list[str], list[list[str]]]:
    """The columns' names, and the rows below them. The separator is the one that reveals a header."""
    for separator in ",;\t|":
        lines = io.StringIO(text)
        for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), _HEADER_WITHIN):
            names = list(map(_column, row))
            has_text = any(name in _BODIES or _COMMENT.fullmatch(name) or "cause" in name for name in names)
            if has_text and any(name in _TITLES for name in names):
                rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
                try:
                    return names, list(rows)
                except csv.Error:
                    raise InputError(
                        f"{source}: a quote is out of place {rows.line_num} lines below the header. "
                        "Export it again."
                    ) from None
    raise NotCases(
        f'{source}: not a tracker\'s export, which has columns such as "Summary" and "Description". '
        + _NOT_AN_EXPORT
    )


def _column(name: str) -> str:
    name = " ".join(name.replace("_", " ").lower().split())
    return (
        name.removeprefix("custom field (").removesuffix(")") if name.startswith("custom field (") else name
    )


def _row(cells: Sequence[tuple[str, str]], default_key: str) -> Document:
    fields = dict(reversed(cells))

    def first(names: Sequence[str]) -> str:
        return next((fields[name] for name in names if name in fields), "")

    title, key = " ".join(first(_TITLES).split()), first(_KEYS) or default_key
    comments = [as_markdown(_COMMENT_HEAD.sub("", cell)) for name, cell in cells if _COMMENT.fullmatch(name)]
    text = _ticket(title, [as_markdown(first(_BODIES)), *_findings(cells)], comments)
    return Document(text, title, (("date", _date(first(_DATES))),), key, first(_URLS) or key)


def _date(cell: str) -> str:
    """A spreadsheet may have turned a date into its count of days."""
    if days := re.fullmatch(r"([3-5]\d{4})(?:[.,]\d+)?", cell):
        return (_SPREADSHEET_EPOCH + timedelta(int(days[1]))).isoformat()
    return date_in(cell)


def _findings(cells: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Fields such as "Root cause". Jira's own "Resolution" is the ticket's state, and says nothing."""
    for name, cell in cells:
        is_state = name in ("resolution", "impact") and (len(cell.split()) < 4 and not cell.endswith("."))
        if _FINDING.fullmatch(name) and not is_state and not name.endswith(("date", "time", "code")):
            yield f"## {name.capitalize()}\n\n{as_markdown(cell)}"


def _is_heard(comment: _Comment) -> bool:
    login = comment.author.login if comment.author else ""
    return not comment.is_minimized and not login.endswith(("[bot]", "github-actions"))


def _ticket(title: str, body: Iterable[str], comments: Iterable[str]) -> str:
    said = [_closed(comment) for comment in comments if comment.strip()]
    parts = [f"# {title}" if title else "", *map(_closed, body), *(["## Comments", *said] if said else [])]
    return "\n\n".join(filter(None, parts))


def _closed(text: str) -> str:
    """Code that one writer left open must not swallow what the next one says."""
    fences = re.findall(r"^[ \t]*(`{3,})[^`\n]*$", text, re.MULTILINE)
    return f"{text.strip()}\n{fences[-1]}" if len(fences) % 2 else text.strip()


def _latest(documents: Iterable[Document], source: str) -> list[Document]:
    """A ticket that is listed twice is one case."""
    if tickets := list({(each.key, each.title): each for each in documents if each.text}.values()):
        return tickets
    raise InputError(f"{source}: holds no tickets. Check the filter of the export.")
