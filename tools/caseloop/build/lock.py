"""Locks that the kernel releases when their process ends, however it ends."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from caseloop.build.files import disk_errors
from caseloop.errors import CaseloopError

LOCK_FILE = ".lock"


class Lock:
    """Holds a folder. The file stays, since deleting it would let two processes lock two files."""

    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.read(self._descriptor, 20).decode(errors="replace").strip()
            os.close(self._descriptor)
            raise CaseloopError(
                f"{folder}: in use by another process{f' (pid {holder})' if holder.isdigit() else ''}. "
                "Wait for it to end, then run the command again."
            ) from None
        with suppress(OSError):  # the pid only improves a message, and the disk may be full
            os.ftruncate(self._descriptor, 0)
            os.write(self._descriptor, str(os.getpid()).encode())

    def release(self) -> None:
        with suppress(OSError):
            os.ftruncate(self._descriptor, 0)
        os.close(self._descriptor)


@contextmanager
def editing(*files: Path) -> Iterator[None]:
    """Wait until no one else is changing these files, or the corrections beside them.

    A file is replaced when it is written, so the lock is on the folder that holds it.
    """
    folders = {Path(os.path.realpath(file)).parent: file for file in files}
    with ExitStack() as held:
        for folder in sorted(folders):  # in one order for all, so that no two wait for each other
            with disk_errors(folders[folder]):
                folder.mkdir(parents=True, exist_ok=True)
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
