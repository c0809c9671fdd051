"""A graph's file and its corrections file, which change together."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from caseloop.build.files import disk_errors
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.document import parse_json
from caseloop.formats.graph import dump_graph, parse_graph


@contextmanager
def editing(graph: Path) -> Iterator[Path]:
    """Wait until no one else is changing the two files, and give the graph's real path.

    Both are replaced when they are written, so the lock is on the folder that holds them.
    """
    file = Path(os.path.realpath(graph))
    with disk_errors(graph):
        descriptor = os.open(file.parent, os.O_RDONLY)
    try:
        with disk_errors(graph):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield file
    finally:
        os.close(descriptor)


def with_corrections(graph: bytes, corrections: Sequence[Correction], source: str) -> bytes:
    from caseloop.stages.augment.corrections import corrected

    return dump_graph(corrected(parse_graph(parse_json(graph.decode(), source), source), corrections))


def is_learnt_alike(one: bytes | None, other: bytes | None) -> bool:
    """Whether two versions of a graph's file differ in nothing but their corrections."""
    if one == other or one is None or other is None:
        return one == other
    from caseloop.stages.augment.corrections import learnt_part

    try:
        first, second = (learnt_part(parse_graph(parse_json(each.decode(), ""), "")) for each in (one, other))
    except (InputError, UnicodeError):
        return False
    return first == second
