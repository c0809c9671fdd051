"""The `columns:` setting, which names the columns of a table whose header caseloop does not know."""

from collections.abc import Mapping
from typing import TypeAlias

ROLES = ("key", "title", "description", "cause", "fix", "comments", "date", "url")

Columns: TypeAlias = Mapping[str, tuple[str, ...]]  # the names of the columns that have each role
