"""Digests of what a stage uses of a file. A timestamp, a path or a run id never makes a stage stale."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from caseloop.build.files import read_if_present
from caseloop.build.receipts import digest, digest_value
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.fixes import parse_fixes

View = Callable[[bytes], object]

_CIRCUMSTANCE = re.compile(r"timestamp|run_id|.*_(?:at|time|timestamp|date|path|file)")
_Members = dict[str, msgspec.Raw]


def of_file(path: Path, view: View | None = None) -> str | None:
    data = read_if_present(path)
    return None if data is None else of_bytes(data, view)


def of_ignores(corrections: Iterable[Correction]) -> bytes:
    return digest_value([each for each in corrections if each.ignore]).encode()


def of_bytes(data: bytes, view: View | None = None) -> str:
    try:
        return digest_value(view(data)) if view else digest(data)
    except (msgspec.DecodeError, InputError, UnicodeError, RecursionError):
        return digest(data)  # the stage that reads it will say what is wrong


def graph(data: bytes) -> object:
    members = msgspec.json.decode(data, type=_Members)
    metadata = msgspec.json.decode(members.pop("metadata", b"null"), type=_Members | None) or {}
    return members, _lasting(metadata)


def knowledge(data: bytes) -> object:
    """Return the agent's part of a graph."""
    members = msgspec.json.decode(data, type=_Members)
    metadata = msgspec.json.decode(members.get("metadata", b"null"), type=_Members | None) or {}
    return members.get("entities"), members.get("relations"), metadata.get("unexplained")


def bank(data: bytes) -> object:
    return msgspec.json.decode(data, type=_Members).get("cases")


def fixes(data: bytes) -> object:
    return parse_fixes(data, "") if data else ()


def verdicts(data: bytes) -> object:
    """Return the verdicts of a document or of JSON Lines, without their times and paths."""
    return [_lasting(members) for members in msgspec.json.Decoder(_Members).decode_lines(data)]


def feedback(data: bytes) -> object:
    members = _lasting(msgspec.json.decode(data, type=_Members))
    return {key: value for key, value in members.items() if key not in ("stop", "stop_reached", "source")}


def _lasting(members: _Members) -> _Members:
    return {key: value for key, value in members.items() if not _CIRCUMSTANCE.fullmatch(key)}
