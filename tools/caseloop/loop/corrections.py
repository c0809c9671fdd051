"""A graph's file and its corrections file, which change together."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from caseloop.build.files import write_atomic
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.document import parse_json
from caseloop.formats.graph import Graph, dump_graph, parse_graph
from caseloop.loop.corrections_text import with_added, with_removed
from caseloop.reader.corrections import parse_corrections, read_corrections_text


class CorrectionsFile:
    """The file as it is now. If it is missing, it starts with the corrections that are `inherited`."""

    def __init__(self, path: Path, inherited: Sequence[Correction]) -> None:
        self.path, self._exists = path, os.path.lexists(path)
        self._old = self._text = read_corrections_text(path) if self._exists else ""
        self.listed = parse_corrections(self._text, str(path))
        self.add(() if self._exists else inherited)

    def add(self, corrections: Sequence[Correction]) -> None:
        if corrections:
            self._text = with_added(self._text, corrections, str(self.path))
            self.listed = (*self.listed, *corrections)

    def remove(self, places: Collection[int]) -> None:
        self._text = with_removed(self._text, places, str(self.path))
        self.listed = tuple(each for place, each in enumerate(self.listed) if place not in places)

    def save(self, graph: Path) -> None:
        """Write what has changed, to a file that is no more readable than its graph."""
        if self._text != self._old:
            is_windows = self._exists and b"\r\n" in self.path.read_bytes()
            text = self._text.replace("\n", "\r\n") if is_windows else self._text
            write_atomic(self.path.resolve(), text.encode(), sources=[graph])


def graph_from(data: bytes, source: str) -> Graph:
    return parse_graph(parse_json(data.decode(), source), source)


def with_corrections(graph: bytes, corrections: Sequence[Correction], source: str) -> bytes:
    from caseloop.stages.augment.correcting.corrections import recorrected

    return dump_graph(recorrected(graph_from(graph, source), corrections))


def is_learnt_alike(one: bytes | None, other: bytes | None) -> bool:
    """Return whether two versions of a graph's file differ in nothing but their corrections."""
    if one == other or one is None or other is None:
        return one == other
    from caseloop.stages.augment.correcting.corrections import ignored_cases, learnt_part

    try:
        first, second = graph_from(one, ""), graph_from(other, "")
        ignored = ignored_cases(first) | ignored_cases(second)
        return learnt_part(first, ignored) == learnt_part(second, ignored)
    except (InputError, UnicodeError):
        return False
