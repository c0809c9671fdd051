"""What a build replaced: `history/NNNN/`, a version for each rebuild, with files under their old paths.

Files with the same content are hard links to one copy, and a large file is gzipped. A version is therefore an
ordinary folder, which can be read, copied or deleted on its own.
"""

import gzip
import os
import shutil
import stat
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from caseloop.build.files import disk_errors, unique_name
from caseloop.build.receipts import digest_path

FOLDER = "history"
PACKED = ".kept.gz"  # not ".gz" alone, which a command's own file may end in

_LARGE_BYTES = 512 * 1024


class History:
    """Its caller holds the lock of `root`. `latest` is the version that this process last added to."""

    def __init__(self, root: Path, staging: Path) -> None:
        self._root, self._staging, self._folder = root, staging, root / FOLDER
        self.latest: Path | None = None
        self._own: set[Path] = set()

    def keep(self, path: Path) -> None:
        """Move a file or folder in."""
        name, by_size = path.relative_to(self._root), self._by_size
        with disk_errors(self._folder):
            if self.latest is None or any(
                os.path.lexists(f"{self.latest / name}{end}") for end in ("", PACKED)
            ):
                number = max((int(version.name) for version in versions(self._root)), default=0) + 1
                self.latest = self._folder / f"{number:04d}"
                self._own.add(self.latest)
            (self.latest / name).parent.mkdir(parents=True, exist_ok=True)
            path.rename(self.latest / name)
        # The content is safe by now. A kill, a full disk or a disk without links only leaves it larger.
        for file, status in list(_files(self.latest / name)):
            with suppress(OSError):
                stored = self._pack(file) if status.st_size >= _LARGE_BYTES else file
                self._share(stored, by_size[stored.stat().st_size])

    def restore(self, folder: Path, marker: Path) -> None:
        """Copy back the latest version of `folder` that holds the file `marker`, if there is one."""
        for version in reversed(versions(self._root)):
            if (version / marker.relative_to(self._root)).exists():
                with disk_errors(folder):
                    draft = self._draft()
                    _unpack_tree(version / folder.relative_to(self._root), draft)
                    draft.rename(folder)
                return

    def remove(self, version: Path) -> None:
        """Delete a version. It is renamed first, so that a kill cannot leave half of it to be restored."""
        with disk_errors(version):
            shutil.rmtree(version.rename(self._draft()))

    def trim(self, most_bytes: int) -> None:
        """Remove the oldest versions until the rest fit. Those that this process made always stay."""
        found, size, counted = versions(self._root), 0, set[int]()
        for version in reversed(found):
            for _, status in _files(version):
                size += status.st_size * (status.st_ino not in counted)
                counted.add(status.st_ino)
            if size > most_bytes and version not in self._own:
                self.remove(version)
        vars(self).pop("_by_size", None)

    @cached_property
    def _by_size(self) -> defaultdict[int, dict[Path, str | None]]:
        """One name for each stored copy, with its digest once that has been needed."""
        found: defaultdict[int, dict[Path, str | None]] = defaultdict(dict)
        for file, status in {status.st_ino: (file, status) for file, status in _files(self._folder)}.values():
            found[status.st_size][file] = None
        return found

    def _share(self, file: Path, same_size: dict[Path, str | None]) -> None:
        content = digest_path(file) if same_size else None
        for other, known in same_size.items():
            same_size[other] = known or digest_path(other)
            if same_size[other] == content:
                draft = self._draft()
                draft.hardlink_to(other)
                draft.replace(file)
                return
        same_size[file] = content

    def _pack(self, file: Path) -> Path:
        draft, packed = self._draft(), file.with_name(file.name + PACKED)
        try:
            with file.open("rb") as source, draft.open("wb") as target:
                # With no name or time inside, the same content gives the same bytes.
                with gzip.GzipFile("", "wb", 1, target, mtime=0) as zipped:
                    shutil.copyfileobj(source, zipped)
                target.flush()
                os.fsync(target.fileno())  # it is about to be the only copy
            shutil.copymode(file, draft)
            draft.replace(packed)
        finally:
            draft.unlink(missing_ok=True)
        file.unlink()
        return packed

    def _draft(self) -> Path:
        self._staging.mkdir(exist_ok=True)
        return self._staging / unique_name("draft")


def versions(root: Path) -> list[Path]:
    """Return the folders of a run's history, the oldest first."""
    found = (path for path in (root / FOLDER).glob("*") if path.name.isdecimal())
    return sorted(found, key=lambda path: int(path.name))


def stored_bytes(folders: list[Path]) -> int:
    """Return the size of the folders' files. A copy that several names share counts once."""
    return sum({status.st_ino: status.st_size for folder in folders for _, status in _files(folder)}.values())


def _files(path: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield the regular files at or under a path. Links are not followed."""
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode):
            yield path, status
        elif stat.S_ISDIR(status.st_mode):
            for child in path.iterdir():
                yield from _files(child)


def _unpack_tree(source: Path, target: Path) -> None:
    """Copy a tree and unzip its files. `shutil.copytree` would hide that the disk is full."""
    target.mkdir()
    for path in source.iterdir():
        if path.is_dir() and not path.is_symlink():
            _unpack_tree(path, target / path.name)
        elif path.name.endswith(PACKED):
            with suppress(gzip.BadGzipFile, EOFError, zlib.error):  # its receipt will find it missing
                (target / path.name.removesuffix(PACKED)).write_bytes(gzip.decompress(path.read_bytes()))
        else:
            shutil.copy(path, target / path.name, follow_symlinks=False)
