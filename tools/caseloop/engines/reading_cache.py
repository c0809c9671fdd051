"""Offline readings on disk, so that only a new or edited report is read again."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from caseloop.build.code import digest_code
from caseloop.build.files import write_atomic
from caseloop.build.receipts import digest, digest_value
from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.reading import Reading

_DIGEST_BYTES = 64


class ReadingCache:
    """A reading's key covers its report, the glossary and the reader's code.

    The file starts with the digest of the rest, and a damaged one counts as empty. Without a `path`, nothing
    outlasts this object.
    """

    def __init__(self, path: Path | None, glossary: Glossary) -> None:
        self._reader = digest_value((glossary, path and digest_code("caseloop.reader.report")))
        self._path = path
        self._kept: dict[str, msgspec.Raw] = {}
        with suppress(OSError):
            data = path.read_bytes() if path else b""
            if data[:_DIGEST_BYTES] == digest(body := data[_DIGEST_BYTES:]).encode():
                self._kept = msgspec.msgpack.decode(body, type=dict[str, msgspec.Raw])

    def has(self, case: Case) -> bool:
        return self._key(case) in self._kept

    def reading(self, case: Case) -> Reading:
        return msgspec.msgpack.decode(self._kept[self._key(case)], type=Reading)

    def add(self, readings: Mapping[str, Reading], cases: Sequence[Case]) -> None:
        """`readings` are by case id. Only those of `cases` are written, so edits do not grow the file."""
        keys = {case.id: self._key(case) for case in cases}
        for name, reading in readings.items():
            self._kept[keys[name]] = msgspec.Raw(msgspec.msgpack.encode(reading))
        if self._path:
            body = msgspec.msgpack.encode(
                {key: self._kept[key] for key in keys.values() if key in self._kept}
            )
            write_atomic(self._path, digest(body).encode() + body)

    def _key(self, case: Case) -> str:
        return digest_value((self._reader, case.report))
