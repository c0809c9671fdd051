"""Deleting the copies of ignored cases that a run's folder still holds."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.build.receipts import digest_value
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.graph import Graph, dump_graph
from caseloop.formats.roster import KEY as ROSTER
from caseloop.loop.corrections import graph_from
from caseloop.loop.delivery import RUNS, Delivery
from caseloop.loop.layout import CORPUS, Layout
from caseloop.stages.augment.corrections import corrections_in, recorrected, roster_of, without_cases
from caseloop.stages.augment.intake import retracted
from caseloop.stages.augment.masking import carried_fixes
from caseloop.stages.augment.subjects import followed, ignored_in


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

    The graph that says which are ignored is the one that `learn` wrote, or a doit run's own.
    """

    def __init__(self, folder: Path) -> None:
        self._layout = Layout(folder, CORPUS)
        self._mark = folder / ".receipts/forgotten"
        self._built = _graph(next(folder.glob("*/iterations/iter_0001/ckg/candidate_*.json"), folder))
        runs = Path(os.path.realpath(folder)).parent
        self._out = runs.parent / folder.name if runs.name == RUNS else None
        self._graph = _graph(self._out) if self._out else self._built
        self._ignores = _ignores(self._graph)
        self._state = digest_value((self._ignores, sorted(retracted(self._graph.metadata)))).encode()

    @property
    def is_due(self) -> bool:
        """Whether a case has been ignored since the run was last pruned."""
        return (
            bool(self._ignores or retracted(self._graph.metadata))
            and read_if_present(self._mark) != self._state
        )

    def delete(self) -> None:
        """A run that was built before a case was ignored loses its files, which the next `learn` rebuilds."""
        layout = self._layout
        doomed = [layout.readings.parent]
        is_current = set(self._ignores) <= set(_ignores(self._built)) and ROSTER in self._built.metadata
        if self._out and not is_current:
            doomed += [layout.prompt.parent, layout.root / CORPUS, layout.page, layout.comments]
            doomed += [layout.escalation, layout.summary]
        for path in doomed:
            with disk_errors(path):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        for path in layout.replaced.glob("*.json"):
            self._strip(path)
        if self._out and (updated := recorrected(self._graph, corrections_in(self._graph))) != self._graph:
            write_atomic(self._out, dump_graph(updated))  # an older release kept an ignored case's text
        write_atomic(self._mark, self._state)

    def _strip(self, path: Path) -> None:
        graph = _graph(path)
        ignored = ignored_in(self._ignores, followed(roster_of(graph), self._ignores))
        if (left := without_cases(graph, ignored | retracted(self._graph.metadata), ())) is not graph:
            write_atomic(path, dump_graph(left))


def _ignores(graph: Graph) -> list[Correction]:
    return [each for each in corrections_in(graph) if each.ignore]


def _graph(path: Path) -> Graph:
    """A file that is missing, or that is no graph, ignores nothing."""
    try:
        return graph_from(read_if_present(path) or b"", str(path))
    except (InputError, UnicodeError):
        return Graph()
