"""Getting one reply through the provider's SDK, or else an error that says what to do."""

import os
import random
import re
import threading
import time
from functools import lru_cache
from importlib import import_module
from typing import Any

import msgspec

from caseloop.errors import StageError
from caseloop.services.llm.complaints import Complaint, complaint_of, complaint_within
from caseloop.services.llm.endpoint import Endpoint
from caseloop.services.llm.model import Model
from caseloop.services.llm.protocols import DIALECTS, Reply, Request
from caseloop.text.messages import clipped, counted

_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 0.5, 30, 120  # seconds
_RATE_WINDOW = 60  # seconds
_RETRIES = 4
_LEAST_OUTPUT = 1024  # tokens; with less room than this, it is the request that must shrink
_LARGEST_BODY = 4 << 20
_SHOWN = 300
# What the SDKs add to a request by themselves. It is meant for the provider's own host.
_ACCOUNT_VARIABLES = (
    "OPENAI_CUSTOM_HEADERS",
    "OPENAI_ORG_ID",
    "OPENAI_PROJECT_ID",
    "ANTHROPIC_CUSTOM_HEADERS",
)


class _Quirks(msgspec.Struct):
    """What one request found out about a model, for all the rest. Its `context` is in tokens."""

    rejected: set[str] = set()
    context: int | None = None


_quirks: dict[tuple[str, str, str], _Quirks] = {}
_connecting = threading.Lock()


class TooLong(StageError):
    """The request or its reply does not fit. A stage that can ask for less may try again."""


class Overflow(TooLong):
    """It is the request that does not fit."""


class _TransientFailure(StageError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, complaint: Complaint | None = None, *, is_timeout: bool = False) -> None:
        super().__init__(message)
        self.wait = complaint.wait if complaint else None
        self.is_rate_limit = bool(complaint and complaint.is_rate_limit)
        self.is_timeout = is_timeout


