"""Whether a hyphen at the end of a PDF's line belongs to the word, or was put there by the typesetter."""

import re
from functools import cache
from typing import Any

BREAK = "\ufdd3"  # a character that is kept for a program's own use, here to mark such a hyphen

_BROKEN = re.compile(rf"(?<![\w/.:@{BREAK}-])([^\W\d_]+){BREAK}([^\W\d_]+)(?![\w/-])")
_PREFIX = re.compile(r"^(?:mis|un|re|de|dis|pre|over|under|auto|micro|sub|inter)")
_SHORTEST_STEM = 5


def rejoined(text: str) -> str:
    """Return the text with each marked hyphen removed, or kept if it joins two words.

    The text's own spelling elsewhere decides first, and then a dictionary of English.
    """
    if BREAK not in text:
        return text
    words = set(re.findall(rf"[\w{BREAK}-]+", text.lower()))

    def is_word(word: str) -> bool:
        return word in words or word in _dictionary()

    def is_one_word(first: str, second: str) -> bool:
        whole = first + second
        if whole in words or f"{first}-{second}" in words:
            return whole in words
        stem = _PREFIX.sub("", whole)
        is_derived = len(stem) >= _SHORTEST_STEM and stem != whole and is_word(stem)
        # Two pieces that are no words are one that the dictionary lacks, perhaps of another language.
        return is_word(whole) or is_derived or not whole.isascii() or not (is_word(first) or is_word(second))

    def joined(found: re.Match[str]) -> str:
        is_one = found[2].islower() and not found[1].isupper() and is_one_word(found[1].lower(), found[2])
        return found[1] + found[2] if is_one else found[0]

    return _BROKEN.sub(joined, text).replace(BREAK, "-")


@cache
def _dictionary() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(language="en")
