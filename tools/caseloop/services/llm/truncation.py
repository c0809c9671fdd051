"""Noticing that a server read only a part of a prompt. Ollama drops what does not fit, and answers anyway.

A count of tokens can only raise a suspicion, since tokenizers differ. The test is to ask again with a longer
prompt: a server that reads everything then counts more.
"""

import re

import msgspec

from caseloop.services.llm.protocols import Request

_SMALLEST_CONTEXT = 2000  # tokens; a lower count is more likely a server's own way of counting
_BYTES_A_TOKEN = 4.5  # more than a prompt with a schema in it averages
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")  # tokenizers seldom join two of these
_TOKENS_A_PIECE = 0.8
# Contexts, and the halves that some are cut to, are multiples of this, give or take a few special tokens.
_CONTEXT_STEP, _SPECIAL_TOKENS = 1024, 16
_PADDING_WORDS = 64


def may_be_cut(request: Request, tokens: int) -> bool:
    """Say whether the count is near the size of a usual context, or is low for the prompt's length."""
    steps = round(tokens / _CONTEXT_STEP)
    if steps > 0 and abs(tokens - steps * _CONTEXT_STEP) <= _SPECIAL_TOKENS:
        return True
    prompt = " ".join(" ".join((request.system, *request.turns)).split())
    expected = max(len(prompt.encode()) / _BYTES_A_TOKEN, len(_PIECE.findall(prompt)) * _TOKENS_A_PIECE)
    return _SMALLEST_CONTEXT <= tokens < expected


def padded(request: Request) -> Request:
    """Return the same request, with some words that mean nothing added to its material."""
    material = request.turns[0].rstrip().removesuffix("}")
    longer = f'{material}, "padding": "{"pad " * _PADDING_WORDS}"}}'
    return msgspec.structs.replace(request, turns=(longer, *request.turns[1:]))


def was_cut(tokens: int, padded_tokens: int) -> bool:
    """Say whether the padding went uncounted, which shows that the server reads no further.

    A count that has all but vanished is from a server that leaves out what it has cached, and shows nothing.
    """
    return tokens // 3 < padded_tokens < tokens + _PADDING_WORDS // 2
