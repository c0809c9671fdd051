"""A folder that one process builds in, and in which nothing is overwritten."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors, read_if_present, unique_name
from caseloop.build.lock import Lock
from caseloop.build.receipts import Fingerprint, Receipt, Spend, digest


class Workspace:
    """Creating one makes the folder and locks it, until `close` or the end of the process."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.staging = root / ".staging"
        self._shelf: Path | None = None
        with disk_errors(root):
            root.mkdir(parents=True, exist_ok=True)
            self._lock = Lock(root)
        shutil.rmtree(self.staging, ignore_errors=True)  # drafts of a process that was killed

    def close(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        self._lock.release()

    def commit(self, receipt: Path, inputs: Fingerprint, files: Mapping[Path, bytes], spend: Spend) -> None:
        """Publish a step's outputs, then its receipt.

        Nothing is flushed to the disk: an output that a power cut tears fails its receipt and is rebuilt.
        """
        outputs = {path.name: digest(data) for path, data in files.items()}
        self.publish(files)
        record = msgspec.json.format(msgspec.json.encode(Receipt(dict(inputs), outputs, spend)), indent=2)
        self.publish({receipt: record + b"\n"}, keep_old=False)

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
        if not os.path.lexists(path):
            return
        name = path.relative_to(self.root)
        with disk_errors(self.root / "history"):
            if self._shelf is None or os.path.lexists(self._shelf / name):
                self._shelf = self._new_shelf()
            (self._shelf / name).parent.mkdir(parents=True, exist_ok=True)
            path.rename(self._shelf / name)

    def restore(self, folder: Path, marker: Path) -> None:
        """If `folder` is missing, copy back its latest version in history that holds the file `marker`."""
        history = self.root / "history"
        if not history.is_dir() or os.path.lexists(folder):
            return
        for number in sorted(self._shelf_numbers(), reverse=True):
            shelf = history / f"{number:04d}"
            if (shelf / marker.relative_to(self.root)).exists():
                draft = self.staging / unique_name("draft")
                with disk_errors(folder):
                    _copy_tree(shelf / folder.relative_to(self.root), draft)
                    draft.rename(folder)
                return

    @property
    def shelf(self) -> Path | None:
        """Where this process last put something that it replaced."""
        return self._shelf

    def _new_shelf(self) -> Path:
        return self.root / "history" / f"{max(self._shelf_numbers(), default=0) + 1:04d}"

    def _shelf_numbers(self) -> list[int]:
        return [int(path.name) for path in self.root.glob("history/*") if path.name.isdecimal()]

    def _draft(self, path: Path, data: bytes) -> Path:
        draft = self.staging / unique_name("draft")
        with disk_errors(path):
            try:
                draft.write_bytes(data)
            except FileNotFoundError:
                self.staging.mkdir()
                draft.write_bytes(data)
        return draft


def _copy_tree(source: Path, target: Path) -> None:
    """shutil.copytree would wrap its errors, and hide that the disk is full."""
    target.mkdir(parents=True)
    for path in source.iterdir():
        if path.is_dir() and not path.is_symlink():
            _copy_tree(path, target / path.name)
        else:
            shutil.copy(path, target / path.name, follow_symlinks=False)


def _differs(path: Path, data: bytes) -> bool:
    with disk_errors(path):
        return read_if_present(path) != data
