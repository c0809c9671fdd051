"""Dates as people and trackers write them. One that can be read in two ways is no date."""

import re
from contextlib import suppress
from datetime import date

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"""(?<![\d.])(?:
        (?P<year>{_YEAR})(?:\ ?[-_./年]\ ?(\d\d?)\ ?[-_./月]\ ?(\d\d?)|(\d\d)(\d\d))
      | (?P<named>{_DAY}(?:\ of)?[ _-]{_MONTH},?[ _-]{_YEAR} | \d\d?[/-]{_MONTH}[/-](?:{_YEAR}|\d\d)
          | \b{_MONTH}[ _-]{_DAY},?[ _-]{_YEAR})
      | (?P<numeric>\d\d?[-./]\d\d?[-./]{_YEAR} | \d\d?/\d\d?/\d\d)
    )(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_LABELLED = re.compile(
    r"^[\W_]{0,8}(?:(?:incident |outage |event |start )?date(?: of (?:the )?\w+| ?(?:/|and|&) ?time)?"
    r"|when|occurred(?: on)?|(?:發生|发生|故障|事故)?(?:日期|時間|时间))[*_ ]*[:：|\n][\W_]*(.{0,80})",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD = 4000  # characters: a date line further down belongs to a pasted log or to a follow-up


def date_in(text: str) -> str:
    """The first date in the text, in ISO 8601. Empty if there is none, or if it is ambiguous."""
    if not (found := _DATE.search(text)):
        return ""
    with suppress(ValueError, OverflowError):
        if found["year"]:
            return date(*(int(part) for part in found.groups() if part)).isoformat()
        from dateutil.parser import parse

        written = (found["named"] or found["numeric"]).replace("_", " ")
        readings = {parse(written, dayfirst=first) for first in (True, False)}
        if len(readings) == 1:
            return readings.pop().date().isoformat()
    return ""


def labelled_date(text: str) -> str:
    """The date of a line such as `Date: 3 March 2024`, near the top."""
    return next(filter(None, (date_in(line[1]) for line in _LABELLED.finditer(text, 0, _HEAD))), "")
