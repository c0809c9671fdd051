"""What the two providers' protocols call a request and its reply."""

from collections.abc import Collection
from typing import Any, ClassVar, Protocol

import msgspec

from caseloop.services.llm.schema import schema_of


class Request(msgspec.Struct, frozen=True):
    """A prompt. Its `turns` alternate, the user's first, and `kind` is the type of the answer."""

    system: str
    turns: tuple[str, ...]
    kind: type

    def messages(self) -> list[dict[str, str]]:
        roles = "user", "assistant"
        return [{"role": roles[number % 2], "content": text} for number, text in enumerate(self.turns)]


class Reply(msgspec.Struct, frozen=True):
    """A count of tokens is None if the server gave none. A reply that `is_void` is disowned by its server."""

    text: str
    is_cut: bool
    is_refusal: bool
    input_tokens: int | None
    output_tokens: int | None
    is_void: bool = False


class Dialect(Protocol):
    """One provider's protocol. `optional` has parameters that a model may reject, with their complaints.

    The SDKs are typed as Any, because an installation may have neither.
    """

    client: ClassVar[str]
    optional: ClassVar[dict[str, str]]

    def parameters(self, request: Request, limit: int, rejected: Collection[str]) -> dict[str, Any]:
        """Return the part of the request's body that differs between the protocols.

        `limit` is for the reply.
        """

    def resource(self, client: Any) -> Any: ...

    def read(self, body: bytes) -> Reply: ...


class _Block(msgspec.Struct):
    type: str = "text"
    text: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _ChatMessage(msgspec.Struct):
    content: str | list[_Block] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _ChatMessage
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Message(msgspec.Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class _OpenAI:
    client: ClassVar[str] = "OpenAI"
    optional: ClassVar[dict[str, str]] = {
        "temperature": "temperature",
        "max_tokens": "max_tokens",
        "max_completion_tokens": "max_(completion_)?tokens",
        "json_schema": "response_format|schema",
        "json_object": "response_format|json_object",
    }

    def parameters(self, request: Request, limit: int, rejected: Collection[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "messages": [{"role": "system", "content": request.system}, *request.messages()]
        }
        # The older name comes first: a server that does not know the newer one ignores it without a word.
        if names := [name for name in ("max_tokens", "max_completion_tokens") if name not in rejected]:
            body[names[0]] = limit
        if "json_schema" not in rejected:
            schema = {"name": request.kind.__name__, "strict": True, "schema": schema_of(request.kind)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in rejected:
            body["response_format"] = {"type": "json_object"}
        return body

    def resource(self, client: Any) -> Any:
        return client.chat.completions

    def read(self, body: bytes) -> Reply:
        completion = msgspec.json.decode(body, type=_Completion)
        choice, usage = (completion.choices or [_Choice(_ChatMessage())])[0], completion.usage or _Usage()
        # Gemini's thinking is paid for as output, but shows only in the total.
        rest = usage.total_tokens - usage.prompt_tokens if usage.total_tokens and usage.prompt_tokens else 0
        return Reply(
            choice.message.refusal or _text(choice.message.content),
            choice.finish_reason == "length",
            bool(choice.message.refusal) or choice.finish_reason == "content_filter",
            usage.prompt_tokens,
            max(usage.completion_tokens or 0, rest) or None,
        )


class _Anthropic:
    client: ClassVar[str] = "Anthropic"
    optional: ClassVar[dict[str, str]] = {
        "temperature": "temperature",
        "output_config": "output.(config|format)|schema|structured",
    }

    def parameters(self, request: Request, limit: int, rejected: Collection[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "system": request.system,
            "messages": request.messages(),
            "max_tokens": limit,
        }
        if "output_config" not in rejected:
            schema = schema_of(request.kind, bounded=False)
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def resource(self, client: Any) -> Any:
        return client.messages

    def read(self, body: bytes) -> Reply:
        message = msgspec.json.decode(body, type=_Message)
        usage = message.usage or _Usage()
        read = (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens)
        return Reply(
            _text(message.content),
            message.stop_reason in ("max_tokens", "model_context_window_exceeded"),
            message.stop_reason == "refusal",
            None if usage.input_tokens is None else sum(filter(None, read)),
            usage.output_tokens,
            message.stop_reason == "schema_enforcement_failed",
        )


DIALECTS: dict[str, Dialect] = {"openai": _OpenAI(), "anthropic": _Anthropic()}


def _text(content: str | list[_Block] | None) -> str:
    if isinstance(content, list):
        return "".join(block.text or "" for block in content if block.type == "text")
    return content or ""
