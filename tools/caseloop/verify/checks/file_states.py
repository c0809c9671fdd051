"""The files that commands work on: what they hold, and whether anything has written to them."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from caseloop.build.receipts import digest_value
from caseloop.errors import InputError
from caseloop.verify.evidence.matrix import Matrix

# Tools write these merely by reading a folder. Other hidden files count: `.env` may be the very deliverable.
_BY_PRODUCT = re.compile(r"\.git|\.venv|__pycache__|\.\w+_cache|\.hypothesis|\.coverage|\.DS_Store")
_CLOCK_TICK_NS = 20_000_000


class Stamp(NamedTuple):
    """The kernel moves `changed` at every write, and no program can set it back."""

    changed: int
    inode: int
    size: int
    mode: int


Stamps = dict[str, Stamp]


class FileStates:
    """A file is hashed once for each stamp.

    What the harness itself writes does not count: the folder `hidden`, and the results in the `matrix`.
    """

    def __init__(self, hidden: Path, matrix: Matrix) -> None:
        self._matrix = matrix
        self._hidden = os.path.realpath(hidden)
        self._digests: dict[tuple[str, Stamp], str] = {}

    def stamps(self, paths: Iterable[str]) -> Stamps:
        """Return every file that is, or is in, one of the paths."""
        return {name: stamp for path in paths for name, stamp in self._walk(path, os.path.realpath(path))}

    def settled(self, paths: Iterable[str]) -> Stamps:
        """Return stamps that any later write will change, having waited out the file clock's tick."""
        stamps = self.stamps(paths)
        age = time.time_ns() - max((stamp.changed for stamp in stamps.values()), default=0)
        time.sleep(min(max(_CLOCK_TICK_NS - age, 0), _CLOCK_TICK_NS) / 1e9)
        return stamps

    def digest(self, path: str, without: Collection[str] = ()) -> str | None:
        """Return a path's digest, or None if it is missing. A plain file's is its SHA-256."""
        stamps = self.stamps([path])
        if path in stamps:
            return self._file(path, stamps[path])
        if not Path(path).is_dir():
            return None
        left_out = self.stamps(without)
        return digest_value(
            sorted(
                (ascii(name), self._file(name, stamp), bool(stamp.mode & stat.S_IXUSR))
                for name, stamp in stamps.items()
                if name not in left_out
            )
        )

    def digest_all(self, paths: Collection[str]) -> str:
        digests = [self.digest(path) or "missing" for path in paths]
        return digests[0] if len(digests) == 1 else digest_value(digests)

    def last_change(self, paths: Iterable[str]) -> int:
        stamps = self.stamps(paths).items()
        return max((stamp.changed for name, stamp in stamps if not self._matrix.is_in(name)), default=0)

    def _walk(self, path: str, real: str) -> Iterator[tuple[str, Stamp]]:
        try:
            status = os.lstat(real)
            if stat.S_ISLNK(status.st_mode) and Path(real).is_file():  # a link to a folder could be a circle
                status = Path(real).stat()
            names = os.listdir(real) if stat.S_ISDIR(status.st_mode) else None  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            raise _unreadable(path, error) from None
        if names is None:
            yield path, Stamp(status.st_ctime_ns, status.st_ino, status.st_size, status.st_mode)
        for name in names or ():
            if not _BY_PRODUCT.fullmatch(name) and f"{real}/{name}" != self._hidden:
                yield from self._walk(name if path == "." else f"{path}/{name}", f"{real}/{name}")

    def _file(self, name: str, stamp: Stamp) -> str:
        if (name, stamp) in self._digests:
            return self._digests[name, stamp]
        try:
            if stat.S_ISLNK(stamp.mode):
                return sha256(os.fsencode(Path(name).readlink())).hexdigest()
            if not stat.S_ISREG(stamp.mode):  # reading a pipe would never end
                return "not a file"
            with Path(name).open("rb") as file:
                if self._matrix.is_in(name):
                    return sha256(self._matrix.without_results(file.read())).hexdigest()
                found = file_digest(file, sha256).hexdigest()
        except OSError as error:
            raise _unreadable(name, error) from None
        if time.time_ns() - stamp.changed > _CLOCK_TICK_NS:
            self._digests[name, stamp] = found
        return found


def written(before: Stamps, after: Stamps) -> list[str]:
    """Return the files that were made, removed or written to, even if they were then put back."""
    return sorted(printable(name) for name in before | after if before.get(name) != after.get(name))


def within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or is in it, going by their names."""
    inner, outer = os.path.abspath(path), os.path.abspath(folder)  # noqa: PTH100
    return inner == outer or inner.startswith(outer.rstrip("/") + "/")


def printable(name: str) -> str:
    """Return a file's name as valid Unicode."""
    return os.fsencode(name).decode(errors="replace")


def _unreadable(path: str, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read: {error.strerror}. Check its permissions.")
