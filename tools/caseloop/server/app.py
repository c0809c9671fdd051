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
from caseloop.server.page import Page, privately
from caseloop.server.webhook import Webhook
from caseloop.text.decoding import MEGABYTE

MAX_BODY_BYTES = MEGABYTE

# Takes a POST's body, or a GET's query string.
Handler: TypeAlias = Callable[[bytes], Response]

_log = logging.getLogger(__name__)


class _Question(msgspec.Struct):
    query: str


def make_app(live: LiveGraph, token: str | None = None, chat: Chat | None = None) -> Starlette:
    page, webhook = Page(live), Webhook(live, chat)

    def diagnose(body: bytes) -> Response:
        try:
            question = msgspec.json.decode(body, type=_Question)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f'Send JSON such as {{"query": "what you see"}}: {error}.') from None
        return as_json(live.current().diagnose(question.query))

    async def alertmanager(request: Request) -> Response:
        """A sender never repeats a group that gets 413, so a body of any size is answered."""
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
        response = as_json({"error": message}, status) if is_api else page.failure(message, status)
        response.headers.update(headers or {})
        return response

    routes = [
        Route("/healthz", health),
        route("POST", "/api/diagnose", diagnose),
        Route("/api/alertmanager", alertmanager, methods=["POST"]),
        route("GET", "/", privately("/", page.answer)),
        route("POST", "/", page.ask),
        route("GET", "/case", privately("/case", page.case)),
        route("GET", "/review", privately("/review", page.review)),
        route("POST", "/review", page.record),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={CaseloopError: failure, HTTPException: failure},
        lifespan=lifespan,
    )


def route(method: str, path: str, handler: Handler) -> Route:
    """The handler runs on a thread, so that a slow one holds up no other request."""

    async def endpoint(request: Request) -> Response:
        try:
            given = await request.body() if method == "POST" else request.scope["query_string"]
        except ClientDisconnect:
            return Response(status_code=400)
        return await run_in_threadpool(handler, given)

    return Route(path, endpoint, methods=[method], max_body_size=MAX_BODY_BYTES)


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
