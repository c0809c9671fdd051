"""Getting one reply through the provider's SDK, or else an error that says what to do."""

import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from importlib import import_module
from typing import Any

import msgspec

from caseloop.errors import StageError
from caseloop.services.llm.endpoint import Endpoint
from caseloop.services.llm.model import Model
from caseloop.services.llm.protocols import DIALECTS, Reply, Request

_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 0.5, 30, 120  # seconds
_LARGEST_BODY = 4 << 20
_SHOWN = 300
_OVERFLOW = re.compile(
    r"context.(?:length|size|window|limit)|(?:prompt|input) is too long|request.too.large|too many tokens",
    re.I,
)

# The parameters that each model has rejected, so that one request finds out for all the rest.
_rejected: dict[tuple[str, str, str], set[str]] = {}
_connecting = threading.Lock()


class TooLong(StageError):
    """The request or its reply does not fit. A stage that can ask for less may try again."""


class Overflow(TooLong):
    """It is the request that does not fit."""


class _Passing(StageError):
    """A failure that another try may not meet. `wait` is how long the server asked for."""

    def __init__(self, message: str, wait: float | None = None, *, is_timeout: bool = False) -> None:
        super().__init__(message)
        self.wait, self.is_timeout = wait, is_timeout


class Transport:
    """The SDKs' retries are off: they would wait out a hang every time, and miss a body that breaks off."""

    def __init__(self, model: Model, endpoint: Endpoint) -> None:
        self._model, self._endpoint = model, endpoint
        self._dialect = DIALECTS[model.provider]
        self._rejected = _rejected.setdefault((model.provider, endpoint.address, model.name), set())

    def send(self, request: Request) -> Reply:
        failures = timeouts = 0
        while True:
            try:
                if reply := self._attempt(request):
                    return reply
            except _Passing as failure:
                failures, timeouts = failures + 1, timeouts + failure.is_timeout
                if failures > self._model.retries or timeouts > 1:
                    raise StageError(f"{failure} (Tried {failures} time{'s' * (failures > 1)}.)") from None
                backoff = min(_FIRST_WAIT * 2 ** (failures - 1), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                time.sleep(backoff if failure.wait is None else failure.wait)

    def excerpt(self, text: str) -> str:
        """A server's words, fit to be shown."""
        text = " ".join(self._endpoint.redact(text).encode(errors="replace").decode().split())
        return f'"{text[:_SHOWN]}{"…" * (len(text) > _SHOWN)}"'

    def _attempt(self, request: Request) -> Reply | None:
        """None if the model rejected a parameter that the next attempt can do without."""
        model, address, rejected = self._model, self._endpoint.address, frozenset(self._rejected)
        body = self._dialect.parameters(model, request, rejected)
        if model.parameters.temperature is not None and "temperature" not in rejected:
            body["extra_body"] = {
                "temperature": model.parameters.temperature
            }  # anthropic has no such argument
        sdk, client = self._connect()
        create = self._dialect.resource(client).with_streaming_response.create
        deadline, data = time.monotonic() + model.timeout, bytearray()
        try:
            with create(model=model.name, timeout=model.timeout, **body) as response:
                for piece in response.iter_bytes():
                    data += piece
                    if time.monotonic() > deadline:  # the SDK's timeout restarts with every byte
                        raise TimeoutError
                    if len(data) > _LARGEST_BODY:
                        break
        except sdk.APIStatusError as error:
            self._refused(error.status_code, _complaint(error.body), error.response.headers, rejected)
            return None
        except Exception as error:  # while the body is read, they are the HTTP library's own
            if isinstance(error, TypeError | AttributeError):
                raise StageError(
                    f"the {model.provider} SDK refused the request: {self.excerpt(str(error))}. Upgrade it."
                ) from None
            if "Timeout" in type(error).__name__:
                message = (
                    f"{address} gave no reply in {model.timeout:g} s. If it needs longer, raise timeout."
                )
                raise _Passing(message, is_timeout=True) from None
            cause = self.excerpt(str(error.__cause__ or error))
            raise _Passing(
                f"the connection to {address} failed: {cause}. Check base_url and the server."
            ) from None
        try:
            return self._dialect.read(bytes(data))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise StageError(
                f"{address} did not answer in the {model.provider} protocol: "
                f"{self.excerpt(data.decode(errors='replace'))}. Check base_url."
            ) from None

    def _refused(
        self, status: int, complaint: str, headers: Mapping[str, str], rejected: frozenset[str]
    ) -> None:
        """Raises, unless the complaint is about a parameter that is not yet among the `rejected`."""
        endpoint = self._endpoint
        if status == 401:  # its text is left out, as it may hold a part of the key
            raise StageError(
                f"{endpoint.address} answered 401: it {'refuses the' if endpoint.key else 'wants a'} key. "
                f"Set {endpoint.key_name} to a valid one, in the environment or in .env."
            ) from None
        said = f"{endpoint.address} answered {status}: {self.excerpt(complaint)}."
        if status == 413 or (status != 429 and _OVERFLOW.search(complaint)):
            raise Overflow(
                f"{said} The request does not fit the model's context. "
                "Lower max_input_chars or max_output_tokens, or choose a model with more room."
            ) from None
        if status in (400, 422):
            for name, pattern in self._dialect.optional.items():
                if name not in rejected and re.search(pattern, complaint, re.IGNORECASE):
                    self._rejected.add(name)
                    return
        if status == 429 and "insufficient_quota" in complaint:
            raise StageError(f"{said} Add credit to the account.") from None
        if status in (408, 409, 429) or status >= 500:
            wait = _retry_after(headers.get("retry-after", ""))
            if wait and wait > _LONGEST_WAIT:
                raise StageError(f"{said} It asks for a wait of {wait:.0f} s. Try again then.") from None
            advice = "Lower concurrency, or try again later." if status == 429 else "Try again later."
            raise _Passing(f"{said} {advice}", wait) from None
        suspects = f"what {endpoint.key_name} may use" if status == 403 else "base_url and max_output_tokens"
        raise StageError(f'{said} Check the model ("{self._model.name}"), {suspects}.') from None

    def _connect(self) -> tuple[Any, Any]:
        own = self._endpoint
        try:
            with _connecting:
                return _client(
                    own.provider, own.address, own.key, (*own.headers.items(),), (*own.query.items(),)
                )
        except Exception as error:
            raise StageError(
                f"the {own.provider} SDK cannot start: {self.excerpt(str(error))}. "
                "Check its installation, base_url and any proxy variables."
            ) from None


_Pairs = tuple[tuple[str, str], ...]


@lru_cache(maxsize=8)
def _client(provider: str, address: str, key: str, headers: _Pairs, query: _Pairs) -> tuple[Any, Any]:
    """Threads share a client and its connections. Given no key, an SDK would look for other credentials."""
    sdk = import_module(provider)
    return sdk, getattr(sdk, DIALECTS[provider].client)(
        api_key=key or "none",
        base_url=address,
        default_headers=dict(headers),
        default_query=dict(query),
        max_retries=0,
    )


def _complaint(body: object) -> str:
    if isinstance(body, dict):
        if "error" in body:
            return _complaint(body["error"])
        if isinstance(body.get("message"), str):
            details = [str(body[key]) for key in ("code", "param") if body.get(key)]
            return f"{body['message']} ({', '.join(details)})" if details else str(body["message"])
    return str(body or "")


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None
