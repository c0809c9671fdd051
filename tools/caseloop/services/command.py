"""Run the user's own command as an engine: inputs go out as files, and outputs come back validated."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec

from caseloop.build.files import disk_errors, disk_is_full
from caseloop.build.process import describe_status, log_end, log_tail, run_process
from caseloop.build.receipts import digest_value
from caseloop.errors import InputError, StageError
from caseloop.services.call import Call
from caseloop.services.placeholders import Template, fill, mentions
from caseloop.text.comments import without_comments

T = TypeVar("T")

_KEPT_BYTES = 1 << 20  # of the output of a call that has no log
_SUFFIXES = {
    "prompt": ".txt",
    "agent_report": ".md",
    "fix_db": ".db",
    "base_fix_db": ".db",
}


class Outputs:
    """What a command left in its staging folder."""

    def __init__(self, folder: Path, case_id: str) -> None:
        self._folder, self._case_id = folder, case_id

    def path(self, name: str) -> Path:
        if name == "human_report":  # some tools take a report's id from the name of its file
            return self._folder / name / f"{_file_name(self._case_id)}.txt"
        return self._folder / (name + _SUFFIXES.get(name, ".json"))

    def required(self, name: str, read: Callable[[Path], T]) -> T:
        path = self.path(name)
        if not path.is_file():
            raise StageError(f"the command exited with status 0 but did not write {{{name}}}.")
        if not path.stat().st_size:
            raise StageError(f"the command exited with status 0 but left {{{name}}} empty.")
        try:
            return read(path)
        except InputError as error:
            cause = str(error).replace(str(path), f"{{{name}}}")
            raise StageError(f"the command's output is invalid: {cause}") from None

    def optional(self, name: str, read: Callable[[Path], T]) -> T | None:
        return self.required(name, read) if self.path(name).exists() else None


class Command(msgspec.Struct, frozen=True):
    template: Template
    folder: Path
    timeout: float

    @contextmanager
    def run(
        self, call: Call, case_id: str, inputs: Mapping[str, bytes | None], outputs: tuple[str, ...]
    ) -> Iterator[Outputs]:
        """Read the outputs inside the `with` block: an error there is reported with the command's log.

        The command gets copies of its inputs, so it cannot damage an earlier stage's artifacts.
        """
        with disk_errors(call.scratch or Path("the temporary folder")):
            if call.scratch:
                call.scratch.mkdir(exist_ok=True)
            scratch = TemporaryDirectory(
                prefix=f"iter_{call.iteration:04d}.", dir=call.scratch, ignore_cleanup_errors=True
            )
        with scratch as folder:
            staged = Outputs(Path(folder).absolute(), case_id)
            log = call.log or Path(folder, "log")
            values: dict[str, str | None] = {"case_id": case_id, "iter": str(call.iteration)}
            values |= {name: os.fspath(staged.path(name)) for name in outputs}
            values |= {name: self._offer(name, data, staged) for name, data in inputs.items()}
            try:
                self._execute(fill(self.template, values), log)
                yield staged
            except StageError as error:
                lines = [str(error), *(f"  | {line}" for line in log_tail(log))]
                if disk_is_full(Path(folder)):
                    lines.append("The disk is full, which is the likely cause. Free some space.")
                raise StageError("\n".join(lines)) from None
            finally:
                if not call.log:
                    call.output = (call.output + log_end(log, _KEPT_BYTES))[-_KEPT_BYTES:]

    def _offer(self, name: str, data: bytes | None, staged: Outputs) -> str | None:
        if data is None or not mentions(self.template, name):
            return None
        with disk_errors(staged.path(name)):
            staged.path(name).parent.mkdir(exist_ok=True)
            staged.path(name).write_bytes(data)
        return os.fspath(staged.path(name))

    def _execute(self, arguments: list[str], log: Path) -> None:
        with disk_errors(log):
            status = run_process(arguments, folder=self.folder, log=log, timeout=self.timeout)
        if status is None:
            raise StageError(
                f"the command timed out after {self.timeout:g} s. If it needs longer, raise its timeout."
            )
        if status:
            raise StageError(f"the command {describe_status(status)}.")


def _file_name(case_id: str) -> str:
    """Return the id itself if a file can bear it. No two ids get the same name."""
    plain = re.sub(r"^\W|[^\w.-]", "_", case_id).encode()[:200].decode(errors="ignore")
    return plain if plain == case_id else f"{plain}-{digest_value(case_id)[:10]}"


def text_file(text: str) -> bytes:
    """Return a text as a command gets it: without HTML comments, since many commands call a model."""
    return f"{without_comments(text)}\n".encode()
