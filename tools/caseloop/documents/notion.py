"""Notion exports a database three times: as a folder of pages, and as two tables of their properties."""

import re
from pathlib import Path

_TABLE = re.compile(r"(?P<database>(?P<name>.+) [0-9a-f]{32})(?P<all>_all)?\.csv")


def why_repeated(file: Path) -> str:
    """Return which other part of an export holds this table's incidents, or nothing if none does."""
    if not (table := _TABLE.fullmatch(file.name)):
        return ""
    for folder in (file.with_name(table["database"]), file.with_name(table["name"])):
        if any(folder.glob("*.md")) or any(folder.glob("*.html")):
            return f'a Notion table of the pages in "{folder.name}"'
    whole = file.with_name(f"{table['database']}_all.csv")
    return f'a Notion view of "{whole.name}"' if not table["all"] and whole.is_file() else ""
