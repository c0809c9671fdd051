"""Copying a run's best graph to the user's file, which may also be the graph that the run starts from."""

import os
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.build.receipts import digest, digest_value
from caseloop.errors import CaseloopError
from caseloop.formats.corrections import read_corrections
from caseloop.formats.document import dump_json
from caseloop.loop.corrections import editing, is_learnt_alike, with_corrections
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import CORPUS, Layout
from caseloop.loop.outputs.result import Result
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan
from caseloop.text.decoding import read_bytes

FORMAT_VERSION = 1
RUNS = ".caseloop"  # hidden, so that it is not read as cases when the graph is kept among them


class _Published(msgspec.Struct, frozen=True):
    """Digests: learning what was `asked` on `base` gave `graph`."""

    asked: str = ""
    base: str = ""
    graph: str = ""
    format_version: int = FORMAT_VERSION


class Delivery:
    """`inputs` are the ones to run with."""

    def __init__(self, plan: Plan, out: Path, terminal: Terminal) -> None:
        self._layout, self._out, self._terminal = plan.layout, out, terminal
        self._file = Path(os.path.realpath(out))
        self._in_place = plan.base_ckg is not None and Path(os.path.realpath(plan.base_ckg)) == self._file
        self._corrections = plan.corrections
        self._last = _read_published(self._layout.published)
        self._found = self._read_out()
        self.inputs = Inputs(plan, ignored=(out, plan.base_ckg, plan.corrections))
        self._asked = digest_value((self.inputs.corpus.cases, plan.retract))
        snapshot = read_if_present(self._layout.base_ckg) if self._in_place else None
        if snapshot and self._last == _Published(self._asked, digest(snapshot), digest(self._found or b"")):
            # The base is this very command's result. So it is the same build, which starts where it did.
            self.inputs = Inputs(plan, self.inputs.corpus, snapshot)

    @staticmethod
    def folder(out: Path) -> Path:
        """Beside the real file, so that every name of one graph leads to one run and one lock."""
        file = Path(os.path.realpath(out)) if os.path.islink(out) else out  # noqa: PTH114 - it never raises
        return file.parent / RUNS / file.name

    def deliver(self, result: Result) -> Path | None:
        if result.graph is None:
            return None
        with editing(self._out):
            self._write(self._up_to_date(read_bytes(result.graph)))
        return self._out

    @staticmethod
    def note_correction(out: Path, old: bytes, new: bytes) -> None:
        """A corrected graph is still the last run's own, so the next run need not keep a copy of it."""
        path = Layout(Delivery.folder(out), CORPUS).published
        if (last := _read_published(path)).graph == digest(old):
            write_atomic(path, dump_json(msgspec.structs.replace(last, graph=digest(new))))

    def _up_to_date(self, graph: bytes) -> bytes:
        """With the corrections that were made during the run."""
        file = self._corrections
        if file and file.exists() and (listed := read_corrections(file)) != self.inputs.corrections:
            return with_corrections(graph, listed, str(self._out))
        return graph

    def _write(self, graph: bytes) -> None:
        old, self._last = self._read_out(), _read_published(self._layout.published)
        if self._in_place and not is_learnt_alike(old, self._found):
            raise CaseloopError(
                f"{self._out}: changed while it was being learnt from, so it is left as it is. "
                "Run the command again, to start from the new version."
            )
        if old and old != graph and not self._in_place and digest(old) != self._last.graph:
            copy = self._layout.replaced / f"{digest(old)[:12]}.json"
            write_atomic(copy, old)
            self._terminal.say(
                f"{self._out} had other content, which is kept in {copy}. To add to a graph, give --base-ckg."
            )
        published = _Published(self._asked, digest(self.inputs.base_ckg), digest(graph))
        if published != self._last:
            write_atomic(self._layout.published, dump_json(published))
        if old != graph:
            write_atomic(self._file if self._out.is_symlink() else self._out, graph)

    def _read_out(self) -> bytes | None:
        with disk_errors(self._out):
            return read_if_present(self._out)


def _read_published(path: Path) -> _Published:
    try:
        return msgspec.json.decode(read_if_present(path) or b"", type=_Published)
    except (msgspec.DecodeError, UnicodeError, RecursionError, OSError):
        return _Published()
