"""Dates as people and trackers spell them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from caseloop.documents.vocabulary import lists

YEAR = r"(?:19|20)\d\d"
_LEAP_YEAR = 2000  # stands in for a year that is not given, as it has every day


class Mention(NamedTuple):
    """A date in a text. One such as 03/04/2024 has two `readings`, with the month first in the first.

    `is_month_first` gives the writer's custom, where a date such as 03/25/2024 shows it.
    `is_compact` tells that it is only digits, which may also be any other number.
    """

    start: int
    end: int
    readings: tuple[date, ...]
    has_year: bool
    is_month_first: bool | None
    is_compact: bool


def date_in(text: str) -> str:
    """Return the text's first full date in ISO 8601, or nothing if that can be read in two ways."""
    first = next((each for each in mentions(unicodedata.normalize("NFKC", text)) if each.has_year), None)
    return first.readings[0].isoformat() if first and len(first.readings) == 1 else ""


def without_dates(text: str) -> str:
    """Return the text with a space in the place of each date."""
    return _spellings().sub(" ", unicodedata.normalize("NFKC", text))


def mentions(text: str) -> Iterator[Mention]:
    """Yield each date in a text that is in NFKC. A range such as "May 3-5" gives its first day."""
    for found in _spellings().finditer(text) if re.search(r"\d", text) else ():
        parts = {name.rstrip("0123456789"): part for name, part in found.groupdict().items() if part}
        year = _year(parts)
        if "first" in parts:
            pairs = [(parts["first"], parts["second"]), (parts["second"], parts["first"])]
        elif "name" not in parts:
            pairs = [(parts["month"], parts["day"])]
        elif year or not parts["name"].islower():  # "may" and "march" are also verbs
            pairs = [(_months().get(parts["name"].lower(), "0"), parts["day"])]
        else:
            continue
        readings = []
        for month, day in pairs:
            with suppress(ValueError):
                readings.append(date(year or _LEAP_YEAR, int(month), int(day)))
        if readings:
            distinct = tuple(dict.fromkeys(readings))
            order = int(parts["first"]) <= 12 if "first" in parts and len(readings) == 1 else None
            yield Mention(*found.span(), distinct, bool(year), order, found[0].isdigit())


def _year(parts: dict[str, str]) -> int:
    if "era" in parts:
        before = next(year for year, names in lists("eras").items() if parts["era"] in names)
        return int(before) + int(parts["year"].replace("元", "1"))
    year = parts.get("year", "0")
    return int(year) + (2000 if len(year) == 2 else 0)


@cache
def _months() -> dict[str, str]:
    return {name: number for number, names in lists("months").items() for name in names}


@cache
def _spellings() -> re.Pattern[str]:
    name = rf"(?P<name>{'|'.join(sorted(_months(), key=len, reverse=True))})(?![a-zà-ÿ])\.?"
    eras = "|".join(name for names in lists("eras").values() for name in names)
    year, month, day = f"(?P<year>{YEAR})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?!\d)"
    first, second = r"(?<![\d./:-])(?P<first>\d\d?)", r"(?P<second>\d\d?)"
    ordinal = "(?:st|nd|rd|th|er)?"
    until = rf"(?: ?(?:[-–—&/]|to|and) ?\d\d?{ordinal}(?![\d:]))?"
    spellings = (
        rf"(?<![\d.v]){year} ?[-‐–_./年년] ?{month} ?[-‐–_./月월] ?{day}(?!\.\d)[日号號]?",
        rf"(?<![\d.]){year}(?P<month>\d\d)(?P<day>\d\d)(?:[0-2]\d[0-5]\d)?(?!\d)",
        rf"(?P<era>{eras}) ?(?P<year>\d{{1,3}}|元) ?年 ?{month} ?月 ?{day}日?",
        rf"(?<!\d){month} ?[月월] ?{day} ?[日号號일]",
        rf"(?<!\d){year}[ _/-]{name}[ _/-]{day}(?!:)",
        rf"(?<![\d.:]){day}[/-]{name}[/-](?P<year>{YEAR}|\d\d)(?!\d)",
        rf"(?<![\d:])(?<!\d\.){day}{ordinal}{until}(?:\.| of| de)?[ _-]?{name}"
        rf"(?:(?:,| de)?[ _-]?{year}(?!\d)|(?! \d\d?{ordinal}\b(?!:)))",
        rf"(?<![a-z]){name}(?: the)?[ _-]{day}(?!:\d){ordinal}{until}(?:,?[ _-]?{year}(?!\d))?",
        rf"{first}[-./]{second}[-./]{year}(?!\d)",
        rf"{first}/{second}/(?P<year>\d\d)(?![\d/])",
        rf"{first}/{second}(?= ?\(\w{{1,3}}\)|,? \d\d?:\d\d)",  # a weekday or a time shows it is no fraction
    )
    # A pattern cannot name two groups alike, so each spelling's groups take its number.
    numbered = (re.sub(r"\(\?P<(\w+)>", rf"(?P<\g<1>{n}>", each) for n, each in enumerate(spellings))
    # None starts at a space or inside a word, and trying each of them there would take most of the time.
    return re.compile(f"(?!(?<=[a-z])[a-z]| )(?:{'|'.join(numbered)})", re.IGNORECASE)
