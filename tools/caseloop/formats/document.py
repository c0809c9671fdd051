"""JSON documents: parsing within limits, conversion to types, and writing."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from caseloop.errors import InputError
from caseloop.text.decoding import read_text

MAX_DEPTH = 64

T = TypeVar("T")


def parse_json(text: str, source: str) -> Any:
    try:
        value = msgspec.json.decode(text)
    except RecursionError:
        raise too_deep(source) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{source}: not valid JSON: {_locate(text, error)}.") from None
    check_depth(value, source)
    return value


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), str(path))


def read_versioned(path: Path, kind: type[T], newest: int) -> T:
    """Return a file of one of caseloop's own formats. A version later than `newest` is refused."""
    raw = read_json(path)
    if isinstance(raw, dict):  # first, since a later format may not convert
        check_version(raw.get("format_version"), newest, str(path))
    return convert(raw, kind, str(path))


def json_lines(text: str) -> Iterator[tuple[int, str]]:
    """Return each line that is not blank, with its number. Only `\\n` ends one: U+2028 may be in a string."""
    lines = (line.lstrip("\ufeff") for line in text.split("\n"))  # joined files keep their byte order marks
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def convert(value: object, kind: type[T], source: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}.") from None


def check_version(version: object, newest: int, source: str) -> None:
    """Refuse a file of a later format, which a rewrite could damage."""
    if isinstance(version, int) and version > newest:
        raise InputError(
            f"{source}: format version {version} is newer than this caseloop reads ({newest}). "
            "Upgrade caseloop."
        )


def check_depth(value: object, source: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise too_deep(source)


def as_stored(value: object) -> Any:
    """Return the value as reading it back from JSON would give it, with lists in place of tuples."""
    return msgspec.json.decode(msgspec.json.encode(value))


def dump_json(value: object) -> bytes:
    """Return indented UTF-8, with non-ASCII characters literal."""
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def dump_json_lines(values: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(list(values))


def too_deep(source: str) -> InputError:
    return InputError(f"{source}: nested deeper than the limit of {MAX_DEPTH} levels.")


def _locate(text: str, error: Exception) -> str:
    """Return the standard parser's complaint, which has a line and a column."""
    import json

    if not text.strip():
        return "it is empty"
    try:
        json.loads(text)
    except json.JSONDecodeError as located:
        line = f"line {located.lineno}, " if "\n" in text else ""
        return f"{located.msg.removesuffix(' at')} at {line}column {located.colno}"
    except (ValueError, RecursionError):
        pass
    return "NaN and Infinity are not numbers" if "NaN" in text or "Infinity" in text else str(error)


def without_nulls(raw: object) -> object:
    """Return the JSON value without the members that are null, so that their defaults apply."""
    if isinstance(raw, dict):
        return {key: without_nulls(value) for key, value in raw.items() if value is not None}
    return [without_nulls(value) for value in raw] if isinstance(raw, list) else raw