class Transport:
    """The SDKs' retries are off: they would wait out a hang every time, and miss a body that breaks off."""

    def __init__(self, model: Model, endpoint: Endpoint) -> None:
        self._model, self._endpoint = model, endpoint
        self._dialect = DIALECTS[model.provider]
        self._quirks = _quirks.setdefault((model.provider, endpoint.address, model.name), _Quirks())

    def send(self, request: Request) -> Reply:
        """Return the reply, after any retries.

        By default, a rate limit is tried until its window has passed.
        """
        retries = _RETRIES if self._model.retries is None else self._model.retries
        failures, timeouts, waited = 0, 0, 0.0
        while True:
            try:
                return self._negotiate(request)
            except _TransientFailure as failure:
                failures, timeouts = failures + 1, timeouts + failure.is_timeout
                persists = failure.is_rate_limit and self._model.retries is None and waited < _RATE_WINDOW
                if (failures > retries and not persists) or timeouts > 1:
                    raise StageError(f"{failure} (Tried {counted(failures, 'time')}.)") from None
                doubled = _FIRST_WAIT * 2 ** min(failures - 1, 16)
                wait = min(doubled, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                if failure.wait is not None:  # a server whose waits keep proving too short gets longer ones
                    wait = max(failure.wait, wait) if failures > retries else failure.wait
                time.sleep(wait)
                waited += wait

    def excerpt(self, text: str) -> str:
        """Return a server's words, fit to be shown."""
        text = self._endpoint.redact(text).encode(errors="replace").decode()
        return f'"{clipped(text, _SHOWN)}"'

    def _negotiate(self, request: Request) -> Reply:
        """Return the reply, having given up each parameter that the model rejects, and any room it lacks."""
        limit, quirks = self._model.parameters.max_output_tokens, self._quirks
        while True:
            if quirks.context and limit >= quirks.context:
                limit = quirks.context // 2
            rejected = frozenset(quirks.rejected)
            outcome = self._attempt(request, limit, rejected)
            if isinstance(outcome, Reply):
                return outcome
            if outcome.blames_output_limit and limit // 2 >= _LEAST_OUTPUT:
                limit, quirks.context = limit // 2, outcome.context
            elif name := self._blamed(outcome, rejected):
                quirks.rejected.add(name)
            else:
                raise self._failure(outcome)

    def _attempt(self, request: Request, limit: int, rejected: frozenset[str]) -> Reply | Complaint:
        model, address = self._model, self._endpoint.address
        body = self._dialect.parameters(request, limit, rejected)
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
            return complaint_of(error.status_code, error.body, error.response.headers)
        except Exception as error:  # while the body is read, they are the HTTP library's own
            if isinstance(error, TypeError | AttributeError):
                raise StageError(
                    f"the {model.provider} SDK refused the request: {self.excerpt(str(error))}. Upgrade it."
                ) from None
            if "Timeout" in type(error).__name__:
                message = (
                    f"{address} gave no reply in {model.timeout:g} s. If it needs longer, raise timeout."
                )
                raise _TransientFailure(message, is_timeout=True) from None
            cause = self.excerpt(str(error.__cause__ or error))
            raise _TransientFailure(
                f"the connection to {address} failed: {cause}. Check base_url and the server."
            ) from None
        try:
            return complaint_within(bytes(data), response.headers) or self._dialect.read(bytes(data))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise StageError(
                f"{address} did not answer in the {model.provider} protocol: "
                f"{self.excerpt(data.decode(errors='replace'))}. Check base_url."
            ) from None

    def _blamed(self, complaint: Complaint, rejected: frozenset[str]) -> str | None:
        """Return the parameter that the complaint is about, if the next request can do without it."""
        if complaint.status not in (400, 422) or complaint.is_overflow:
            return None
        optional = ((name, words) for name, words in self._dialect.optional.items() if name not in rejected)
        return next((name for name, words in optional if re.search(words, complaint.text, re.I)), None)

    def _failure(self, complaint: Complaint) -> StageError:
        endpoint, status, wait = self._endpoint, complaint.status, complaint.wait
        if status == 401:  # its text is left out, as it may hold a part of the key
            return StageError(
                f"{endpoint.address} answered 401: it {'refuses the' if endpoint.key else 'wants a'} key. "
                f"Set {endpoint.key_name} to a valid one, in the environment or in .env."
            )
        said = f"{endpoint.address} answered {status}: {self.excerpt(complaint.text)}."
        if complaint.is_out_of_credit:
            return StageError(f"{said} The account's credit is out. Add credit, and run the command again.")
        if complaint.is_overflow:
            room = "the account's rate limit" if status == 429 else "the model's context"
            return Overflow(
                f"{said} The request does not fit {room}. "
                "Lower max_input_chars or max_output_tokens, or choose a model with more room."
            )
        if complaint.is_transient:
            if wait and wait > _LONGEST_WAIT:
                return StageError(f"{said} It asks for a wait of {wait:.0f} s. Try again then.")
            advice = "Lower concurrency, or try again later." if status == 429 else "Try again later."
            return _TransientFailure(f"{said} {advice}", complaint)
        if status == 429 or status >= 500:
            return StageError(f"{said} It says that another try would not help.")
        if status in range(300, 400):
            return StageError(f"{said} A redirect is not followed. Give its target as base_url.")
        suspects = f"what {endpoint.key_name} may use" if status == 403 else "base_url and max_output_tokens"
        return StageError(f'{said} Check the model ("{self._model.name}"), {suspects}.')

    def _connect(self) -> tuple[Any, Any]:
        own = self._endpoint
        key = ((own.key_argument, own.key or "none"),)
        headers, query = (*own.headers.items(),), (*own.query.items(),)
        withheld = () if own.is_providers else _ACCOUNT_VARIABLES
        try:
            with _connecting:
                return _client(own.provider, own.address, key, headers, query, withheld)
        except Exception as error:
            raise StageError(
                f"the {own.provider} SDK cannot start: {self.excerpt(str(error))}. "
                "Check its installation, base_url and any proxy variables."
            ) from None


_Pairs = tuple[tuple[str, str], ...]


@lru_cache(maxsize=8)
def _client(
    provider: str, address: str, key: _Pairs, headers: _Pairs, query: _Pairs, withheld: tuple[str, ...]
) -> tuple[Any, Any]:
    """Return the SDK and a client that threads share. It always gets a key, or it would look for another."""
    sdk = import_module(provider)
    http_client = sdk.DefaultHttpxClient(follow_redirects=False)  # a redirect would take the headers along
    # An SDK reads these variables as its client is made, and has no argument that tells it not to.
    hidden = {name: os.environ.pop(name) for name in withheld if name in os.environ}
    try:
        return sdk, getattr(sdk, DIALECTS[provider].client)(
            **dict(key),
            base_url=address,
            default_headers=dict(headers),
            default_query=dict(query),
            max_retries=0,
            http_client=http_client,
        )
    finally:
        os.environ.update(hidden)
