"""A write-up's Markdown, stored as what it adds to its plain sentences, so that no text is kept twice."""

import re
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

import msgspec

_SHORTEST = 12  # characters; a shorter span takes more room than the text that it stands for
_TRIED = 4  # places that begin alike, which bounds the time that repetitive text takes
_STRIDE = 32  # characters that are compared at once
_START = re.compile(r"\b\w+|[^\w\s]")


class TextLayout(msgspec.Struct, frozen=True):
    """Each of the `pieces` is literal text, or the start and length of a span of the sentences.

    `check` is the CRC-32 of the whole, which shows whether a sentence has been edited since.
    """

    pieces: tuple[str | tuple[int, int], ...]
    check: int

    def text(self, sentences: str) -> str:
        """Return the Markdown, or nothing if these are not the sentences that it was laid out on."""
        text = "".join(x if isinstance(x, str) else sentences[x[0] : x[0] + x[1]] for x in self.pieces)
        return text if _check(text) == self.check else ""


def layout_of(text: str, sentences: str) -> TextLayout:
    return TextLayout(tuple(filter(None, _pieces(text, sentences))), _check(text))


def _pieces(text: str, sentences: str) -> Iterator[str | tuple[int, int]]:
    places = cache(partial(_places, sentences))
    done = expected = position = 0
    while found := _START.search(text, max(position, done)):
        at, position = found.span()
        opening = text[at : at + _SHORTEST]
        following = sentences.find(opening, expected, expected + _STRIDE)  # the sentences are mostly in order
        if not (alike := [following] if following >= 0 else places().get(opening)):
            continue
        first = min(bisect_left(alike, expected), len(alike) - 1)
        length, start = max((_shared(text, at, sentences, x), x) for x in alike[first : first + _TRIED])
        if length >= _SHORTEST:
            yield from (text[done:at], (start, length))
            done, expected = at + length, start + length
    yield text[done:]


def _places(sentences: str) -> dict[str, list[int]]:
    """Return where each run of `_SHORTEST` characters starts a word or a mark."""
    places = defaultdict[str, list[int]](list)
    for word in _START.finditer(sentences):
        places[sentences[word.start() : word.start() + _SHORTEST]].append(word.start())
    return places


def _shared(one: str, at: int, other: str, start: int) -> int:
    """Return how many characters two texts have in common from these places on."""
    length, most = 0, min(len(one) - at, len(other) - start)
    while (stride := one[at + length : at + length + _STRIDE]) and other.startswith(stride, start + length):
        length += len(stride)
    while length < most and one[at + length] == other[start + length]:
        length += 1
    return length


def _check(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
