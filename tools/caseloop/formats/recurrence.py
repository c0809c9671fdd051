"""Incidents that are the same problem again."""

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity

KEY = "recurrence"  # of a record's entity

_LATEST = 5
_TIMES = {2: "twice", 3: "three times", 4: "four times", 5: "five times"}


class ReviewedGrouping(msgspec.Struct, frozen=True, omit_defaults=True):
    """What people have said of one case: the first case of its accepted `group`, and those it is `unlike`."""

    group: str = ""
    unlike: tuple[str, ...] = ()


class Recurrence(msgspec.Struct, frozen=True):
    """How often a cited case's problem has happened, in a sentence, with the latest of the cases."""

    text: str
    count: int
    suggested: bool
    cases: tuple[str, ...]
    dates: tuple[str, ...]


class Group(msgspec.Struct, frozen=True, kw_only=True):
    """Cases that are one problem, oldest first. `label` is their most typical cause or title.

    People have said that the `accepted` cases are one problem. If there are others, it is `suggested`.
    """

    label: str
    cases: tuple[str, ...]
    first: str
    last: str
    suggested: bool
    dates: tuple[str, ...]
    accepted: tuple[str, ...]

    def seen_from(self, case: str) -> Recurrence:
        """Return what an answer that cites this case says. Only what people accepted is stated as fact."""
        text = f"may have happened {_times(len(self.cases))} (a suggestion that nobody has reviewed)"
        if case in self.accepted:
            text = f"has happened {_times(len(self.accepted))}" + f", and {text}" * self.suggested
        latest = slice(-_LATEST, None)
        return Recurrence(
            f"This {text}.", len(self.cases), self.suggested, self.cases[latest], self.dates[latest]
        )


def grouping_of(record: Entity) -> ReviewedGrouping:
    return convert(record.attributes.get(KEY, {}), ReviewedGrouping, f'entity "{record.id}": {KEY}')


def _times(count: int) -> str:
    return _TIMES.get(count, f"{count:,} times")
