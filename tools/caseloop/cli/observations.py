"""The observations that a command is given, in a file or on standard input."""

import sys
from pathlib import Path

from caseloop.cli.paths import as_text
from caseloop.cli.terminal import note
from caseloop.documents.kinds import RECORDS, kind_of
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, Query
from caseloop.reader.query import parse_query
from caseloop.text.decoding import MEGABYTE, decode, read_text

_STDIN = "standard input"


def read_query(file: Path, instead: str = "Give one of them.") -> Query:
    """Return the query in a file or on standard input. `instead` is the advice for a file of many."""
    name = "stdin" if str(file) == "-" else as_text(file.stem)
    return Query(name, parse_query(*read_pasted(file, instead)))


def read_pasted(file: Path, instead: str = "Give one of them.") -> tuple[str, str]:
    """Return the text as it was given, and the name of where it came from."""
    if str(file) == "-":
        return _read_stdin(), _STDIN
    text = read_text(file, MAX_CASE_BYTES)
    if kind_of(file) in RECORDS:
        raise InputError(f"{file}: JSON Lines holds many queries. {instead}")
    return text, str(file)


def _read_stdin() -> str:
    if sys.stdin is None:
        raise InputError(f"{_STDIN} is closed. Pipe the observations in, or name a file.")
    if sys.stdin.isatty():
        note("Type the observations, then Ctrl-D.")
    data = sys.stdin.buffer.read(MAX_CASE_BYTES + 1)
    if len(data) > MAX_CASE_BYTES:
        raise InputError(f"{_STDIN}: larger than the limit of {MAX_CASE_BYTES // MEGABYTE} MB. Trim it.")
    return decode(data, _STDIN)
