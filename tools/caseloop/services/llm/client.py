"""Asking a model for a typed answer."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from caseloop.build.notices import say_once
from caseloop.build.receipts import Spend, digest_value
from caseloop.errors import StageError
from caseloop.services.call import Call
from caseloop.services.llm.cache import Cache
from caseloop.services.llm.model import Model
from caseloop.services.llm.protocols import Reply, Request
from caseloop.services.llm.replies import InvalidReply, parse_reply
from caseloop.services.llm.schema import schema_of
from caseloop.services.llm.transport import Overflow, TooLong, Transport
from caseloop.services.llm.truncation import may_be_cut, padded, was_cut
from caseloop.text.comments import without_comments

T = TypeVar("T", bound=msgspec.Struct)

_ATTEMPTS = 3
_ECHOED = 2000  # characters of an invalid reply that the model is shown again
_BYTES_A_TOKEN = 4
_SHORTEST_KEY = 12  # anything shorter is a dummy for a local server, and may well be a word of the reply
# Some servers accept a schema as a parameter and then ignore it, so the prompt states it too.
_FORMAT = "Answer with one JSON object and nothing else. It must fit this JSON Schema:"
_REPAIR = "Your reply {}. Answer again, with only the JSON object."

_read_whole: dict[tuple[str, str], list[tuple[int, int]]] = {}  # by address and model


class Client:
    """It adds what it pays to the call's `spend`, whether or not the reply is of any use."""

    def __init__(self, model: Model, call: Call) -> None:
        self.parameters = model.parameters
        self.answered: list[str] = []  # the digest of each request
        self._model, self._call = model, call
        self._endpoint = model.endpoint()
        self._transport = Transport(model, self._endpoint)
        self._cache = Cache(model.folder)

    def ask(self, prompt: str, material: Mapping[str, object], kind: type[T], sample: int = 0) -> T:
        """Return the answer to the named `prompt`. `material` goes as JSON, so none passes for our words."""
        request = self._request(prompt, material, kind)
        key = self._key(request, sample)
        with self._cache.turn(key):
            answer = None if self._call.fresh else self._cache.read(key, kind)
            if answer is None:
                self._cache.prepare()
                answer = self._fetch(request, kind)
                self._cache.write(key, answer)
        self.answered.append(key)
        return answer

    def forget(self, requests: Iterable[str]) -> None:
        """Drop cached answers that fitted their schema, and later proved worthless."""
        for key in requests:
            self._cache.remove(key)

    def _request(self, prompt: str, material: Mapping[str, object], kind: type) -> Request:
        schema = msgspec.json.encode(schema_of(kind, bounded=False)).decode()
        system = f"{without_comments(self._model.prompts[prompt])}\n\n{_FORMAT}\n{schema}"
        return Request(system, (msgspec.json.encode(_visible(msgspec.to_builtins(material))).decode(),), kind)

    def _key(self, request: Request, sample: int) -> str:
        model, own = self._model, self.parameters
        where = model.provider, self._endpoint.address, self._endpoint.query, model.name
        asked = request.system, request.turns, schema_of(request.kind)
        return digest_value((where, own.temperature, own.max_output_tokens, asked, sample))

    def _fetch(self, request: Request, kind: type[T]) -> T:
        name, question = self._model.name, request.turns[0]
        for _ in range(_ATTEMPTS):
            reply = self._transport.send(request)
            self._charge(request, reply)
            self._check_all_was_read(request, reply)
            text = self._endpoint.redact(reply.text, _SHORTEST_KEY)
            shown = self._transport.excerpt(text)
            if reply.is_refusal:
                raise StageError(
                    f"{name} refused to answer: {shown}. Check the case, or choose another model."
                )
            if reply.is_cut:  # a whole object in it may be only a draft
                raise TooLong(
                    f"{name}'s reply was cut off. Raise max_output_tokens "
                    f"(now {self.parameters.max_output_tokens}), or choose a model with more room."
                )
            try:
                if reply.is_void:
                    raise InvalidReply("does not fit the schema, as the server reports")
                return parse_reply(text, kind)
            except InvalidReply as error:
                problem = str(error)
            echo = text.strip()[-_ECHOED:] or "(nothing)"
            request = replace(request, turns=(question, echo, _REPAIR.format(problem)))
        raise StageError(
            f"{name} gave no valid reply in {_ATTEMPTS} tries. The last one {problem}. It was {shown}. "
            "Choose a stronger model, or a server that enforces JSON schemas."
        )

    def _check_all_was_read(self, request: Request, reply: Reply) -> None:
        read = reply.input_tokens or 0
        if not self._endpoint.is_hosted and may_be_cut(request, read) and self._proves_cut(request, read):
            message = (
                f"{self._endpoint.address} read only {read:,} tokens of a longer prompt. Give the model a "
                "larger context (in Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), or lower max_input_chars."
            )
            say_once(message)  # the stage may get by with smaller requests
            raise Overflow(message)

    def _proves_cut(self, request: Request, read: int) -> bool:
        """Test whether the server cut the prompt, unless it has read one at least as long in full."""
        size = len(request.system) + sum(map(len, request.turns))
        whole = _read_whole.setdefault((self._endpoint.address, self._model.name), [])
        if any(size <= characters and read <= tokens for characters, tokens in whole):
            return False
        longer = padded(request)
        with suppress(Overflow):  # a server that refuses what does not fit cuts nothing
            reply = self._transport.send(longer)
            self._charge(longer, reply)
            if reply.input_tokens and was_cut(read, reply.input_tokens):
                return True
        whole.append((size, read))
        return False

    def _charge(self, request: Request, reply: Reply) -> None:
        read = _tokens(reply.input_tokens, request.system, *request.turns)
        written = _tokens(reply.output_tokens, reply.text)
        cost = (read * self._model.input_price + written * self._model.output_price) / 1e6
        self._call.spend += Spend(tokens=read + written, cost=cost)


def _visible(material: object) -> object:
    """Remove HTML comments from every text, since nobody who reviewed it saw what they say."""
    if isinstance(material, dict):
        return {key: _visible(value) for key, value in material.items()}
    if isinstance(material, list | tuple):
        return [_visible(value) for value in material]
    return without_comments(material) if isinstance(material, str) else material


def _tokens(count: int | None, *texts: str) -> int:
    """Return the server's count of tokens, or else an estimate, so that a budget still runs out."""
    return count if count and count > 0 else sum(len(text.encode()) for text in texts) // _BYTES_A_TOKEN
