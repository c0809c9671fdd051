"""The side that judges: it runs a check as a fresh process, and turns how that ends into evidence."""

import warnings
from collections.abc import Collection
from io import BytesIO
from pathlib import Path

from caseloop.build.files import read_if_present
from caseloop.build.receipts import Receipt, digest, digest_value, why_stale
from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE, read_bytes
from caseloop.verify.checks.commands import Ending, launch, named_paths, scripts
from caseloop.verify.checks.file_states import FileStates, within, written
from caseloop.verify.checks.selection import Check
from caseloop.verify.evidence.bundle import Bundle
from caseloop.verify.evidence.event_log import FIXES, Checked, Fixed, Rigged, now
from caseloop.verify.evidence.record import Evidence, Verdict
from caseloop.verify.spec.model import Spec

_OBSERVATION_LENGTH = 1000
_ARTIFACT_BYTES = 64 * MEGABYTE


class Verifier:
    def __init__(self, spec: Spec, bundle: Bundle, file_states: FileStates) -> None:
        self._spec, self._bundle, self._file_states = spec, bundle, file_states
        self._ran: set[str] = set()

    def latest(self, check: Check) -> Checked | None:
        return self._bundle.event_log.latest(Checked, check.name)

    def why_outdated(self, check: Check) -> list[str]:
        """Return why the latest result, pass or fail, says nothing of the files as they are."""
        if (last := self.latest(check)) is None:
            return why_stale(None, {}, ())
        if not check.deliverables and check.name not in self._ran:
            return ["it is tied to no deliverable"]
        kept = {self._bundle.root / name for row in last.rows for name in (row.log, row.artifact)}
        return why_stale(last.receipt, self._fingerprint(check, last.writes), sorted(kept))

    def why_stale(self, check: Check) -> list[str]:
        """Return why a check must run. A failure is always tried again, as a service may now be back."""
        last = self.latest(check)
        return self.why_outdated(check) or ([] if last and last.rows[0].passed else ["it failed last time"])

    def holds(self, check: Check) -> bool:
        """Return whether the latest result counts. This process's own does, until its deliverables change."""
        if check.name not in self._ran or (last := self.latest(check)) is None:
            return not self.why_outdated(check)
        given = self._given(check, self._file_states.digest_all(check.deliverables))
        return bool(last.left) or given.items() <= last.receipt.inputs.items()

    def run(self, check: Check) -> Checked:
        file_states, bundle, everything = self._file_states, self._bundle, self._spec.deliverables
        if absent := [name for name in check.deps if file_states.digest(name) is None]:
            raise InputError(f"{absent[0]}: no such file or folder. Correct the deps in {self._spec.source}.")
        log = bundle.new_file("logs", f"{check.name}.log")
        guarded, named = file_states.settled(everything), file_states.settled(self._named(check))
        inputs, checked = self._fingerprint(check, ()), file_states.digest_all(check.deliverables)
        whole, left = file_states.digest_all(everything), ""
        verdict: Verdict = "FAIL:escalate"
        if observation := self._left_by_verifier(check, whole):
            left = whole
        elif not (observation := self._rigged(check)):
            verdict, observation = _judged(launch(check.command, log, self._spec.timeout))
            if touched := written(guarded, file_states.stamps(everything)):
                left = "" if (after := file_states.digest_all(everything)) == whole else after
                verdict, observation = "FAIL:escalate", _tampering(touched, restored=not left)
        if not log.exists():
            bundle.publish({log: b""})
        artifact, fault = self._collect(check)
        if fault and check.shows and verdict == "PASS":
            verdict, observation = "FAIL:escalate", fault
        code = scripts(check.command)
        writes = [name for name in written(named, file_states.stamps(self._named(check))) if name not in code]
        if writes:  # only those inputs are taken afresh, which the verifier itself has written to
            settled = {name: value for name, value in inputs.items() if name in code}
            inputs = self._fingerprint(check, writes) | settled | self._given(check, checked)
        rows = tuple(
            Evidence(
                time=now(),
                criterion=each.id,
                checkpoint=check.checkpoint,
                verdict=verdict,
                observation=observation if each.id == check.label else f"{check.label}: {observation}",
                artifact=(artifact or log).relative_to(bundle.root).as_posix(),
                log=log.relative_to(bundle.root).as_posix(),
                checked=checked if check.deliverables else "",
                is_image=bool(artifact) and (check.visual or _is_image(read_bytes(artifact or log))),
            )
            for each in check.criteria
        )
        kept = {path.name: digest(read_if_present(path) or b"") for path in (log, artifact) if path}
        event = Checked(
            name=check.name, rows=rows, receipt=Receipt(inputs, kept), writes=(*writes,), left=left
        )
        bundle.event_log.add(event)
        self._ran.add(check.name)
        return event

    def _left_by_verifier(self, check: Check, whole: str) -> str:
        """Return why a check may not run on files that its verifier changed: it would pass its own work."""
        last = self.latest(check)
        if not last or last.left != whole:
            return ""
        current = self._fingerprint(check, last.writes)
        if any(last.receipt.inputs.get(name) != current.get(name) for name in _identity(check)):
            return ""
        return "the deliverables are as this verifier left them, after it changed them"

    def _rigged(self, check: Check) -> str:
        judges = [*scripts(check.command), self._spec.source]
        for event in self._bundle.event_log.all(Rigged):
            for name, left in event.files.items():
                if name in judges and self._file_states.digest(name) == left:
                    return f"{event.name} rewrote {name}, which is there to judge it"
        return ""

    def _collect(self, check: Check) -> tuple[Path | None, str]:
        """Return a copy of the artifact, or else what is wrong with it."""
        name = check.artifact
        if not name:
            return None, ""
        if not Path(name).is_file():
            return None, f"its artifact {name} is missing, or is not a file"
        try:
            data = read_bytes(Path(name), _ARTIFACT_BYTES)
        except InputError as error:
            return None, f"its artifact {error}"
        if check.visual and not _is_image(data):
            return None, f"its artifact {name} is not a PNG, JPEG, GIF or WebP image"
        if check.visual and self._predates(name, check.deliverables):
            return None, f"its artifact {name} is older than the deliverable, so it cannot show it"
        copy = self._bundle.new_file("artifacts", f"{check.name}{Path(name).suffix}")
        self._bundle.publish({copy: data})
        return copy, ""

    def _predates(self, image: str, deliverables: Collection[str]) -> bool:
        if any(within(image, each) for each in deliverables):
            return False
        return Path(image).stat().st_ctime_ns < self._file_states.last_change(deliverables)

    def _fingerprint(self, check: Check, writes: Collection[str]) -> dict[str, str | None]:
        named = (name for name in self._named(check) if name not in writes)
        found = {name: self._file_states.digest(name, writes) for name in named}
        found |= {name: self._file_states.digest(name) for name in check.deps}
        return found | self._given(check, self._file_states.digest_all(check.deliverables))

    def _given(self, check: Check, checked: str) -> dict[str, str | None]:
        criteria = [(each.id, each.text) for each in check.criteria]
        return {
            "the deliverable": checked,
            "its command": digest_value(check.command),
            "the criterion": digest_value((criteria, check.artifact, check.visual)),
            FIXES: str(len(self._bundle.event_log.all(Fixed))),
        }

    def _named(self, check: Check) -> list[str]:
        """Return the paths in a check's command, but for its deliverables and its artifact."""
        others, code = (*check.deliverables, *filter(None, [check.artifact])), scripts(check.command)
        names = named_paths(check.command)
        return [name for name in names if name in code or not any(within(name, each) for each in others)]


def _identity(check: Check) -> list[str]:
    return ["its command", *scripts(check.command)]


def _judged(ending: Ending) -> tuple[Verdict, str]:
    said = ending.last_line
    said = said if len(said) <= _OBSERVATION_LENGTH else said[: _OBSERVATION_LENGTH - 1] + "…"
    if ending.status in (0, 1):
        verdict: Verdict = "FAIL:fixable" if ending.status else "PASS"
        return verdict, said or f"the verifier printed nothing, and {ending.how}"
    if said and ending.status is not None and ending.status > 0:
        return "FAIL:escalate", said
    return "FAIL:escalate", f"the verifier {ending.how}" + (f", after: {said}" if said else "")


def _tampering(touched: list[str], *, restored: bool) -> str:
    more = f" and {len(touched) - 1:,} more" if touched[1:] else ""
    return f"the verifier changed the deliverable {touched[0]}{more}" + ", then put it back" * restored


def _is_image(data: bytes) -> bool:
    """It is decoded in full: a name or a header proves nothing."""
    from PIL import Image

    formats = ("PNG", "JPEG", "GIF", "WEBP")  # those that a browser shows
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data), formats=formats) as image:
            image.load()
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return False
    return True
