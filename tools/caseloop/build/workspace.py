"""A folder that one process builds in, and in which nothing is overwritten."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from caseloop.build.files import OPEN_MODE, copy_mode, disk_errors, narrow, read_if_present, unique_name
from caseloop.build.history import FOLDER, History, stored_bytes
from caseloop.build.lock import Lock
from caseloop.build.receipts import Fingerprint, Receipt, Spend, digest, failure_mark


class Workspace:
    """Creating one makes the folder and locks it, until `close` or the end of the process.

    It is no more readable than its `sources`. The folder's own mode sees to that from the start, and by
    `close` each file's mode does too, whoever wrote it.
    """

    def __init__(self, root: Path, sources: Iterable[Path] = ()) -> None:
        self.root = root
        self._widest = copy_mode(sources)
        self.staging = root / ".staging"
        self.history = History(root, self.staging)
        with disk_errors(root):
            root.mkdir(parents=True, exist_ok=True)
            self._lock = Lock(root)
        narrow(root.resolve(), self._widest)
        shutil.rmtree(self.staging, ignore_errors=True)  # drafts of a process that was killed

    def close(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        for path in self.root.rglob("*") if self._widest != OPEN_MODE else ():
            narrow(path, self._widest)
        self._lock.release()

    def commit(self, receipt: Path, inputs: Fingerprint, files: Mapping[Path, bytes], spend: Spend) -> None:
        """Publish a step's outputs, then its receipt.

        Nothing is flushed to the disk: an output that a power cut tears fails its receipt and is rebuilt.
        """
        outputs = {path.name: digest(data) for path, data in files.items()}
        self.publish(files)
        record = msgspec.json.format(msgspec.json.encode(Receipt(dict(inputs), outputs, spend)), indent=2)
        self.publish({receipt: record + b"\n"}, keep_old=False)
        failure_mark(receipt).unlink(missing_ok=True)

    def publish(self, files: Mapping[Path, bytes], *, keep_old: bool = True) -> list[Path]:
        """Put files in place, move what they replace to history, and return those that changed."""
        # Every draft is written before anything is replaced, so a full disk leaves the old set intact.
        drafts = {path: self._draft(path, data) for path, data in files.items() if _differs(path, data)}
        for path, draft in drafts.items():
            if keep_old:
                self.retire(path)
            with disk_errors(path):
                try:
                    draft.replace(path)
                except FileNotFoundError:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    draft.replace(path)
        return list(drafts)

    def retire(self, path: Path) -> None:
        """Move a file or folder, if it exists, to the same place under `history/NNNN/`."""
        if os.path.lexists(path):
            self.history.keep(path)

    def restore(self, folder: Path, marker: Path) -> None:
        """If `folder` is missing, copy back its latest version in history that holds the file `marker`."""
        if not os.path.lexists(folder):
            self.history.restore(folder, marker)

    def current_bytes(self) -> int:
        """Return the size of all but the history."""
        return stored_bytes([path for path in self.root.iterdir() if path.name != FOLDER])

    @property
    def shelf(self) -> Path | None:
        """Where this process last put something that it replaced."""
        return self.history.latest

    def _draft(self, path: Path, data: bytes) -> Path:
        draft = self.staging / unique_name("draft")
        with disk_errors(path):
            try:
                draft.write_bytes(data)
            except FileNotFoundError:
                self.staging.mkdir()
                draft.write_bytes(data)
        narrow(draft, self._widest)
        return draft


def _differs(path: Path, data: bytes) -> bool:
    with disk_errors(path):
        return read_if_present(path) != data
