"""Deleting the copies of ignored cases that a run's folder still holds."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.documents.versions import text_digest
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.graph import Graph, dump_graph
from caseloop.formats.roster import KEY as ROSTER
from caseloop.loop import digests
from caseloop.loop.corrections import graph_from
from caseloop.loop.delivery import Delivery
from caseloop.loop.layout import CORPUS, RUNS, Layout
from caseloop.reader.corrections import read_corrections
from caseloop.stages.augment.correcting.corrections import (
    corrections_in,
    recorrected,
    roster_of,
    uncorrected,
    without_cases,
)
from caseloop.stages.augment.correcting.intake import retracted
from caseloop.stages.augment.correcting.masking import carried_fixes
from caseloop.stages.augment.correcting.retraction import cases_in
from caseloop.stages.augment.correcting.subjects import followed, ignored_in


def forget_fixes(graph: Path, case: str) -> None:
    """Take a case out of the fix DBs of the run that gave this graph, which `diagnose` may be reading."""
    layout = Layout(Delivery.folder(graph), CORPUS)
    for number in range(1, len(layout.iterations_after(0)) + 1):
        path = layout.iteration(number).fix_db
        with suppress(InputError):  # a damaged one is rebuilt by the next run
            if (old := read_if_present(path)) and (new := carried_fixes(old, str(path), {case})) != old:
                write_atomic(path, new)


class Forgetting:
    """What is left of ignored cases in one run. Its caller holds the run's lock.

    The graph that `learn` wrote says which cases are ignored. For a doit run, the file of `corrections` does.
    """

    def __init__(self, folder: Path, corrections: Path | None) -> None:
        first = next(folder.glob("*/iterations/iter_0001"), None)
        self._layout = Layout(folder, first.parent.parent.name if first else CORPUS)
        self._built = _graph(self._layout.iteration(1).ckg)
        runs = Path(os.path.realpath(folder)).parent
        self._out = runs.parent / folder.name if runs.name == RUNS else None
        self._graph = _graph(self._out) if self._out else self._built
        listed = read_corrections(corrections) if corrections else corrections_in(self._graph)
        self._ignores = [each for each in listed if each.ignore]
        self._barred = retracted(self._graph.metadata)

    @property
    def is_due(self) -> bool:
        """Whether a case has been ignored since the run was last pruned."""
        is_pruned = read_if_present(self._layout.forgotten) == digests.of_ignores(self._ignores)
        return bool(self._ignores or self._barred) and not is_pruned

    def delete(self) -> None:
        """Delete the copies. A run that was built on an ignored case loses its files, and is built again."""
        layout = self._layout
        doomed = [layout.readings.parent]
        if self._is_built_on_ignored():
            doomed += [layout.prompt.parent, layout.root / layout.subject, layout.page, layout.comments]
            doomed += [layout.escalation, layout.summary]
        for path in doomed:
            with disk_errors(path):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        for path in layout.replaced.glob("*.json"):
            graph = _graph(path)
            if (left := without_cases(graph, self._ignored_in(graph) | self._barred, ())) is not graph:
                write_atomic(path, dump_graph(left))
        if self._out and (updated := recorrected(self._graph, corrections_in(self._graph))) != self._graph:
            write_atomic(self._out, dump_graph(updated))  # an older release kept an ignored case's text
        write_atomic(layout.forgotten, digests.of_ignores(self._ignores))

    def _is_built_on_ignored(self) -> bool:
        if ROSTER in self._built.metadata and set(self._ignores) <= set(corrections_in(self._built)):
            return False
        # A doit run may be about other cases altogether. Its snapshot tells if its engine cites no case.
        texts = {each.was.digest for each in self._ignores if each.was}
        is_read = not texts.isdisjoint(map(text_digest, self._reports()))
        return bool(self._out or is_read or self._ignored_in(self._built))

    def _ignored_in(self, graph: Graph) -> set[str]:
        roster = followed(roster_of(graph), self._ignores)
        return ignored_in(self._ignores, roster) & cases_in(uncorrected(graph))

    def _reports(self) -> list[str]:
        data = read_if_present(self._layout.human_report) or b""
        with suppress(msgspec.DecodeError):
            return [case.report for case in msgspec.json.Decoder(Case).decode_lines(data)]
        return [data.decode(errors="replace")]


def _graph(path: Path) -> Graph:
    """Return the graph in a file, or an empty one if the file is missing or damaged."""
    try:
        return graph_from(read_if_present(path) or b"", str(path))
    except (InputError, UnicodeError):
        return Graph()
