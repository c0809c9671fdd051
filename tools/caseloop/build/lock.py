"""A lock that the kernel releases when its process ends, however it ends."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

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
