"""Asking a language model for a write-up's facts, and keeping those that the write-up bears out."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import astuple, replace

from caseloop.documents.dates import mentions
from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.reader.explicit import ignores_explicit_line
from caseloop.services.llm.client import Client
from caseloop.services.llm.reading import read_in_parts
from caseloop.stages.augment.model.facts import Day, Fact, Facts
from caseloop.text.messages import first_few
from caseloop.text.names import is_unknown, key_of
from caseloop.text.quotes import Source, gist, numbers_in
from caseloop.text.terms import Vocabulary

_OWN_WORDS = 0.5  # the share of a name's terms that must be the report's
_MOST_REMARKS = 10
_LONGEST_REMARK = 300  # characters


class Extraction(msgspec.Struct, frozen=True):
    """The `facts` that a text bears out, quoted in its own words, and the names of those that were `dropped`.

    `requests` identify the replies in the cache. `lost_cause` tells that a root cause was among the dropped.
    """

    facts: Facts
    dropped: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    lost_cause: bool = False

    @property
    def count(self) -> int:
        return sum(map(len, astuple(self.facts)))


_F = TypeVar("_F", bound=Fact)


class Assignment(msgspec.Struct, frozen=True):
    """A passage to read. `feedback` is what went wrong when the last reading of it was put to the test."""

    passage: str
    feedback: dict[str, tuple[str, ...]] = {}


def feedback_on(case: Case, feedback: Feedback | None) -> dict[str, tuple[str, ...]]:
    lesson = feedback.per_case.get(case.id) if feedback else None
    if not (lesson and lesson.has_gaps):
        return {}
    lacking = (element for each in lesson.dimensions for element in each.missing_elements)
    found = {
        "missed": tuple(dict.fromkeys((*lesson.missed, *lacking))),
        "wrongly_claimed": lesson.wrongly_claimed,
        "unexplained_observations": lesson.unexplained,
    }
    return {
        key: tuple(text[:_LONGEST_REMARK] for text in texts[:_MOST_REMARKS])
        for key, texts in found.items()
        if texts
    }


def extract(client: Client, assignment: Assignment, vocabulary: Vocabulary) -> Extraction:
    passage, more = assignment.passage, {"feedback": assignment.feedback} if assignment.feedback else {}
    source, terms, numbers = Source(passage), set(vocabulary.terms(passage)), numbers_in(passage)
    dropped, earlier = [], len(client.answered)

    def is_own(name: str) -> bool:
        """Tell whether the name is in the report's words. A true quotation does not vouch for it."""
        key = key_of(name, vocabulary)
        is_worded = len(key & terms) >= _OWN_WORDS * len(key) or source.find(name) is not None
        return bool(gist(name)) and is_worded and numbers_in(name) <= numbers

    def grounded(facts: Sequence[_F]) -> tuple[_F, ...]:
        kept = []
        for fact in dict.fromkeys(facts):
            if (quote := source.find(fact.quote)) and all(map(is_own, fact.names)) and _is_dated(fact):
                kept.append(replace(fact, quote=quote))
            else:
                dropped.append(" ".join((" → ".join(fact.names) or fact.quote).split()))
        return tuple(kept)

    stated = _together(list(read_in_parts(client, "reread" if more else "augment", passage, Facts, **more)))
    stated = replace(
        stated, root_causes=tuple(each for each in stated.root_causes if not is_unknown(each.name))
    )
    facts = Facts(*map(grounded, astuple(stated)))
    is_lost = bool(stated.root_causes) and not facts.root_causes
    return Extraction(facts, tuple(dropped), tuple(client.answered[earlier:]), is_lost)


def combine(parts: Sequence[Extraction]) -> Extraction:
    dropped = tuple(name for part in parts for name in part.dropped)
    is_lost = any(part.lost_cause for part in parts)
    return Extraction(_together([part.facts for part in parts]), dropped, lost_cause=is_lost)


def why_offline(case: Case, found: Extraction) -> str:
    """Return why the offline reading must replace the model's, or "". To find no cause is no reason."""
    roots = found.facts.root_causes
    if ignores_explicit_line(case.report, (text for root in roots for text in (root.name, root.quote))):
        return 'the model passed over its "Root cause:" line'
    return "the model gave no grounded root cause" if found.lost_cause and not roots else ""


def notes_on(case: Case, found: Extraction) -> list[str]:
    notes = []
    if dropped := found.dropped:
        shown = first_few([f'"{name:.60}"' for name in dropped])
        total = found.count + len(dropped)
        notes.append(f"{case.id}: dropped {len(dropped)} of the model's {total} facts as ungrounded: {shown}")
    if why := why_offline(case, found):
        notes.append(f"{case.id}: {why}, so the report was read offline.")
    return notes


def _is_dated(fact: Fact) -> bool:
    """Tell whether a date is one that its quotation spells out. Any other fact passes."""
    if not isinstance(fact, Day):
        return True
    days = (day for each in mentions(fact.quote) if each.has_year for day in each.readings)
    return any(day.isoformat() == fact.day for day in days)


def _together(parts: Sequence[Facts]) -> Facts:
    return Facts(*(sum(lists, ()) for lists in zip(*map(astuple, parts), strict=True)))
