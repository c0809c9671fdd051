"""Finding the answer in a model's reply, among its reasoning, drafts and remarks."""

import json
import re
from collections.abc import Collection
from typing import TypeVar

import msgspec

from caseloop.formats.document import without_nulls

T = TypeVar("T", bound=msgspec.Struct)

_TAG = "(?:think|thinking|reasoning)"
_OPENING = re.compile(rf"\s*<{_TAG}>", re.IGNORECASE)
_LANDMARK = re.compile(rf"""(?P<closing></{_TAG}>)|\{{\s*(?:["']|\w+\s*:)""", re.IGNORECASE)
# A tag that is spoken of stands in quotes, or in the middle of a sentence.
_MENTION = re.compile(r"""[`"']<[^>]*>[`"']| <[^>]*> [a-z]""")
_DECODER = json.JSONDecoder(strict=False)  # models leave line breaks in strings


class InvalidReply(Exception):
    """The message completes "the reply ...", and is shown to the model as well as the user."""


def parse_reply(text: str, kind: type[T]) -> T:
    """Return the reply's last answer. If that is invalid, an earlier draft does not stand in for it."""
    try:
        answer = msgspec.convert(
            without_nulls(_last_answer(text, kind.__struct_fields__)), kind, strict=False
        )
        msgspec.json.encode(answer)
    except msgspec.ValidationError as error:
        raise InvalidReply(f"does not fit the schema: {error}") from None
    except UnicodeError:
        raise InvalidReply("holds half of a surrogate pair") from None
    except RecursionError:
        raise InvalidReply("is nested too deeply") from None
    return answer


def _last_answer(text: str, keys: Collection[str]) -> object:
    """Return the last JSON object with one of the keys, after any reasoning.

    A tag in a string is only text.
    """
    if not text.strip():
        raise InvalidReply("is empty")
    answer: object = None
    problem = "holds no JSON object with the keys of the schema"
    is_thinking, position = bool(_OPENING.match(text)), 0
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["closing"]:
            if not _MENTION.match(text, max(landmark.start() - 1, 0)):
                answer, problem, is_thinking = None, "has no answer after its reasoning", False
            continue
        try:
            found, position = _DECODER.raw_decode(text, landmark.start())
        except ValueError as error:
            answer, problem = None, f"is not valid JSON: {getattr(error, 'msg', error)}"
            continue
        wrapped = found.values() if len(found) == 1 else ()
        for each in (*wrapped, found):
            if isinstance(each, dict) and any(key in each for key in keys):
                answer = each
    if is_thinking:
        raise InvalidReply("never ends its reasoning")
    if answer is None:
        raise InvalidReply(problem)
    return answer
