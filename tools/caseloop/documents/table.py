"""A tracker's export or an incident log, with a document for each row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.documents.dates import mentions
from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document, NotCases
from caseloop.documents.jira_markup import as_markdown
from caseloop.documents.tickets import NOT_AN_EXPORT, distinct, ticket_text
from caseloop.documents.vocabulary import lists
from caseloop.errors import InputError
from caseloop.formats.columns import Columns

_HEADER_WITHIN = 20  # rows
_HEADINGS = {"cause": "Root cause", "fix": "Fix", "resolution": "Resolution"}
_CUSTOM = re.compile(rf"(?:{'|'.join(lists('trackers')['custom_field'])}) ?[(（](.*)[)）]")
_FINDING = re.compile(
    r".*\b(?:causes?|rca|symptoms?|impact|workaround|resolution|solution|mitigation|remediation)\b.*"
    r"|timeline|action items|follow.?ups?"
)
_ABOUT_A_FINDING = re.compile(r"\b(?:link|linked|date|time|code|sla|owner|by|status|due)\b")
_NO_STATEMENT = re.compile(r"(?:[A-Z][A-Z\d_]+-\d|[\W\d])++")  # tickets' keys, or a duration
_COMMENT_HEAD = re.compile(r"\A[^;\n]{0,20}\d:\d\d[^;\n]{0,12};[^;\n]{0,100};")  # Jira's "date;author;"
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class _Column(NamedTuple):
    """`role` is "finding" or names a list in `[columns]`. Within a role, the lowest `rank` is best."""

    name: str
    role: str = ""
    rank: int = 0


Table = tuple[list[_Column], Iterable[Sequence[str]]]


def read_table(text: str, source: str, columns: Columns | None = None) -> list[Document]:
    """Return the tickets of a CSV file. Its separator is the one that reveals a header."""
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    for separator in ",;\t|":
        lines = io.StringIO(text)
        if header := find_header(csv.reader(lines, delimiter=separator, skipinitialspace=True), columns):
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                rows = list(reader)
            except csv.Error:
                place = f"{reader.line_num} lines below the header"
                raise InputError(f"{source}: a quote is out of place {place}. Export it again.") from None
            for number, row in enumerate(rows, 1):
                if any(map(str.strip, row[len(header) :])):
                    raise InputError(
                        f"{source}: ticket {number} has more cells than the header. Export it again."
                    )
            return tickets([(header, rows)], source)
    raise no_header(source)


def find_header(rows: Iterator[Sequence[str]], columns: Columns | None) -> list[_Column]:
    """Take rows until one names a title and some text, and return its columns. Return none if no row does."""
    for row in islice(rows, _HEADER_WITHIN):
        header = [_column(cell, place, columns or {}) for place, cell in enumerate(row)]
        titles = sorted((each for each in header if each.role == "title"), key=lambda each: each.rank > 0)
        # Beside a title, a summary is text.
        header = [each._replace(role="description") if each in titles[1:] else each for each in header]
        roles = {each.role for each in header}
        has_cause = any(each.role == "cause" or "cause" in each.name for each in header if each.role)
        if (titles and (has_cause or roles & {"description", "comments"})) or (
            has_cause and "description" in roles
        ):
            return header
    return []


def no_header(source: str) -> NotCases:
    """Return the error for a table in which no header was found."""
    return NotCases(
        f'{source}: not a tracker\'s export, which has columns such as "Summary" and "Description". If it is '
        f"one, name its columns in loopconf.yaml, as `columns: {{title: NAME, description: NAME}}`. "
        + NOT_AN_EXPORT
    )


def tickets(tables: Iterable[Table], source: str) -> list[Document]:
    """Return a document for each row of the tables."""
    documents: list[Document] = []
    for header, rows in tables:
        for row in rows:
            cells = [
                (column, cell.strip()) for column, cell in zip(header, row, strict=False) if cell.strip()
            ]
            # A footer fills one cell, and joined exports repeat the header.
            if len(cells) > 1 and any(_name(cell) != column.name for column, cell in cells):
                documents.append(_ticket(cells, f"row-{len(documents) + 1}"))
    # One date such as 25/03/2024 shows how all the others are meant.
    dates = (value for each in documents for _, value in each.fields)
    if model := next((x for x in dates if any(m.is_month_first is not None for m in mentions(x))), ""):
        documents = [replace(each, fields=(*each.fields, ("", model))) for each in documents]
    return distinct(documents, source)


def _name(cell: str) -> str:
    name = " ".join(cell[:200].replace("_", " ").lower().split()).rstrip(":：")
    return custom[1] if (custom := _CUSTOM.fullmatch(name)) else name


def _column(cell: str, place: int, columns: Columns) -> _Column:
    name = _name(cell)
    for role, names in columns.items():
        if name in map(_name, names):
            return _Column(name, role, -1)
    base = re.sub(r"[ .]\d+$", "", name)  # a spreadsheet numbers the columns that share a name
    for role, names in lists("columns").items():
        if base in names and not (role in ("title", "key") and role in columns):
            if role == "name":  # elsewhere than in the first column, it is a person's
                return _Column(name, "title" * (not place and "title" not in columns))
            return _Column(name, role, names.index(base) if role != "title" else 1)
    return _Column(name, "finding" if _FINDING.fullmatch(name) and not _ABOUT_A_FINDING.search(name) else "")


def _ticket(cells: Sequence[tuple[_Column, str]], default_key: str) -> Document:
    def values(role: str) -> list[str]:
        return [cell for column, cell in sorted(cells, key=lambda each: each[0].rank) if column.role == role]

    title, key = " ".join("".join(values("title")).split()), next(iter(values("key")), default_key)
    body = [as_markdown(cell) for column, cell in cells if column.role == "description"]
    comments = [
        as_markdown(_COMMENT_HEAD.sub("", cell)) for column, cell in cells if column.role == "comments"
    ]
    text = ticket_text(title, [*body, *_findings(cells)], comments)
    # The day on which a ticket was opened is the page's own, and the incident may have begun before it.
    fields = [("start", _date(cell)) for cell in values("date")]
    fields += [("date", _date(cell)) for cell in values("created")]
    url = next((cell for cell in values("url") if "/" in cell), key)
    return Document(text, title, tuple(fields), key, url)


def _date(cell: str) -> str:
    """Return the cell, or the date that a spreadsheet has turned into its count of days."""
    days = re.fullmatch(r"([3-5]\d{4})(?:[.,]\d+)?", cell)
    return (_SPREADSHEET_EPOCH + timedelta(int(days[1]))).isoformat() if days else cell


def _findings(cells: Iterable[tuple[_Column, str]]) -> Iterator[str]:
    """Yield a section for each field such as "Root cause". Jira's own "Resolution" is only a state."""
    for column, cell in cells:
        is_short = len(cell.split()) < 4 and len(cell.encode()) < 24 and not cell.endswith((".", "。"))
        is_state = is_short and (column.role == "resolution" or column.name == "impact")
        if (
            column.role in (*_HEADINGS, "finding")
            and not is_state
            and not _NO_STATEMENT.fullmatch(cell[:200])
        ):
            yield f"## {_HEADINGS.get(column.role) or column.name.capitalize()}\n\n{as_markdown(cell)}"
