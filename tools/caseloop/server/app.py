"""The HTTP routes."""

import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeAlias

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from caseloop.errors import CaseloopError, InputError, StageError
from caseloop.server.alerts import MOST_BYTES
from caseloop.server.chat import Chat
from caseloop.server.guard import Guard
from caseloop.server.live import LiveGraph
from caseloop.server.views import asking, correcting, reading, remembering, visit
from caseloop.server.webhook import Webhook

# Takes a POST's body, or a GET's query string.
Handler: TypeAlias = Callable[[bytes], Response]

_VIEWS: dict[str, visit.View] = {
    "/": asking.answer,
    "/case": reading.case,
    "/review": reading.listing,
    "/recurring": remembering.recurring,
    "/actions": remembering.actions,
    "/draft": remembering.draft,
}
_FORMS: dict[str, visit.View] = {
    "/": asking.ask,
    "/review": correcting.save,
    "/undo": correcting.take_back,
    "/recurring": remembering.settle,
}

_log = logging.getLogger(__name__)


class _Question(msgspec.Struct):
    query: str


def make_app(live: LiveGraph, token: str | None = None, chat: Chat | None = None) -> Starlette:
    site, webhook = visit.Site(live), Webhook(live, chat)

    def diagnose(body: bytes) -> Response:
        try:
            question = msgspec.json.decode(body, type=_Question)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f'Send JSON such as {{"query": "what you see"}}: {error}.') from None
        return as_json(live.current().diagnose(question.query))

    async def alertmanager(request: Request) -> Response:
        """Answer a body of any size, because a sender never repeats a group that gets 413."""
        arrival, body = time.monotonic(), bytearray()
        try:
            async for piece in request.stream():
                if len(body) <= MOST_BYTES:  # the rest is read too, or the sender's connection would be reset
                    body += piece
        except ClientDisconnect:
            return Response(status_code=400)
        return as_json(*await run_in_threadpool(webhook.answer, bytes(body), arrival))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        if chat:
            await run_in_threadpool(chat.close)

    async def health(_: Request) -> Response:
        return as_json({"status": "ok"})

    def failure(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            status, message, headers = error.status_code, error.detail, error.headers
        else:
            status = 400 if isinstance(error, InputError) else 502 if isinstance(error, StageError) else 500
            message, headers = str(error), None
        if status >= 500:
            _log.error("%s", message)
        is_api = request.scope["path"].startswith("/api/")
        response = as_json({"error": message}, status) if is_api else visit.failure(message, status)
        response.headers.update(headers or {})
        return response

    routes = [
        Route("/healthz", health),
        route("POST", "/api/diagnose", diagnose),
        Route("/api/alertmanager", alertmanager, methods=["POST"]),
        *(route("GET", path, site.get(path, view)) for path, view in _VIEWS.items()),
        *(route("POST", path, site.post(view)) for path, view in _FORMS.items()),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={CaseloopError: failure, HTTPException: failure},
        lifespan=lifespan,
    )


def route(method: str, path: str, handler: Handler) -> Route:
    """Return a route whose handler runs on a thread, so that a slow one holds up no other request."""

    async def endpoint(request: Request) -> Response:
        try:
            given = await _body(request) if method == "POST" else request.scope["query_string"]
        except ClientDisconnect:
            return Response(status_code=400)
        return await run_in_threadpool(handler, given)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request) -> bytes:
    """Return the body, or refuse a long one with advice, which Starlette's own limit would not give."""
    body, stated = bytearray(), request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > asking.MAX_BODY_BYTES:
        raise HTTPException(413, asking.TOO_LONG)
    async for piece in request.stream():
        body += piece
        if len(body) > asking.MAX_BODY_BYTES:
            raise HTTPException(413, asking.TOO_LONG)
    return bytes(body)


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
