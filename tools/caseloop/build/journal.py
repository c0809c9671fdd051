"""The finished parts of a step that has not finished, so that a kill loses only the part in hand."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.build.receipts import Spend

FORMAT_VERSION = 1

T = TypeVar("T")


class Entry(msgspec.Struct, Generic[T], frozen=True):
    """One finished call. `key` is the digest of all that decided the `value`."""

    key: str
    spend: Spend
    value: T
    format_version: int = FORMAT_VERSION


class Journal:
    """JSON Lines. A line that is torn, damaged or of another version is ignored, and its work redone."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, kind: type[T]) -> dict[str, Entry[T]]:
        decoder = msgspec.json.Decoder(Entry[kind])  # type: ignore[valid-type]
        entries: dict[str, Entry[T]] = {}
        for line in (read_if_present(self._path) or b"").split(b"\n"):
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                if (entry := decoder.decode(line)).format_version == FORMAT_VERSION:
                    entries[entry.key] = entry
        return entries

    def add(self, entry: Entry[Any]) -> None:
        with disk_errors(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode(entry))  # the newline first ends a torn line

    def replace(self, entry: Entry[Any]) -> None:
        write_atomic(self._path, msgspec.json.encode(entry))
