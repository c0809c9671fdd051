"""Copying a run's best graph to the user's file, which may also be the graph that the run starts from."""

import os
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.build.lock import editing
from caseloop.build.receipts import digest, digest_value
from caseloop.errors import CaseloopError, InputError
from caseloop.formats.document import dump_json
from caseloop.loop.corrections import CorrectionsFile, is_learnt_alike, with_corrections
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import CORPUS, RUNS, Layout
from caseloop.loop.outputs.result import Result
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan
from caseloop.loop.rosters import stored_roster
from caseloop.text.decoding import read_bytes
from caseloop.text.messages import counted, first_few

FORMAT_VERSION = 1
_SHOWN_IDS = 20


class _Published(msgspec.Struct, frozen=True):
    """Digests: learning what was `asked` on `base` gave `graph`."""

    asked: str = ""
    base: str = ""
    graph: str = ""
    format_version: int = FORMAT_VERSION


class Delivery:
    """The writing of a run's best graph to `out`. `inputs` are the ones to run with."""

    def __init__(self, plan: Plan, out: Path, terminal: Terminal) -> None:
        self._layout, self._out, self._terminal = plan.layout, out, terminal
        self._file = Path(os.path.realpath(out))
        self._in_place = plan.base_ckg is not None and Path(os.path.realpath(plan.base_ckg)) == self._file
        self._plan = plan
        self._last = _read_published(self._layout.published)
        self._found = self._read_out()
        found = (out, self._found)
        self.inputs = Inputs(plan, ignored=(out, plan.base_ckg, plan.corrections), out=found)
        self._asked = digest_value((self.inputs.corpus.cases, plan.retract))
        snapshot = read_if_present(self._layout.base_ckg) if self._in_place or self._keeps_cases() else None
        if snapshot and self._last == _Published(self._asked, digest(snapshot), digest(self._found or b"")):
            # The base is this very command's result. So it is the same build, which starts where it did.
            self.inputs = Inputs(plan, self.inputs.corpus, snapshot, out=found)

    @staticmethod
    def folder(out: Path) -> Path:
        """Return the run's folder. It is beside the real file, so all names of a graph share one lock."""
        file = Path(os.path.realpath(out)) if os.path.islink(out) else out  # noqa: PTH114 - it never raises
        return file.parent / RUNS / file.name

    def deliver(self, result: Result) -> Path | None:
        if result.graph is None:
            return None
        with editing(self._out):
            old = self._read_out()
            self._check_unchanged(old)
            self._write(self._up_to_date(read_bytes(result.graph)), old, result.graph)
        self._tell_changes()
        return self._out

    @staticmethod
    def note_correction(out: Path, old: bytes, new: bytes, *, forgets: bool) -> None:
        """Record that a corrected graph is still the last run's own, so that the next run keeps no copy.

        If it `forgets` a case, the next run must not start from the last one's base, which may hold it.
        """
        path = Layout(Delivery.folder(out), CORPUS).published
        if (last := _read_published(path)).graph == digest(old):
            write_atomic(path, dump_json(_Published("" if forgets else last.asked, last.base, digest(new))))

    def _keeps_cases(self) -> bool:
        """Return whether cases from elsewhere are to be kept. Refuse to learn another source over them."""
        plan = self._plan
        if plan.replaces or not self._found:
            return False
        intake = self.inputs.intake
        lost = intake.foreign if plan.base_ckg else intake.foreign + intake.went
        if lost and (plan.base_ckg or not intake.is_known_source):
            raise InputError(
                f"{self._out}: this would drop {counted(len(lost), 'case')} that it holds "
                f"({first_few(lost)}). To add to them, give --base-ckg {self._out}. "
                "To drop them, give --replace."
            )
        return bool(intake.foreign)

    def _tell_changes(self) -> None:
        intake, say = self.inputs.intake, self._terminal.say
        if not self._found or self._plan.replaces:
            return
        if intake.went:
            count, names = counted(len(intake.went), "case"), first_few(intake.went, _SHOWN_IDS)
            say(f"Removed {count} that {self._plan.data} no longer holds: {names}.")
        if intake.foreign:
            count, names = counted(len(intake.foreign), "case"), first_few(intake.foreign, _SHOWN_IDS)
            say(f"Kept {count} from elsewhere: {names}.")

    def _up_to_date(self, graph: bytes) -> bytes:
        """Record the run's retractions, and return the graph with the corrections made during the run."""
        path, used, retractions = self._plan.corrections, self.inputs.corrections, self.inputs.retractions
        if not path or not (retractions or path.exists()):
            return graph
        file = CorrectionsFile(path, used)
        file.add([each for each in retractions if each not in file.listed])
        file.save(self._out if self._found else self._plan.base_ckg or self._out)
        if retractions:
            self._terminal.say(f"The retraction is kept in {path}. `caseloop undo` takes it back.")
        return graph if file.listed == used else with_corrections(graph, file.listed, str(self._out))

    def _check_unchanged(self, old: bytes | None) -> None:
        if old == self._found:
            return
        is_base = self._in_place or (self.inputs.intake.foreign and not self._plan.replaces)
        has_more = stored_roster(old).cases.keys() - stored_roster(self._found).cases.keys()
        if has_more or (is_base and not is_learnt_alike(old, self._found)):
            raise CaseloopError(
                f"{self._out}: changed while it was being learnt from, so it is left as it is. "
                "Run the command again, to start from the new version."
            )

    def _write(self, graph: bytes, old: bytes | None, source: Path) -> None:
        self._last, intake = _read_published(self._layout.published), self.inputs.intake
        drops = self._plan.replaces and (intake.foreign or intake.went)
        if old and old != graph and not self._in_place and (drops or digest(old) != self._last.graph):
            copy = self._layout.replaced / f"{digest(old)[:12]}.json"
            write_atomic(copy, old, sources=[self._out])
            self._terminal.say(f"{self._out} had other content, which is kept in {copy}.")
        published = _Published(self._asked, digest(self.inputs.base_ckg), digest(graph))
        if published != self._last:
            write_atomic(self._layout.published, dump_json(published))
        if old != graph:
            file = self._file if self._out.is_symlink() else self._out
            write_atomic(file, graph, sources=filter(None, [self._plan.base_ckg, None if old else source]))

    def _read_out(self) -> bytes | None:
        with disk_errors(self._out):
            return read_if_present(self._out)


def _read_published(path: Path) -> _Published:
    try:
        return msgspec.json.decode(read_if_present(path) or b"", type=_Published)
    except (msgspec.DecodeError, UnicodeError, RecursionError, OSError):
        return _Published()
