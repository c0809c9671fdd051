"""A runbook: what to do when an alert fires. It tells of no incident, so it has no cause."""

import re
from collections.abc import Iterable

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity

KEY = "runbook"
POINTER = "Runbook: "  # opens the line of a query that holds the end of an alert's `runbook_url`

_POINTER_LINE = re.compile(rf"\n{POINTER}\S+$", re.MULTILINE)


class Procedure(msgspec.Struct, frozen=True, omit_defaults=True):
    """The Markdown `steps` for one alert, as written. `names` are the ways to ask for it, its title first."""

    names: tuple[str, ...]
    steps: str


class Runbook(msgspec.Struct, frozen=True, omit_defaults=True):
    """The first procedure is the whole file's. A file that covers several alerts has one more for each."""

    id: str
    title: str = ""
    source: str = ""
    procedures: tuple[Procedure, ...] = ()

    @property
    def steps(self) -> str:
        return "".join(each.steps for each in self.procedures[:1])


class Steps(msgspec.Struct, frozen=True):
    """A runbook, as an answer gives it."""

    id: str
    title: str
    source: str
    steps: str


def without_pointers(query: str) -> str:
    """Return the query without the lines that only say where its runbook is."""
    return _POINTER_LINE.sub("", query)


def runbooks_in(entities: Iterable[Entity]) -> dict[str, Runbook]:
    """Return the runbooks by id."""
    held = (each for each in entities if KEY in each.attributes)
    books = (convert(each.attributes[KEY], Runbook, f'entity "{each.id}": {KEY}') for each in held)
    return {book.id: book for book in books}
