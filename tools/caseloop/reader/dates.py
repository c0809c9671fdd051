"""Dates and times of day in a report."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? (?=~?\d\d?:\d\d|\d\d? \w+ \d)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# 01/02/2024 is left unread: it is two different days on the two sides of the Atlantic.
_DATES = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d) ?[-/年] ?(?P<month>\d\d?) ?[-/月] ?(?P<day>\d\d?)(?!\d)",
    rf"\b(?P<month>{_MONTH}) (?P<day>{_DAY}),? (?P<year>(?:19|20)\d\d)\b",
    rf"\b(?P<day>{_DAY}) (?:of )?(?P<month>{_MONTH}),? (?P<year>(?:19|20)\d\d)\b",
)
_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in _DATES]
_STAMP = re.compile(
    rf"(?:[\[(]?(?:(?:at|on|around|by) |~)?(?:{_WEEKDAY}|\d{{4}}[-/]\d\d?[-/]\d\d?T?|\d\d?/\d\d?/\d{{2,4}}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH})(?:,? \d{{4}})?(?![\d:])|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m\b)?"
    r"(?: ?(?-i:UTC|Z|[A-Z]{1,3}T)\b)?)[\])]?[\s,:|–—-]*)+",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"@[\w.-]+(?: \([^()]{1,30}\))?: ")


def first_date(texts: Iterable[str]) -> str:
    """In ISO 8601, or empty."""
    for text in (text for text in texts if "19" in text or "20" in text):
        for match in filter(None, (pattern.search(text) for pattern in _PATTERNS)):
            month = match["month"]
            number = int(month) if month.isdigit() else _MONTHS.index(month[:3].casefold()) + 1
            with suppress(ValueError):
                return date(
                    int(match["year"]), number, int(match["day"].lower().rstrip("stndrh"))
                ).isoformat()
    return ""


def without_date(title: str) -> str:
    """What a title says after its date: "Incident of 2024-03-01: late trains" says "late trains"."""
    for match in filter(None, (pattern.search(title) for pattern in _PATTERNS)):
        rest = without_stamp(title[match.end() :].lstrip(" ,:-–—)]"))
        return rest or title[: match.start()].rstrip(" ,:-–—([")
    return title


def is_stamped(text: str) -> bool:
    return without_stamp(text) != text


def without_stamp(text: str) -> str:
    """An entry of a timeline or a thread, less the date, time and handle that it opens with."""
    text = text[stamp.end() :] if (stamp := _STAMP.match(text)) else text
    return text[speaker.end() :] if (speaker := _SPEAKER.match(text)) else text
