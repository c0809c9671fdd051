"""Files that appear whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from caseloop.errors import CaseloopError

OPEN_MODE = 0o666  # what a new file gets, before the umask

_NEARLY_FULL_BYTES = 64 * 1024


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def unique_name(prefix: str) -> str:
    return f"{prefix}.{os.urandom(6).hex()}"


def copy_mode(sources: Iterable[Path]) -> int:
    """Return the widest mode for a file that holds text of the `sources`. Missing ones do not count."""
    mode = OPEN_MODE
    for source in sources:
        with suppress(OSError):
            mode &= _access(source.stat().st_mode)
    return mode


def _access(mode: int) -> int:
    """Return a mask with all of the owner's access, and that of the group and others if they may read."""
    return 0o700 | (0o070 if mode & stat.S_IRGRP else 0) | (0o007 if mode & stat.S_IROTH else 0)


def narrow(path: Path, widest: int) -> None:
    """Make a file or a folder no more readable than the mode `widest`. A link is left alone."""
    with suppress(OSError):  # it may be missing, another user's, or on a disk that has no modes
        mode = path.lstat().st_mode
        if (excess := mode & 0o777 & ~_access(widest)) and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~excess)


def hide_from_git(folder: Path) -> None:
    """Give a folder of caseloop's own a `.gitignore` for all that is in it, unless it has one."""
    if not os.path.lexists(folder / ".gitignore"):
        write_atomic(folder / ".gitignore", b"*\n")


def write_atomic(path: Path, data: bytes, *, sources: Iterable[Path] = ()) -> None:
    """Write a file that no receipt covers, so it is flushed to the disk before it takes its name.

    A file that is replaced keeps its mode. For a copy, or anything else that holds the text of other files,
    give those as `sources`: it is then no more readable than any of them.
    """
    draft, widest = path.parent / unique_name(".draft"), copy_mode(sources)
    with disk_errors(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(draft, "xb", opener=partial(os.open, mode=widest)) as file:
                with suppress(OSError):  # it may be new, or on a disk that has no modes
                    draft.chmod(path.stat().st_mode & _access(widest))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


def disk_is_full(folder: Path) -> bool:
    """Return whether the disk is full, which may explain a failure that a program could not even log."""
    with suppress(OSError):
        disk = os.statvfs(folder)
        no_blocks = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _NEARLY_FULL_BYTES
        return no_blocks or (disk.f_files > 0 and disk.f_favail == 0)
    return False


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except OSError as error:
        import errno

        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some space" if full else "Check the path and its permissions"
        raise CaseloopError(
            f"{path}: cannot be written: {error.strerror or error}. {advice}, then run the command again."
        ) from None
