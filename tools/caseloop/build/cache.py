"""A file of results that are kept by a digest of all that they were made from."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from caseloop.build.files import write_atomic
from caseloop.build.receipts import digest

T = TypeVar("T")

_DIGEST_BYTES = 64


class ContentCache(Generic[T]):
    """The file starts with the digest of the rest, and a damaged one counts as empty.

    Without a `path`, nothing outlasts this object.
    """

    def __init__(self, path: Path | None, kind: type[T]) -> None:
        self._path, self._decoder = path, msgspec.msgpack.Decoder(kind)
        self._kept: dict[str, msgspec.Raw] = {}
        with suppress(OSError):
            data = path.read_bytes() if path else b""
            if data[:_DIGEST_BYTES] == digest(body := data[_DIGEST_BYTES:]).encode():
                self._kept = msgspec.msgpack.decode(body, type=dict[str, msgspec.Raw])
        self._saved = set(self._kept)

    def __contains__(self, key: str) -> bool:
        return key in self._kept

    def __getitem__(self, key: str) -> T:
        return self._decoder.decode(self._kept[key])

    def __setitem__(self, key: str, value: T) -> None:
        self._kept[key] = msgspec.Raw(msgspec.msgpack.encode(value))

    def save(self, keys: Iterable[str]) -> None:
        """Write the results that have these keys, and no others, so that edits do not grow the file."""
        wanted = {key: self._kept[key] for key in keys if key in self._kept}
        if self._path and wanted.keys() != self._saved:
            body = msgspec.msgpack.encode(wanted)
            write_atomic(self._path, digest(body).encode() + body)
            self._saved = set(wanted)
