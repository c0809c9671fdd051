"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from caseloop.errors import CaseloopError

_NEARLY_FULL_BYTES = 64 * 1024


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def unique_name(prefix: str) -> str:
    return f"{prefix}.{os.urandom(6).hex()}"


def write_atomic(path: Path, data: bytes) -> None:
    """Write a file that no receipt covers, so it is flushed to the disk before it takes its name.

    A file that is replaced keeps its mode.
    """
    draft = path.parent / unique_name(".draft")
    with disk_errors(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                with suppress(OSError):  # it may be new, or on a disk that has no modes
                    shutil.copymode(path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


def disk_is_full(folder: Path) -> bool:
    """For explaining another program's failure, which could not even log it."""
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
