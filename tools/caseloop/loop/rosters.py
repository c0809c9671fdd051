"""The roster of a graph's file. It is read alone where possible, as a large graph is slow to parse."""

import msgspec

from caseloop.errors import InputError
from caseloop.formats.graph import dump_graph
from caseloop.formats.roster import KEY, Roster, roster_in
from caseloop.loop.corrections import graph_from
from caseloop.stages.augment.correcting.intake import retracted


class _Head(msgspec.Struct):
    metadata: dict[str, object] | None = None


def metadata_from(graph: bytes, source: str) -> dict[str, object]:
    try:
        return msgspec.json.decode(graph, type=_Head).metadata or {}
    except (msgspec.DecodeError, RecursionError):  # the whole parse says what is wrong
        return graph_from(graph, source).metadata


def upgraded_file(graph: bytes, source: str) -> bytes:
    """Return a graph's file with its secrets masked, if an older release wrote it."""
    if KEY in metadata_from(graph, source):
        return graph
    from caseloop.stages.augment.correcting.corrections import upgraded

    old = graph_from(graph, source)
    return graph if (new := upgraded(old)) is old else dump_graph(new)


def roster_from(graph: bytes, source: str) -> Roster:
    metadata = metadata_from(graph, source)
    if KEY in metadata or not (b'"cases"' in graph or b'"report_id"' in graph):
        return roster_in(metadata)
    from caseloop.stages.augment.correcting.corrections import roster_of

    return roster_of(graph_from(graph, source))


def stored_retractions(graph: bytes | None) -> list[str]:
    """Return the ids that an older release retracted from a file that is about to be replaced."""
    try:
        return sorted(retracted(metadata_from(graph, ""))) if graph else []
    except (InputError, UnicodeError):
        return []


def stored_roster(graph: bytes | None) -> Roster:
    """Return the roster of a file that is about to be replaced, and which need not be a graph."""
    try:
        return roster_from(graph, "") if graph else Roster()
    except (InputError, UnicodeError):
        return Roster()
