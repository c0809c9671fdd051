"""The dates and times that open a title or a timeline's entry."""

import re
from collections.abc import Iterable
from functools import lru_cache

from caseloop.documents.dates import mentions
from caseloop.documents.dating import find_date
from caseloop.documents.vocabulary import folded, pattern

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? (?=~?\d\d?:\d\d|\d\d? \w+ \d)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_STAMP = re.compile(
    rf"(?:[\[(]?(?:(?:at|on|around|by) |~)?(?:{_WEEKDAY}|\d{{4}}[-/]\d\d?[-/]\d\d?T?|\d\d?/\d\d?/\d{{2,4}}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH})(?:,? \d{{4}})?(?![\d:])"
    r"|\d\d?[/月]\d\d?日?(?= ?\d\d?[:時])|\d\d?(?::\d\d(?::\d\d)?|[時时点]\d\d分)"
    r"(?!:\d\d| ?(?:から|まで|[至到起～〜]))(?: ?(?:頃|ごろ|左右))?(?: ?に(?![はも]))?(?: ?[ap]m\b)?"
    r"(?: ?(?-i:UTC|Z|[A-Z]{1,3}T)\b)?)[\])]?[\s,，、:|–—-]*)+",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"@[\w.-]+(?: \([^()]{1,30}\))?: ")


def first_date(texts: Iterable[str]) -> str:
    """Return the incident's date from a report's title and its opening lines, each after its heading."""
    title, *lines = texts
    dated = (line for line in lines if re.search(r"\d", line))
    told = (line for line in dated if not pattern("sections", "other").match(folded(line[:40])))
    return find_date("\n\n".join(told), title)


def without_date(title: str) -> str:
    """Return what a title says after its date: "Incident of 2024-03-01: late trains" says "late trains"."""
    if not (day := next((each for each in mentions(title) if each.has_year and not each.is_compact), None)):
        return title
    return without_stamp(title[day.end :].lstrip(" ,:-–—)]")) or title[: day.start].rstrip(" ,:-–—([")


def is_stamped(text: str) -> bool:
    """Tell whether a text opens with a date, a time or a speaker's handle."""
    return without_stamp(text) != text


@lru_cache(maxsize=4096)
def without_stamp(text: str) -> str:
    """Return an entry of a timeline or a thread without the date, time and handle that it opens with."""
    text = text[stamp.end() :] if (stamp := _STAMP.match(text)) else text
    return text[speaker.end() :] if (speaker := _SPEAKER.match(text)) else text
