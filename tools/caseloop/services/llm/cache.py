"""Valid replies on disk, so that none is paid for twice."""

import threading
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec

from caseloop.build.files import disk_errors, hide_from_git, narrow, write_atomic

FOLDER_NAME = ".caseloop_cache"
FORMAT_VERSION = 1

T = TypeVar("T")

_turns: "WeakValueDictionary[str, threading.Lock]" = WeakValueDictionary()
_turns_lock = threading.Lock()


class _Entry(msgspec.Struct, Generic[T], frozen=True):
    format_version: int
    reply: T


class Cache:
    """A key is the digest of a request. An entry that is damaged or of another version counts as absent."""

    def __init__(self, project: Path) -> None:
        self._folder = project / FOLDER_NAME

    def turn(self, key: str) -> AbstractContextManager[object]:
        """Return a request's lock, so that one thread makes it while the others wait to read its reply."""
        with _turns_lock:
            return _turns.setdefault(key, threading.Lock())

    def read(self, key: str, kind: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError, UnicodeError, RecursionError):
            entry: _Entry[T] = msgspec.json.decode(self._path(key).read_bytes(), type=_Entry[kind])  # type: ignore[valid-type]
            if entry.format_version == FORMAT_VERSION:
                return entry.reply
        return None

    def prepare(self) -> None:
        """Make the folder now, so that a failure to do so comes before a reply is paid for."""
        hide_from_git(self._folder)
        narrow(self._folder, 0o600)  # replies quote write-ups, which may be private

    def write(self, key: str, reply: object) -> None:
        write_atomic(self._path(key), msgspec.json.encode(_Entry(FORMAT_VERSION, reply)))
        narrow(self._path(key), 0o600)

    def remove(self, key: str) -> None:
        with disk_errors(self._path(key)):
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / "replies" / key[:2] / f"{key}.json"
