"""Text from bytes, however an editor saved them."""

import codecs
import re
import unicodedata
from itertools import islice
from pathlib import Path

from caseloop.errors import InputError

MEGABYTE = 1 << 20
MAX_BYTES = 512 * MEGABYTE

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("big5hkscs", "gb18030", "cp1252"),
)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return the file's content, or an error that says why it cannot be had."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit
            # A pipe or a device reports no size, so the read is bounded too.
            data = b"" if too_large else file.read() if path.is_file() else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Name a file.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    if too_large or len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB. Split or trim it.")
    return data


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def decode(data: bytes, source: str) -> str:
    """Return text in composed form (NFC), with no byte order mark, and with `\\n` ending each line."""
    encoding = "utf-8" if _is_utf8(data) else _detect(data)
    try:
        text = data.decode(encoding) if encoding else "\0"
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}: byte {error.start} is not valid {encoding}. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{source}: holds binary data, not text. Save it as UTF-8 text.")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _is_utf8(data: bytes) -> bool:
    """Return whether the data is valid UTF-8. Most is, and this saves loading the slow detector."""
    return b"\0" not in data and (data.isascii() or len(data.decode(errors="ignore").encode()) == len(data))


def _detect(data: bytes) -> str | None:
    """Return the likeliest encoding, or None for binary data."""
    import chardet

    # Only what is not ASCII tells the legacy encodings apart, and a long English text would drown it.
    stretches = (found[0] for found in re.finditer(rb"[\x80-\xff]+[ -~]{0,40}", data))
    sample = data if b"\0" in data or data.startswith(_WIDE_MARKS) else b"".join(islice(stretches, 2000))
    found = chardet.detect(
        sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    return "cp950" if found["encoding"] == "big5hkscs" else found["encoding"]  # the Big5 that Windows writes
