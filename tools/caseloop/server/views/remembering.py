"""The team's memory: recurring problems on a timeline, the action items, and the draft of a write-up."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby

import msgspec
from starlette.responses import Response

from caseloop.build.receipts import digest_value
from caseloop.errors import InputError
from caseloop.formats.recurrence import Group
from caseloop.memory.actions import list_actions, unread_note
from caseloop.review import groups
from caseloop.server.views.visit import Visit

_GROUPS = 20  # on one page
_CASES = 20  # the latest of a group, and the cases on one page of actions
_DOTS = 200  # of a group's timeline
_CHANGED = "That group has changed, so nothing was saved. This is how it stands now."


def recurring(visit: Visit, status: int = 200, refusal: str = "") -> Response:
    try:
        found = groups.seen_since(visit.loaded.groups, visit["since"])
    except InputError as error:
        found, status, refusal = [], 400, str(error)
    dates = sorted(each for group in found for each in group.dates if each)
    first = visit.start
    return visit.render(
        "recurring.html",
        status,
        groups=[_shown(group, dates) for group in found[first : first + _GROUPS]],
        span=dates[:1] + dates[-1:],
        since=visit["since"],
        refusal=refusal,
        following=first + _GROUPS if first + _GROUPS < len(found) else 0,
    )


def settle(visit: Visit) -> Response:
    """Accept or split the group that the person saw. If it has changed since, nothing is saved."""
    live, case = visit.site.live, visit["split"]
    group = next((each for each in visit.loaded.groups if _key(each) == visit["group"]), None)
    if not group or (case and case not in group.cases):
        return recurring(visit, 409, _CHANGED)
    done = groups.split(live.path, case, group.cases) if case else groups.accept(live.path, group.cases)
    live.current(wait=True)
    return visit.go("/recurring", since=visit["since"], saved=",".join(each.key for each in done.corrections))


def actions(visit: Visit) -> Response:
    graph, first = visit.loaded.graph, visit.start
    found = list_actions(graph, only_open=not visit["all"])
    cases = [(case, list(own)) for case, own in groupby(found, lambda action: action.case)]
    return visit.render(
        "actions.html",
        cases=msgspec.to_builtins(cases[first : first + _CASES]),
        found=len(found),
        everything=bool(visit["all"]),
        unread=unread_note(graph),
        following=first + _CASES if first + _CASES < len(cases) else 0,
    )


def draft(visit: Visit) -> Response:
    if not visit.query:
        return visit.go("/")
    text = visit.loaded.draft(visit.query)
    if not visit["download"]:
        return visit.render("draft.html", text=text)
    headers = {
        "Content-Disposition": f'attachment; filename="{date.today()}-incident.md"',
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-cache",
    }
    return Response(text, headers=headers, media_type="text/markdown")


def _key(group: Group) -> str:
    return digest_value((group.cases, group.accepted))[:16]


def _shown(group: Group, dates: Sequence[str]) -> dict[str, object]:
    """Return the group with each incident's place, in percent, on the axis that all groups share."""
    start, end = (_day(dates[0]), _day(dates[-1])) if dates else (0, 0)
    dated = list(dict.fromkeys(filter(None, group.dates)))[-_DOTS:]
    dots = [(each, round(100 * (_day(each) - start) / max(end - start, 1), 1)) for each in dated]
    fields: dict[str, object] = msgspec.to_builtins(group)
    return fields | {"key": _key(group), "dots": dots, "latest": group.cases[-_CASES:]}


def _day(iso: str) -> int:
    try:
        return date.fromisoformat(iso[:10]).toordinal()
    except ValueError:
        raise InputError(f'The graph has a case whose date is "{iso}". Write it as YYYY-MM-DD.') from None
