"""Putting a report to a model in as many parts as it takes."""

from collections.abc import Iterator
from typing import TypeVar

import msgspec

from caseloop.services.llm.client import Client
from caseloop.services.llm.transport import TooLong
from caseloop.text.quotes import passages

T = TypeVar("T", bound=msgspec.Struct)

_SHORTEST = 400  # characters; if so little does not fit, the report is not what fills the context


def read_in_parts(client: Client, prompt: str, report: str, kind: type[T], **more: object) -> Iterator[T]:
    """Yield one answer, or if the request or its reply proves too long, one for each smaller part."""
    try:
        yield client.ask(prompt, {"report": report, **more}, kind)
    except TooLong:
        if len(report) < 2 * _SHORTEST:
            raise
        for part in filter(str.strip, passages(report, len(report) * 2 // 3)):
            yield from read_in_parts(client, prompt, part, kind, **more)
