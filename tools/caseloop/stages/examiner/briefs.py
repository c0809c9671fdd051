"""What the examiner is asked to write, and which of what it writes is kept."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from caseloop.build.receipts import digest_value
from caseloop.formats.case import Case
from caseloop.formats.questions import ROUNDS, Attempt, Question
from caseloop.reader.questions import as_query

_EXTRA = 3  # questions for a case that has just missed,
_MOST = 14  # until it has so many; a case that still misses then needs a person
_UNEXPLAINED = 2 * ROUNDS
_FEWEST_CASES = 5  # for questions that no case explains; fewer do not show what the field is
_MOST_TITLES = 300


class Brief(msgspec.Struct, frozen=True):
    """A request for `count` questions on a case, unlike the `known` ones. The agent `missed` some of those.

    Without a `case`, the questions are to be about none of the incidents whose titles the `report` lists.
    """

    case: str | None
    report: str
    count: int
    known: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    extra: bool = False


class Written(msgspec.Struct, frozen=True):
    questions: tuple[str, ...]


def briefs_for(
    cases: Sequence[Case],
    due: Sequence[Question],
    known: Iterable[Question],
    last: Iterable[Attempt],
    size: Callable[[str | None], int],
) -> list[Brief]:
    """Return what is lacking, given the questions that are `due` now and the `last` iteration's attempts.

    A case with none due gets one for each of the next rounds. One that has just missed gets extra ones.
    """
    scored, drilled = ({each.case for each in due if each.extra == extra} for extra in (False, True))
    asked, missed = _by_case(known), _by_case(each.question for each in last if not each.right)
    briefs = []
    for case in (case for case in cases if size(case.id) < _MOST):
        own = asked.get(case.id, ()), missed.get(case.id, ())
        if case.id not in scored:
            briefs.append(Brief(case.id, case.report, ROUNDS, *own))
        if case.id in missed and case.id not in drilled:
            briefs.append(Brief(case.id, case.report, _EXTRA, *own, extra=True))
    if not size(None) and len(cases) >= _FEWEST_CASES:
        titles = (case.title or case.report.partition("\n")[0][:200] for case in cases[:_MOST_TITLES])
        briefs.append(Brief(None, "\n".join(titles), _UNEXPLAINED))
    return briefs


def questions_from(brief: Brief, written: Written, iteration: int) -> list[Question]:
    """Return the new questions, each with its round. One that is copied from a report tests nothing."""
    old = {Question(brief.case, query).key for query in brief.known}
    fresh = {each.key: each.query for each in (Question(brief.case, as_query(x)) for x in written.questions)}
    _, report = Question(None, brief.report).key
    kept = [query for key, query in fresh.items() if key not in old and key[1] not in report]
    # A model writes its plainest question first, so its order would make the later rounds harder.
    shuffled = sorted(kept[: brief.count], key=digest_value)
    return [
        Question(brief.case, query, iteration + (0 if brief.extra else place % ROUNDS), brief.extra)
        for place, query in enumerate(shuffled)
    ]


def _by_case(questions: Iterable[Question]) -> dict[str | None, tuple[str, ...]]:
    found: dict[str | None, list[str]] = {}
    for each in questions:
        found.setdefault(each.case, []).append(each.query)
    return {case: tuple(sorted(queries)) for case, queries in found.items()}
