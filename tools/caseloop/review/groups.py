"""Listing the problems that recur, and accepting or splitting a suggested group."""

from collections.abc import Sequence
from pathlib import Path

from caseloop.config.settings import Settings
from caseloop.documents.dates import date_in
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.graph import Graph, read_graph
from caseloop.formats.recurrence import Group
from caseloop.matching.topology import Topology
from caseloop.memory.recurring import Recurring
from caseloop.review.cases import detail
from caseloop.review.recording import Recorded, record
from caseloop.text.terms import Vocabulary

_QUARTER_STARTS = {"q1": "01", "q2": "04", "q3": "07", "q4": "10"}


def groups_of(graph: Graph, settings: Settings) -> list[Group]:
    vocabulary = Vocabulary(Engines(settings).glossary.groups)
    return Recurring(Topology(graph.entities, graph.relations), vocabulary).groups()


def seen_since(groups: Sequence[Group], since: str) -> list[Group]:
    """Return the groups that have an incident on or after a day, or in a month, quarter or year or after it.

    Each keeps its earlier incidents, since they are what makes it a recurrence.
    """
    if not since.strip():
        return list(groups)
    year, _, part = since.strip().lower().replace(" ", "-").partition("-")
    month = _QUARTER_STARTS.get(part, part or "01")
    start = date_in(f"{year}-{month}-01" if year.isdigit() and month.isdigit() else since)
    if not start:
        raise InputError(f'"{since}" is not a date. Give one as 2025-04-01, 2025-04, 2025-Q2 or 2025.')
    return [group for group in groups if group.last >= start]


def group_of(ckg: Path, name: str, settings: Settings) -> tuple[str, Group]:
    """Return the id of the named case, and the group that it is in."""
    graph = read_graph(ckg)
    case = detail(graph, name).id
    for group in groups_of(graph, settings):
        if case in group.cases:
            return case, group
    raise InputError(
        f'"{case}" is in no group. `caseloop recurring` lists the groups, '
        "and `caseloop correct --same-as` puts two cases in one."
    )


def accept(ckg: Path, cases: Sequence[str]) -> Recorded:
    """Say that these cases are one problem. Each keeps its own cause."""
    return record(ckg, *(Correction(cases[-1], repeats=other) for other in cases[:-1]))


def split(ckg: Path, case: str, cases: Sequence[str]) -> Recorded:
    """Say that a case is not the same problem as the other cases of its group."""
    return record(ckg, *(Correction(case, unlike=other) for other in cases if other != case))
