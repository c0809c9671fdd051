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

    The file starts with the digest of the rest, and a damaged one counts as empty. It keeps the readings of
    `cases` alone, so it does not grow with edits. Without a `path`, nothing outlasts this object.
    """

    def __init__(self, path: Path | None, glossary: Glossary, cases: Sequence[Case]) -> None:
        reader = digest_value((glossary, path and digest_code("caseloop.reader.report")))
        self._path = path
        self._keys = {case.id: digest_value((reader, case.report)) for case in cases}
        self._kept: dict[str, msgspec.Raw] = {}
        with suppress(OSError):
            data = path.read_bytes() if path else b""
            if data[:_DIGEST_BYTES] == digest(body := data[_DIGEST_BYTES:]).encode():
                self._kept = msgspec.msgpack.decode(body, type=dict[str, msgspec.Raw])

    def lacking(self, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if self._keys[case.id] not in self._kept]

    def reading(self, case: Case) -> Reading:
        return msgspec.msgpack.decode(self._kept[self._keys[case.id]], type=Reading)

    def add(self, readings: Mapping[str, Reading]) -> None:
        """By case id."""
        for name, reading in readings.items():
            self._kept[self._keys[name]] = msgspec.Raw(msgspec.msgpack.encode(reading))
        if self._path:
            current = {key: self._kept[key] for key in self._keys.values() if key in self._kept}
            body = msgspec.msgpack.encode(current)
            write_atomic(self._path, digest(body).encode() + body)
