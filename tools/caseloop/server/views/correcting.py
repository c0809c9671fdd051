"""Correcting: the buttons that say something about a case, and the one that takes it back."""

from starlette.responses import Response

from caseloop.documents.naming import named
from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.reader.corrections import checked
from caseloop.reader.query import parse_query
from caseloop.review.recording import record
from caseloop.review.undoing import undo
from caseloop.server.views.reading import write_up
from caseloop.server.views.visit import Visit

_ACTIONS = ("confirm", "reject", "correct", "ignore")
_SOURCE = "Nothing was saved"


def save(visit: Visit) -> Response:
    action, case = visit["action"], visit["case"]
    if action not in _ACTIONS:
        raise InputError(f"The action is one of {', '.join(_ACTIONS)}.")
    if action == "correct":
        return _correct(visit, case)
    if action == "ignore":
        return _saved(visit, "/case", Correction(case, ignore=True))
    query = parse_query(visit.query, _SOURCE)
    said = Correction(case, confirm=query) if action == "confirm" else Correction(case, reject=query)
    return _saved(visit, "/", said)


def take_back(visit: Visit) -> Response:
    """Undo the entries that the form names, so that a second tap cannot undo someone else's correction."""
    live = visit.site.live
    done = undo(live.path, live.settings, keys=visit["keys"].split(","))
    live.current(wait=True)
    if not done.case:
        return visit.render("undone.html", notes=done.notes)
    if visit["back"] == "ask":
        return visit.go("/", done="undo")
    if visit["back"] == "recurring":
        return visit.go("/recurring", done="undo")
    return visit.go("/case", id=done.case.id, done="undo")


def _correct(visit: Visit, case: str) -> Response:
    """Save all that was typed, or else none of it, and show it again with the reason."""
    cause, fix, name = visit["cause"], visit["fix"], visit["same_as"]
    other = named(name, {each.id: each.title for each in visit.loaded.cases.values() if each.id != case})
    if not (cause or fix or name):
        return write_up(visit, case, 400, "Nothing was typed, so nothing was saved.")
    if cause and name:
        return write_up(visit, case, 400, "Give the cause in your words or by another case, and not both.")
    if name and not other.case:
        advice = "Choose one below." if other.offered else "Type part of its title, or its id."
        refusal = f'"{name}" is not the name of one other case, so nothing is saved yet. {advice}'
        return write_up(visit, case, 400, refusal, other.offered)
    said = [Correction(case, cause=cause), Correction(case, same_as=other.case), Correction(case, fix=fix)]
    try:
        return _saved(visit, "/case", *(each for each in said if each != Correction(case)))
    except InputError as error:
        return write_up(visit, case, 400, str(error))


def _saved(visit: Visit, path: str, *corrections: Correction) -> Response:
    live = visit.site.live
    done = record(live.path, *(checked(each, _SOURCE) for each in corrections))
    live.current(wait=True)
    # After a double tap, the entry that the first tap added is the one to offer to undo.
    keys = ",".join(each.key for each in done.corrections or done.case.corrections[-1:])
    return visit.go(path, id=done.case.id * (path == "/case"), saved=keys)
