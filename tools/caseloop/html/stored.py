"""Reading a run's large files for its page. Receipts vouch for them, so they are decoded and not checked."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from caseloop.text.decoding import read_bytes

T = TypeVar("T")


def decoded(path: Path, kind: type[T], read: Callable[[Path], T]) -> T:
    """Return a file decoded without checks, or else by `read`, the format's own more lenient reader."""
    try:
        return msgspec.json.decode(read_bytes(path), type=kind)
    except (msgspec.DecodeError, UnicodeError):
        return read(path)


def decoded_lines(path: Path, kind: type[T]) -> list[T]:
    return msgspec.json.Decoder(kind).decode_lines(read_bytes(path))
