"""The HTTP routes."""

import logging
from collections.abc import Callable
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
from caseloop.server.alerts import parse_notification
from caseloop.server.chat import Chat
from caseloop.server.guard import Guard
from caseloop.server.live import LiveGraph
from caseloop.server.page import Page
from caseloop.text.decoding import MEGABYTE

MAX_BODY_BYTES = MEGABYTE

# Takes a POST's body, or a GET's query string.
Handler: TypeAlias = Callable[[bytes], Response]

_log = logging.getLogger(__name__)


class _Question(msgspec.Struct):
    query: str


def make_app(live: LiveGraph, token: str | None = None, chat: Chat | None = None) -> Starlette:
    page = Page(live)

    def diagnose(body: bytes) -> Response:
        try:
            question = msgspec.json.decode(body, type=_Question)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f'Send JSON such as {{"query": "what you see"}}: {error}.') from None
        return as_json(live.current().diagnose(question.query))

    def alertmanager(body: bytes) -> Response:
        notification, loaded = parse_notification(body), live.current()
        answers = [(loaded.answer(each.query), each.identities) for each in notification.firing]
        if chat:
            chat.forget(notification.resolved)
            chat.tell(answers, lambda: loaded.cases)
        return as_json({"diagnoses": [diagnosis for diagnosis, _ in answers]})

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
        response = as_json({"error": message}, status) if is_api else page.failure(message, status)
        response.headers.update(headers or {})
        return response

    routes = [
        Route("/healthz", health),
        route("POST", "/api/diagnose", diagnose),
        route("POST", "/api/alertmanager", alertmanager),
        route("GET", "/", page.answer),
        route("POST", "/", page.ask),
        route("GET", "/case", page.case),
        route("GET", "/review", page.review),
        route("POST", "/review", page.record),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={CaseloopError: failure, HTTPException: failure},
        max_body_size=MAX_BODY_BYTES,
    )


def route(method: str, path: str, handler: Handler) -> Route:
    """The handler runs on a thread, so that a slow one holds up no other request."""

    async def endpoint(request: Request) -> Response:
        try:
            given = await request.body() if method == "POST" else request.scope["query_string"]
        except ClientDisconnect:
            return Response(status_code=400)
        return await run_in_threadpool(handler, given)

    return Route(path, endpoint, methods=[method])


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
