"""A graph's file and its corrections file, which change together."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from caseloop.build.files import disk_errors


@contextmanager
def editing(graph: Path) -> Iterator[Path]:
    """Wait until no one else is changing the two files, and give the graph's real path.

    Both are replaced when they are written, so the lock is on the folder that holds them.
    """
    file = Path(os.path.realpath(graph))
    with disk_errors(graph):
        descriptor = os.open(file.parent, os.O_RDONLY)
    try:
        with disk_errors(graph):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield file
    finally:
        os.close(descriptor)
