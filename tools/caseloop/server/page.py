"""The page: ask, read a case, and review. Every view has an address, so Back and reload work."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from caseloop import api
from caseloop.errors import InputError
from caseloop.html.pages import render_page
from caseloop.reader.query import parse_query, private
from caseloop.server.live import LiveGraph, Loaded
from caseloop.server.marking import Marker, write_up

_TEMPLATES = Path(__file__).with_name("templates")
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_LONGEST_ADDRESS = 3000  # characters; a longer query is kept here, and the address names it
_KEPT_QUERIES = 100
_LISTED = 200  # cases on one page of the review list
_OFFERED = 4  # other sentences, of which one may be the cause
_LONGEST_CAUSE = 300  # characters

_Fields = Mapping[str, str]
# What each button does, given the graph's file, the case, and the form's text or else the query.
_ACTIONS: dict[str, Callable[[Path, str, str], api.Recorded]] = {
    "confirm": api.confirm,
    "reject": api.reject,
    "cause": lambda ckg, case, text: api.correct(ckg, case, cause=text),
    "fix": lambda ckg, case, text: api.correct(ckg, case, fix=text),
    "same_as": lambda ckg, case, text: api.correct(ckg, case, same_as=text),
    "ignore": lambda ckg, case, _: api.correct(ckg, case, ignore=True),
}


class Page:
    def __init__(self, live: LiveGraph) -> None:
        self._live = live
        self._long_queries: dict[str, str] = {}
        self._lock = threading.Lock()

    def ask(self, form: bytes) -> Response:
        text = _fields(form).get("q", "")
        return _go("/", self._naming(parse_query(text, "The query")) if text.strip() else {})

    def answer(self, address: bytes) -> Response:
        fields, loaded = _fields(address), self._live.current()
        query = self._query(fields)
        diagnosis = loaded.diagnose(query) if query else None
        return self._view("ask.html", fields, loaded, diagnosis=msgspec.to_builtins(diagnosis))

    def case(self, address: bytes) -> Response:
        fields, loaded = _fields(address), self._live.current()
        try:
            case = api.show_case(loaded.graph, fields.get("id", ""))
        except InputError:
            raise HTTPException(404, f'The graph has no case "{fields.get("id", "")}".') from None
        read = {each.sentence for each in case.causes} | {each.label for each in case.causes}
        others = (text for each in case.sections if each.role == "cause" for text in each.sentences)
        offered = [text for text in dict.fromkeys(others) if text not in read and len(text) <= _LONGEST_CAUSE]
        return self._view(
            "write_up.html",
            fields,
            loaded,
            case=msgspec.to_builtins(case),
            parts=[(heading, [line._asdict() for line in lines]) for heading, lines in write_up(case)],
            offered=offered[:_OFFERED],
            ids=[each for each in loaded.cases if each != case.id],
        )

    def review(self, address: bytes) -> Response:
        fields, loaded = _fields(address), self._live.current()
        find, start = fields.get("find", ""), fields.get("start", "")
        found = [case for case in loaded.cases.values() if _has_words(case, find)]
        found.sort(key=lambda case: case.date, reverse=True)
        found.sort(key=lambda case: not case.doubtful)
        first = int(start) if start.isdecimal() and len(start) < 10 else 0
        return self._view(
            "review.html",
            fields,
            loaded,
            find=find,
            found=len(found),
            doubtful=sum(case.doubtful for case in found),
            listed=msgspec.to_builtins(found[first : first + _LISTED]),
            following=first + _LISTED if first + _LISTED < len(found) else 0,
        )

    def record(self, form: bytes) -> Response:
        fields = _fields(form)
        action, case = fields.get("action", ""), fields.get("case", "")
        if action not in _ACTIONS:
            raise InputError(f"The action is one of {', '.join(_ACTIONS)}.")
        is_on_query = action in ("confirm", "reject")
        text = self._query(fields) if is_on_query else fields.get("text", "")
        if action != "ignore" and not text.strip():
            raise InputError("Nothing was typed, so nothing was saved.")
        _ACTIONS[action](self._live.path, case, text)
        self._live.current(wait=True)
        done = _carried(fields) | {"done": action, "id": case}
        return _go("/" if is_on_query else "/case", done)

    def failure(self, message: str, status: int) -> Response:
        return _render("failure.html", status, message=message, problem="", done="", carried={}, link=_link)

    def _view(self, template: str, fields: _Fields, loaded: Loaded, **values: object) -> Response:
        query, carried = self._query(fields), _carried(fields)
        return _render(
            template,
            query=query,
            carried=carried,
            done=fields.get("done", ""),
            subject=fields.get("id", ""),
            problem=self._live.problem,
            count=len(loaded.cases),
            summary=lambda case: msgspec.to_builtins(loaded.cases.get(case)),
            pieces=Marker(query, loaded.vocabulary).pieces,
            link=lambda path, **more: _link(path, **carried, **more),
            **values,
        )

    def _naming(self, query: str) -> dict[str, str]:
        """The fields by which an address gives this query."""
        if len(urlencode({"q": query})) <= _LONGEST_ADDRESS:
            return {"q": query}
        name = hashlib.sha256(query.encode()).hexdigest()[:32]
        with self._lock:
            self._long_queries[name] = self._long_queries.pop(name, query)
            if len(self._long_queries) > _KEPT_QUERIES:
                del self._long_queries[next(iter(self._long_queries))]
        return {"kept": name}

    def _query(self, fields: _Fields) -> str:
        if "kept" not in fields:
            return fields.get("q", "").strip()
        if query := self._long_queries.get(fields["kept"]):
            return query
        raise HTTPException(404, "That long query is no longer kept. Paste it again.")


def privately(path: str, view: Callable[[bytes], Response]) -> Callable[[bytes], Response]:
    """Wrap a view, so that an address whose query holds a secret is replaced by one without it."""

    def show(address: bytes) -> Response:
        fields = _fields(address)
        query = private(fields.get("q", ""))
        return view(address) if query == fields.get("q", "") else _go(path, fields | {"q": query})

    return show


def _fields(encoded: bytes) -> dict[str, str]:
    try:
        return dict(parse_qsl(encoded.decode(), errors="strict", max_num_fields=20))
    except ValueError:
        raise InputError("The form or the address is malformed.") from None


def _carried(fields: _Fields) -> dict[str, str]:
    """The query goes along from view to view."""
    return {name: private(fields[name]) for name in ("q", "kept") if name in fields}


def _has_words(case: api.CaseSummary, words: str) -> bool:
    shown = " ".join((case.id, case.title, case.date, *case.causes)).casefold()
    return all(word in shown for word in words.casefold().split())


def _link(path: str, **fields: object) -> str:
    return f"{path}?{urlencode(fields)}" if fields else path


def _go(path: str, fields: _Fields) -> Response:
    return RedirectResponse(_link(path, **fields), 303)


def _render(template: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(render_page(template, _TEMPLATES, "on_call.js", **values), status, _HEADERS)
