"""Reading: the list of cases with its search, and one case's write-up."""

from collections.abc import Sequence

import msgspec
from starlette.responses import Response

from caseloop.documents.naming import named
from caseloop.html.write_up import markdown_of, marks_of, write_up_html
from caseloop.review.cases import CaseDetail
from caseloop.review.searching import Words
from caseloop.server.marking import pieces
from caseloop.server.views.visit import Visit

_LISTED = 50  # cases on one page of the list
_OFFERED = 4  # other sentences, of which one may be the cause
_LONGEST_CAUSE = 300  # characters


def listing(visit: Visit, status: int = 200, unknown: str = "") -> Response:
    """List the cases that have the words, or else all of them. `unknown` is a name that fits no one case."""
    loaded, words = visit.loaded, Words(unknown or visit["find"])
    if words.typed:
        found = loaded.search.found(words)
        near = [case for case in named(words.typed, loaded.review.titles).offered if case in loaded.cases]
    else:
        newest = sorted(loaded.cases.values(), key=lambda case: case.date, reverse=True)
        found, near = [case.id for case in sorted(newest, key=lambda case: not case.doubtful)], []
    first = visit.start
    listed = (found or near)[first : first + _LISTED]
    return visit.render(
        "review.html",
        status,
        find=words.typed,
        unknown=unknown,
        found=len(found),
        doubtful=sum(loaded.cases[case].doubtful for case in found),
        listed=[(case, loaded.search.excerpt(case, words) if words.typed else "") for case in listed],
        following=first + _LISTED if first + _LISTED < len(found) else 0,
        ignored=loaded.review.ignored,
        pieces=lambda text: pieces(text, words.spans(text)),
    )


def case(visit: Visit) -> Response:
    if name := named(visit["id"], visit.loaded.review.titles).case:
        return write_up(visit, name)
    return listing(visit, 404, visit["id"])


def write_up(
    visit: Visit, name: str, status: int = 200, refusal: str = "", candidates: Sequence[str] = ()
) -> Response:
    """Show a case. After a `refusal`, its form holds what was typed, and offers the `candidates`."""
    found, words = visit.loaded.review.detail(name), Words(visit["find"])
    record = visit.loaded.review.record(name)
    kinds = {"cause": found.causes, "fix": found.fixes, "symptom": found.symptoms}
    read = [mark for kind, own in kinds.items() for mark in marks_of(kind, (x.sentence for x in own), record)]
    matches = words.spans if words.all else visit.marker.spans
    return visit.render(
        "write_up.html",
        status,
        case=msgspec.to_builtins(found),
        write_up=write_up_html(found.text or markdown_of(record), found.title, read, matches),
        offered=_offered(found),
        others={each.id: each.title for each in visit.loaded.cases.values() if each.id != name},
        typed={field: visit[field] if refusal else "" for field in ("cause", "fix", "same_as")},
        refusal=refusal,
        candidates=list(candidates),
    )


def _offered(case: CaseDetail) -> list[str]:
    """Return what a person may take as the cause with one tap: a doubtful one, and the other conclusions."""
    read = " ".join(text for each in case.causes for text in (each.label, each.sentence))
    concluded = (text for each in case.sections if each.role == "cause" for text in each.sentences)
    others = [text for text in dict.fromkeys(concluded) if text not in read and len(text) <= _LONGEST_CAUSE]
    return [each.label for each in case.causes[:1] if case.doubtful] + others[:_OFFERED]
