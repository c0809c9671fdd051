"""The day on which an incident began, chosen from all the dates in its write-up.

A page's own date (a `Date:` line, front matter's `date`, the file's name) is that day, or the later day on
which the page was written. So it bounds what the text may say, and gives the year that the text leaves out.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date

from caseloop.documents.date_sources import Clue, Source, clues_in_fields, clues_in_text
from caseloop.documents.dates import YEAR, Mention, mentions

_READ = 20_000  # characters from each end: facts stand at the top, or in a side column that is read last
_WRITTEN_WITHIN = 60  # days: a date further before the page's own is the incident's history
_FEW_DAYS = 2  # dates that are this close tell of one event
_SAME_INCIDENT = 13  # days: under half of the least distance between the two readings of 03/04


def find_date(text: str, title: str = "", source: str = "", fields: Iterable[tuple[str, str]] = ()) -> str:
    """Return the incident's first day in ISO 8601, or nothing if the write-up leaves it in doubt.

    `text` is Markdown, `source` is the file's path, and `fields` are the labelled values that the file keeps
    apart from its text, such as front matter.
    """
    title, source = (unicodedata.normalize("NFKC", each) for each in (title, source))
    clues = [
        *(Clue("title", each) for each in mentions(title)),
        *clues_in_text(text if len(text) <= 2 * _READ else f"{text[:_READ]}\n\n{text[-_READ:]}"),
        *clues_in_fields(fields),
        *(Clue("page", each) for each in reversed(list(mentions(source)))),
    ]
    year = re.search(rf"(?<![\d.#])(?<![A-Z]-){YEAR}(?![\d.]\d|\d)", f"{title} {source}")
    is_month_first = bool(re.search("[\u3040-\u9fff]", text[:_READ]))
    calendar = _Calendar(clues, int(year[0]) if year else 0, is_month_first)
    days: dict[Source, list[date]] = defaultdict(list)
    is_in_doubt = False
    for clue in clues:
        if day := calendar.day_of(clue.mention):
            days[clue.source].append(day)
        elif clue.source in ("start", "title", "page", "opening") and not days[clue.source]:
            is_in_doubt = True  # the text's other dates would have settled it, if they were the incident's
    best = next(_ranked(days, trusts_text=bool(days["page"]) or not is_in_doubt), None)
    return best.isoformat() if best else ""


def _ranked(days: dict[Source, list[date]], *, trusts_text: bool) -> Iterator[date]:
    """Yield the candidates for the incident's day, the most trusted first."""
    page = min((day for day in days["page"] if (days["page"][0] - day).days <= _WRITTEN_WITHIN), default=None)

    def possible(source: Source) -> list[date]:
        if page:
            return [day for day in days[source] if 0 <= (page - day).days <= _WRITTEN_WITHIN]
        return [day for day in days[source] if trusts_text and day <= max(days["written"], default=day)]

    timeline = possible("timeline")
    yield from days["start"]
    yield from possible("detected")
    yield from possible("title") if page else days["title"]
    if page and timeline and timeline[0] == page:
        yield page
    yield from possible("opening")
    if page in timeline:
        yield page
    if timeline:
        yield _first_of_busiest_days(timeline)
    if page:
        yield page
    if (timed := possible("timed")) and (max(timed) - min(timed)).days <= _FEW_DAYS:
        yield min(timed)


def _first_of_busiest_days(stamps: Sequence[date]) -> date:
    """Return the first of the consecutive days that hold most entries. Earlier entries are the lead-up."""
    entries = Counter(stamps)
    day = max(sorted(entries), key=entries.__getitem__)
    while (before := date.fromordinal(day.toordinal() - 1)) in entries:
        day = before
    return day


class _Calendar:
    """Settles a date that lacks its year, or can be read in two ways, by the write-up's other dates."""

    def __init__(self, clues: Sequence[Clue], year: int, is_month_first: bool) -> None:
        sure = [clue for clue in clues if clue.mention.has_year and len(clue.mention.readings) == 1]
        self._known = list(dict.fromkeys(clue.mention.readings[0] for clue in sure))[:100]
        self._own = [c.mention.readings[0] for c in sure if c.source in ("start", "title", "page", "written")]
        self._year = year
        self._is_month_first = is_month_first
        self._orders = {clue.mention.is_month_first for clue in clues} - {None}
        # 03/05 and 03/06 are a day apart in one order, and a month apart in the other.
        if len(unsure := {clue.mention.readings for clue in clues if len(clue.mention.readings) > 1}) > 1:
            spans = [(max(days) - min(days)).days for days in zip(*unsure, strict=True)]
            self._orders |= {not order for order, span in enumerate(spans) if span <= _FEW_DAYS}

    def day_of(self, mention: Mention) -> date | None:
        """Return the one day that the mention can mean, if there is one."""
        readings = mention.readings
        if len(self._orders) == 1:
            readings = readings[:1] if True in self._orders else readings[-1:]
        elif self._is_month_first and not mention.has_year:
            readings = readings[:1]
        days = [day for each in readings if (day := each if mention.has_year else self._with_year(each))]
        if len(readings) > 1:
            days = [day for day in days if any(_apart(day, other) <= _SAME_INCIDENT for other in self._known)]
        return days[0] if len(days) == 1 else None

    def _with_year(self, day: date) -> date | None:
        """Take the year of the page's own date, of its name, or of a date in the text that is close."""
        if self._own:
            return min(_around(day, self._own[0]), key=lambda each: _apart(each, self._own[0]), default=None)
        if self._year:
            return next(
                (each for each in _around(day, date(self._year, 1, 1)) if each.year == self._year), None
            )
        near = [(_apart(each, other), each) for other in self._known for each in _around(day, other)]
        return min(near)[1] if near and min(near)[0] <= _WRITTEN_WITHIN else None


def _around(day: date, other: date) -> Iterator[date]:
    for year in range(other.year - 1, other.year + 2):
        with suppress(ValueError):  # 29 February
            yield day.replace(year=year)


def _apart(day: date, other: date) -> int:
    return abs((day - other).days)
