"""Text from bytes, however an editor saved them."""

import codecs
import re
from itertools import islice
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
_CHINESE = {"cp950": "big5hkscs", "gb18030": "gb18030"}  # what Windows writes, and chardet's name for it
_EVERYDAY = (
    ("gb2312", b"\xa1\xa1", b"\xa3\xfe"),
    ("gb2312", b"\xb0\xa1", b"\xd7\xf9"),
    ("cp950", b"\xa4\x40", b"\xc6\x7e"),
)
_FLUENT = 0.9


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
    # Only what is not ASCII tells encodings apart, and it may come late in one very long line.
    stretches = islice(re.finditer(rb"[\x80-\xff]+[\0-\x7f]{0,40}", data), 2000)
    sample = b"".join(stretch[0] for stretch in stretches)[:20_000]
    shares = {name: _everyday_share(sample, name) for name in _CHINESE}
    best = max(shares.values())
    if best < _FLUENT and _is_mostly_utf8(sample):
        return "utf-8"  # damaged UTF-8: any other reading of it would be silent nonsense
    # On a few words, chardet's statistics can prefer a reading that is full of rare characters.
    candidates = [_CHINESE[name] for name, share in shares.items() if share == best]
    if best < _FLUENT or not re.search(rb"[\x80-\xff]{3}", sample):  # in Big5, "°C" is an everyday character
        candidates.append("cp1252")

    import chardet

    sample = sample.translate(None, bytes(range(9)) + bytes(range(14, 32)))  # chardet would call it binary
    guess = chardet.detect(sample, include_encodings=candidates, no_match_encoding=candidates[-1])["encoding"]
    name = codecs.lookup(guess or "utf-8").name
    return "cp950" if name.startswith("big5") else "gb18030" if name.startswith("gb") else name


def _everyday_share(sample: bytes, encoding: str) -> float:
    """How much of this reading, ASCII aside, is punctuation or the first level of GB 2312 or Big5."""
    characters = [character for character in sample.decode(encoding, "replace") if not character.isascii()]
    everyday = sum(
        any(low <= character.encode(name, "ignore") <= high for name, low, high in _EVERYDAY)
        for character in characters
    )
    return everyday / len(characters)


def _is_mostly_utf8(sample: bytes) -> bool:
    lenient = sample.decode("utf-8", "replace")
    # Two bytes of another encoding often form a UTF-8 character by chance, and three seldom do.
    short, long = (len(re.findall(span, lenient)) for span in ("[\x80-\u07ff]", "[^\0-\u07ff\ufffd]"))
    return short + 4 * long > 2 * lenient.count("\ufffd")
