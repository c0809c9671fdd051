"""Asking: the box for observations, the answer, and the next checks that refine it."""

import msgspec
from starlette.responses import Response

from caseloop.errors import InputError
from caseloop.formats.diagnosis import RULED_OUT, Diagnosis
from caseloop.html.write_up import write_up_html
from caseloop.reader.query import parse_query
from caseloop.server.views.visit import Visit
from caseloop.text.decoding import MEGABYTE

MAX_BODY_BYTES = MEGABYTE
TOO_LONG = (
    f"This is too large, as a request may hold {MAX_BODY_BYTES // MEGABYTE} MB. "
    "Give only the lines that are nearest to the failure."
)
_RESOLVED = (
    "This alert is resolved, so there is nothing to diagnose. Paste one that is firing, or say what you saw."
)


def ask(visit: Visit) -> Response:
    """Take what was typed, or the answer to a check, and send the browser to the answer's own address."""
    if visit["yes"] or visit["no"]:
        line = visit["yes"] or f"{RULED_OUT} {visit['no']}"
        return visit.ask(parse_query(f"{visit.query}\n{' '.join(line.split())}", "The query"))
    try:
        query = parse_query(visit["q"], "The query")
    except InputError as error:
        return _box(visit, 400, refusal=str(error))
    return visit.ask(query) if query else _box(visit, 400, refusal=_RESOLVED)


def answer(visit: Visit) -> Response:
    if not visit.query:
        return _box(visit)
    diagnosis = visit.loaded.diagnose(visit.query)
    return _box(visit, diagnosis=_shown(diagnosis))


def _shown(diagnosis: Diagnosis) -> dict[str, object]:
    """Return the diagnosis with what the page derives from it. No case stands on the page twice."""
    told = {cause.cases[0] for cause in diagnosis.claimed if cause.cases}
    chances = {cause.cases[0]: cause.confidence for cause in reversed(diagnosis.causes) if cause.cases}
    fields: dict[str, object] = msgspec.to_builtins(diagnosis)
    return fields | {
        "claimed": [
            msgspec.to_builtins(each) | {"is_sure": each.is_sure, "is_unknown": each.is_unknown}
            for each in diagnosis.claimed
        ],
        "others": [each for each in diagnosis.worth_showing if each.id not in told],
        "excerpts": {each.id: each.excerpt for each in diagnosis.similar},
        "chances": {} if diagnosis.abstained else chances,
    }


def _box(visit: Visit, status: int = 200, diagnosis: object = None, refusal: str = "") -> Response:
    limit = {"bytes": MAX_BODY_BYTES, "message": TOO_LONG}
    return visit.render(
        "ask.html",
        status,
        diagnosis=msgspec.to_builtins(diagnosis),
        refusal=refusal,
        limit=limit,
        rendered=write_up_html,
        runbooks=len(visit.loaded.review.runbooks),
    )
