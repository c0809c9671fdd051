"""One request for the page. Every view has an address that holds the query, so Back and reload work."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from caseloop.errors import InputError
from caseloop.html.pages import render_page
from caseloop.reader.query import private
from caseloop.server.live import LiveGraph
from caseloop.server.marking import Marker, around, pieces
from caseloop.text.quotes import adds_to

_TEMPLATES = Path(__file__).parents[1] / "templates"
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_LONGEST_ADDRESS = 3000  # characters; a longer query is kept here, and the address names it
_KEPT_QUERIES = 100


class Site:
    """What all visits share: the graph, and the queries that are too long for an address."""

    def __init__(self, live: LiveGraph) -> None:
        self.live = live
        self._long_queries: dict[str, str] = {}
        self._lock = threading.Lock()

    def get(self, path: str, view: "View") -> Callable[[bytes], Response]:
        """Return a handler of query strings. An address that holds a secret is replaced by one without it."""

        def show(address: bytes) -> Response:
            fields = _fields(address)
            if (query := private(fields.get("q", ""))) != fields.get("q", ""):
                return RedirectResponse(_link(path, **fields | {"q": query}), 303)
            return view(Visit(self, fields))

        return show

    def post(self, view: "View") -> Callable[[bytes], Response]:
        return lambda form: view(Visit(self, _fields(form)))

    def naming(self, query: str) -> dict[str, str]:
        """Return the fields by which an address gives this query."""
        if len(urlencode({"q": query})) <= _LONGEST_ADDRESS:
            return {"q": query}
        name = hashlib.sha256(query.encode()).hexdigest()[:32]
        with self._lock:
            self._long_queries[name] = self._long_queries.pop(name, query)
            if len(self._long_queries) > _KEPT_QUERIES:
                del self._long_queries[next(iter(self._long_queries))]
        return {"kept": name}

    def kept(self, name: str) -> str:
        if query := self._long_queries.get(name):
            return query
        raise HTTPException(404, "That long query is no longer kept. Paste it again.")


class Visit:
    """One request. `fields` are those of its address or form, and the `carried` ones pass the query on."""

    def __init__(self, site: Site, fields: dict[str, str]) -> None:
        self.site, self.fields, self.loaded = site, fields, site.live.current()
        self.query = site.kept(fields["kept"]) if "kept" in fields else private(fields.get("q", "")).strip()
        self.carried = site.naming(self.query) if self.query else {}
        self.marker = Marker(self.query, self.loaded.vocabulary)

    def __getitem__(self, field: str) -> str:
        return self.fields.get(field, "").strip()

    @property
    def start(self) -> int:
        """The place in a list at which this page begins."""
        return int(self["start"]) if self["start"].isdecimal() and len(self["start"]) < 10 else 0

    def ask(self, query: str) -> Response:
        """Send the browser to the answer to another query."""
        return RedirectResponse(_link("/", **self.site.naming(query)), 303)

    def go(self, path: str, **fields: str) -> Response:
        """Send the browser to a view, with the query."""
        return RedirectResponse(_link(path, **self.carried, **fields), 303)

    def render(self, template: str, status: int = 200, /, **values: object) -> Response:
        """Render a template that extends `on_call.html`. All of them have the values that are named here."""
        loaded, keys = self.loaded, self["saved"].split(",")
        shared = {
            "query": self.query,
            "carried": self.carried,
            "link": lambda path, **more: _link(path, **self.carried, **more),
            "problem": self.site.live.problem,
            "saved": msgspec.to_builtins([each for each in loaded.review.corrections if each.key in keys]),
            "done": self["done"],
            "count": len(loaded.cases),
            "summary": lambda case: msgspec.to_builtins(loaded.cases.get(case)),
            "pieces": lambda text: pieces(text, self.marker.spans(text)),
            "adds_to": adds_to,
            "around": around,
        }
        return _render(template, status, **shared | values)


View = Callable[[Visit], Response]


def failure(message: str, status: int) -> Response:
    return _render(
        "failure.html", status, message=message, problem="", saved=[], done="", query="", link=_link
    )


def _fields(encoded: bytes) -> dict[str, str]:
    try:
        return dict(parse_qsl(encoded.decode(), errors="strict", max_num_fields=20))
    except ValueError:
        raise InputError("The form or the address is malformed.") from None


def _link(path: str, /, **fields: object) -> str:
    given = {name: value for name, value in fields.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def _render(template: str, status: int, /, **values: object) -> Response:
    return HTMLResponse(render_page(template, _TEMPLATES, "on_call.js", **values), status, _HEADERS)
