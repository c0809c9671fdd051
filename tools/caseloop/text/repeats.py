"""The lines that stand for a long log, most of whose lines differ only in their numbers."""

import re
from collections.abc import Iterable, Sequence

_READ_IN_FULL = 2000  # distinct lines
_MOST_CODES = 100  # a place in a line with more values than this holds readings or ids, and not codes
_VALUE = re.compile(r"(\b(?=[a-f-]{0,40}\d)[0-9a-f-]{8,64}+\b(?!\.\d)|-?\d++(?:[.,]\d++)?)")
_ID = re.compile(r"[a-f]|.-")


def distinct_lines(text: str) -> list[str]:
    """Return each line once, in order. Of a long log's lines of one form, keep those that add something.

    A line adds something if it is the first with a code, or has the highest or lowest of a reading.
    """
    lines = list(dict.fromkeys(line.strip() for line in text.split("\n")))
    if len(lines) <= _READ_IN_FULL:
        return lines
    forms: dict[tuple[str, ...], tuple[list[int], list[list[str]]]] = {}
    for number, line in enumerate(lines):
        parts = _VALUE.split(line)
        numbers, rows = forms.setdefault(tuple(parts[::2]), ([], []))
        numbers.append(number)
        rows.append(parts[1::2])
    kept: set[int] = set()
    for numbers, rows in forms.values():
        kept.add(numbers[0])
        for values in zip(*rows, strict=True):
            kept.update(numbers[row] for row in _rows_worth_reading(values))
    return [lines[number] for number in sorted(kept)]


def _rows_worth_reading(values: Sequence[str]) -> Iterable[int]:
    """Return the rows worth reading for one place in a line."""
    first = dict(zip(reversed(values), range(len(values) - 1, -1, -1), strict=True))
    if len(first) <= _MOST_CODES or any("," in value for value in first):  # a comma's meaning needs its line
        return first.values()
    readings = [value for value in first if not _ID.search(value)]
    return [first[extreme(readings, key=float)] for extreme in (min, max)] if readings else []
