"""Noticing that a server read only a part of a prompt. Ollama drops what does not fit, and answers anyway."""

import re

_SMALLEST_CONTEXT = 1000  # a lower count is more likely a server's own way of counting
_CHARACTERS_A_TOKEN = 4.5  # more than a prompt with a schema in it averages
_HAN_A_TOKEN = 3  # more than any tokenizer averages
_SPECIAL_TOKENS = 2
_HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


def was_truncated(prompt: str, tokens: int) -> bool:
    """Whether `tokens` is fewer than the prompt has words, or is both a usual context size and too few."""
    if tokens < _SMALLEST_CONTEXT:
        return False
    han = len(_HAN.findall(prompt))
    words = _HAN.sub("", prompt).split()
    if tokens < len(words) + han / _HAN_A_TOKEN:
        return True
    is_round = any(abs(tokens - (1 << power)) <= _SPECIAL_TOKENS for power in range(10, 18))
    return is_round and tokens < len(" ".join(words)) / _CHARACTERS_A_TOKEN + han / 2
