"""The word lists of text/tables/documents.toml, as patterns."""

import re
import unicodedata
from functools import cache

from caseloop.text.lexicon import phrases, table

_UNSPACED = "\u2e80"  # the scripts from here on write no space between words
_LATIN = "a-zà-ÿ"
_ASCII_LETTERS = "".join(each.lower() if each.isalpha() else " " for each in map(chr, range(128)))


@cache
def lists(section: str) -> dict[str, tuple[str, ...]]:
    """Return the phrases of each list in a section of the table."""
    return {name: phrases(text) for name, text in _table()[section].items()}


@cache
def pattern(section: str, *names: str) -> re.Pattern[str]:
    """Return a pattern for the phrases of the named lists, or of all, in text that `folded` has returned."""
    chosen = (phrase for name in names or lists(section) for phrase in lists(section)[name])
    longest_first = sorted(map(re.escape, chosen), key=len, reverse=True)
    spaced = "|".join(phrase for phrase in longest_first if phrase < _UNSPACED)
    unspaced = (phrase for phrase in longest_first if phrase >= _UNSPACED)
    return re.compile("|".join([f"(?<![{_LATIN}])(?:{spaced})(?![{_LATIN}])", *unspaced]))


def folded(text: str) -> str:
    """Return the text's words in lower case, without digits and punctuation."""
    if text.isascii():
        return " ".join(text.translate(_ASCII_LETTERS).split())
    return " ".join(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).lower()))


@cache
def _table() -> dict[str, dict[str, str]]:
    return table("documents")
