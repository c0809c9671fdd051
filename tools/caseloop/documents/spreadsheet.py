"""An incident log in Excel's .xlsx, read as a table for each visible sheet."""

import warnings
from datetime import datetime
from itertools import zip_longest
from typing import Any

import openpyxl

from caseloop.documents.archive import packed, too_large, xml_parts
from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document
from caseloop.documents.table import Table, find_header, no_header, tickets
from caseloop.formats.columns import Columns

_CELL_BYTES = 8  # what an empty cell counts for: a sheet may claim billions and store none
_FORM_ROWS = 100


def read_spreadsheet(data: bytes, source: str, columns: Columns | None = None) -> list[Document]:
    """Return a document for each row. A sheet with its labels down the side gives one for each column."""
    tables: list[Table] = []
    for rows in _sheets(data, source):
        turned = zip_longest(*rows, fillvalue="") if len(rows) <= _FORM_ROWS else ()
        for rest in (iter(rows), iter(turned)):
            if header := find_header(rest, columns):
                tables.append((header, rest))
                break
    if not tables:
        raise no_header(source)
    return tickets(tables, source)


def _sheets(data: bytes, source: str) -> list[list[tuple[str, ...]]]:
    """Return the rows of each visible sheet, without the empty ones."""
    archive, size = packed(xml_parts(data, source, ".xlsx")), 0
    sheets: list[list[tuple[str, ...]]] = []
    with warnings.catch_warnings(action="ignore"):  # about features that openpyxl could not save again
        book: Any = openpyxl.load_workbook(archive, read_only=True, data_only=True, keep_links=False)
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # some programs state them wrongly
            sheets.append([])
            for values in sheet.iter_rows(values_only=True):
                row = tuple(map(_text, values))
                size += sum(map(len, row)) + _CELL_BYTES * (1 + len(row))
                if size > MAX_DOCUMENT_BYTES:
                    raise too_large(source)
                if any(row):
                    sheets[-1].append(row)
    return sheets


def _text(value: object) -> str:
    """Return a cell as Excel shows it."""
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n")
