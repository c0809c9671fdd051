"""Reading what a server says when it gives no reply. Each provider has its own words for the same fault."""

import re
from collections.abc import Mapping

import msgspec

from caseloop.services.retry_after import asked_wait

_TOO_LARGE = re.compile(r"request.too.large", re.I)
_OVERFLOW = re.compile(
    r"context.(?:length|size|window|limit)|max_model_len|(?:prompt|input) is too long|too many tokens", re.I
)
_OUTPUT_LIMIT = re.compile(r"max_(?:completion_)?tokens|(?:in|for) the completion|output tokens", re.I)
_CONTEXT = re.compile(r"(?:context length (?:is|of)|max_model_len\D{0,20}) ?(\d{3,9})\b", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low", re.I)
# For an error that comes with status 200, and has a name in place of a number.
_STATUSES = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}
_BAD_GATEWAY = 502


class Complaint(msgspec.Struct, frozen=True):
    """A server's error. `wait` is the seconds that it asks for, and `should_retry` its own advice, if any."""

    status: int
    text: str
    wait: float | None = None
    should_retry: bool | None = None

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or bool(_NO_CREDIT.search(self.text))

    @property
    def is_rate_limit(self) -> bool:
        return self.status in (429, 529)

    @property
    def is_transient(self) -> bool:
        if self.should_retry is not None:
            return self.should_retry
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def is_overflow(self) -> bool:
        """A request that is larger than a whole minute's allowance gets a 429 that no wait will end."""
        if self.status == 413 or _TOO_LARGE.search(self.text):
            return True
        return self.status != 429 and bool(_OVERFLOW.search(self.text))

    @property
    def blames_output_limit(self) -> bool:
        """vLLM refuses a request unless the context holds both it and the longest reply that it allows."""
        return self.status in (400, 422) and self.is_overflow and bool(_OUTPUT_LIMIT.search(self.text))

    @property
    def context(self) -> int | None:
        """The model's context in tokens, if the server names it."""
        return int(found[1]) if (found := _CONTEXT.search(self.text)) else None


def complaint_of(status: int, body: object, headers: Mapping[str, str]) -> Complaint:
    advice = {"true": True, "false": False}.get(headers.get("x-should-retry", "").lower())
    return Complaint(status, _words(body), asked_wait(headers), advice)


def complaint_within(body: bytes, headers: Mapping[str, str]) -> Complaint | None:
    """Return an error inside a reply of status 200, which a gateway such as OpenRouter may send."""
    try:
        document = msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    match document:
        case {"error": error} if error:
            pass
        case {"choices": [{"error": error}, *_]} if error:
            pass
        case {"choices": [{"finish_reason": "error"}, *_]}:
            error = "the reply ended in an error"
        case _:
            return None
    codes = [str(error.get(key)) for key in ("code", "type")] if isinstance(error, dict) else []
    known = (int(code) if re.fullmatch("[45][0-9][0-9]", code) else _STATUSES.get(code) for code in codes)
    return complaint_of(next(filter(None, known), _BAD_GATEWAY), error, headers)


def _words(body: object) -> str:
    match body:
        case {"error": inner} | [{"error": inner}]:  # Gemini puts it in a list
            return _words(inner)
        case {"message": str(message), **rest}:
            details = [str(rest[key]) for key in ("code", "param") if rest.get(key)]
            return f"{message} ({', '.join(details)})" if details else message
    return str(body or "")
