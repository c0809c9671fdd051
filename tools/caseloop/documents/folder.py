"""The files of a folder, at every depth and through links."""

import os
from collections import deque
from pathlib import Path

import msgspec

from caseloop.documents.notion import why_repeated

_GENERATED = frozenset({"_build", "_site", "node_modules"})


class Skipped(msgspec.Struct, frozen=True):
    """A file that teaches nothing. One that `failed` may hold a case, but could not be read."""

    path: Path
    reason: str
    failed: bool = False

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def files_in(folder: Path) -> tuple[list[Path], list[Skipped]]:
    """Return each visible file once, under its own name and not a link's, and what was passed over."""
    files, skipped = [], []
    seen: dict[str, Path] = {}
    waiting = deque([folder])
    while waiting:
        path = waiting.popleft()
        first = seen.setdefault(os.path.realpath(path), path)
        try:
            if first != path:
                skipped.append(Skipped(path, f"a link to {first}, which is read once"))
            elif path.name in _GENERATED and path != folder:
                skipped.append(Skipped(path, "a folder that a site generator fills"))
            elif path.is_dir() and _is_caseloops(path):
                skipped.append(Skipped(path, "a folder that caseloop wrote"))
            elif path.is_dir():
                for child in sorted(filter(_is_visible, path.iterdir()), reverse=True):
                    (waiting.append if child.is_symlink() else waiting.appendleft)(child)
            elif repeated := why_repeated(path):
                skipped.append(Skipped(path, repeated))
            elif path.is_file():
                files.append(path)
            else:
                reason = "not a regular file" if path.exists() else "a broken link"
                skipped.append(Skipped(path, reason, failed=True))
        except OSError as error:
            skipped.append(Skipped(path, f"cannot be read: {error.strerror}", failed=True))
    return sorted(files), skipped


def _is_caseloops(folder: Path) -> bool:
    """Tell a run or an evidence bundle by its receipts, or by its inputs if hidden files were not copied."""
    return any((folder / name).exists() for name in (".receipts", "inputs/base_ckg_snapshot.json"))


def _is_visible(path: Path) -> bool:
    return not path.name.startswith((".", "~$", "__MACOSX"))  # "~$" marks Word's lock on an open file
