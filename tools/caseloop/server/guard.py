"""Who may ask: this machine's own programs and the page itself, or whoever has the token."""

import base64
import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from caseloop.errors import InputError

TOKEN = "CASELOOP_TOKEN"


def check_host(host: str, token: str | None) -> None:
    """Refuse to listen where other machines can connect, unless they need a token."""
    if not token and not is_loopback(host):
        raise InputError(
            f'--host "{host}" lets other machines read and correct the graph. '
            f"Set {TOKEN} to a long random secret, or leave --host out."
        )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        if _is_from_another_origin(headers):
            return PlainTextResponse("Requests from another origin are refused.\n", 403)
        if not self._token:
            # A web page can point a name of its own at this machine. It cannot know a token.
            if is_loopback(_name_in(headers.get("host", ""))):
                return None
            return PlainTextResponse(f"Ask for localhost. Other host names need {TOKEN} to be set.\n", 403)
        if path == "/healthz" or hmac.compare_digest(_offered(headers), self._token.encode()):
            return None
        return PlainTextResponse(
            f"Give {TOKEN} as a bearer token, or as the password with any user name.\n",
            401,
            {"WWW-Authenticate": 'Basic realm="caseloop", charset="UTF-8"'},
        )


def _is_from_another_origin(headers: Headers) -> bool:
    if "origin" in headers:
        host = headers.get("host", "").lower()
        return headers["origin"].lower() not in (f"http://{host}", f"https://{host}")
    # An image or a frame names no origin. A link that a person follows is welcome.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and headers.get("sec-fetch-dest") != "document"


def _name_in(host: str) -> str:
    with suppress(ValueError):
        if (parts := urlsplit(f"//{host}")).netloc == host and "@" not in host:
            return parts.hostname or ""
    return ""


def _offered(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
