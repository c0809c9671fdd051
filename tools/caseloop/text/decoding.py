"""Text from bytes, however an editor saved them."""

import codecs
import re
from pathlib import Path

from caseloop.errors import InputError

MEGABYTE = 1 << 20
MAX_BYTES = 512 * MEGABYTE

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LEGACY = ("big5hkscs", "gb18030", "cp1252")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The file's content, or an error that says why it cannot be had."""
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
    """Text with no byte order mark, and with `\\n` ending each line."""
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}: byte {error.start} is not valid {encoding}. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{source}: holds binary data, not text. Save it as UTF-8 text.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data.count(0) * 20 > len(data):
        return "utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return _legacy_encoding(data)
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    # Only lines that are not plain ASCII tell encodings apart.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:100_000]
    lenient = sample.decode("utf-8", "replace")
    if len(re.findall("[^\0-\x7f\ufffd]", lenient)) > 2 * lenient.count("\ufffd"):
        return "utf-8"  # damaged UTF-8: any other reading of it would be silent nonsense

    import chardet

    guess = chardet.detect(sample, include_encodings=_LEGACY, no_match_encoding="cp1252")["encoding"]
    name = codecs.lookup(guess or "utf-8").name
    return "cp950" if name.startswith("big5") else "gb18030" if name.startswith("gb") else name
