"""Finding the runbooks that a query names, by an alert's name or by its `runbook_url`."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from caseloop.formats.diagnosis import RULED_OUT
from caseloop.formats.runbook import Procedure, Runbook, Steps

_MOST = 5
_FEWEST_IN_PROSE = 3  # words; a shorter name is too easily a part of some other sentence
_LONGEST_NAME = 12  # words
_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_A-Za-z0-9]+")
_IDENTIFIER = re.compile(
    r"[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)+|[A-Za-z0-9]*(?:[a-z][A-Z]|[A-Z]{2}[a-z])[A-Za-z0-9]*"
)
_POINTER = re.compile(
    r"(?:run|play)book(?:[ _-]?(?:url|link))?[\"'*]*\s*[:=]\s*[\"'<]*([^\s\"'<>|]+)", re.IGNORECASE
)
_NAMING = re.compile(r"\balert(?:[ _]?name)?[\"'*]*\s*[:=]\s*[\"']?([^\"',}\n]+)", re.IGNORECASE)
_PHRASE_END = re.compile(r"[:;,()\[\]{}|\"：，。]|\s[-–—]\s|\.(?:\s|$)")
_EXTENSION = re.compile(r"\.[a-z]{2,8}$")
_LINK_TEXT = re.compile(r"\[([^\[\]\n]+)\]\(([^()\s]*)\)")


class Runbooks:
    def __init__(self, books: Iterable[Runbook]) -> None:
        self._named: dict[str, list[tuple[Runbook, Procedure]]] = {}
        for book in books:
            for procedure in (each for each in book.procedures if each.steps):
                for key in filter(None, dict.fromkeys(map(_key, procedure.names))):
                    self._named.setdefault(key, []).append((book, procedure))

    def named_in(self, query: str) -> tuple[Steps, ...]:
        """Return the runbooks that the query points to, then those that it names, in its own order."""
        if not self._named:
            return ()
        query = "\n".join(line for line in query.split("\n") if not line.startswith(RULED_OUT))
        found = [each for address in _POINTER.findall(query) for each in self._at(address)]
        found += [
            each for name in _names(_POINTER.sub("", query)) for each in self._named.get(_key(name), ())
        ]
        found = list(dict.fromkeys(found))[:_MOST]
        found += [each for _, procedure in found for each in self._referred(procedure)]
        return tuple(
            Steps(book.id, book.title if own is book.procedures[0] else own.names[0], book.source, own.steps)
            for book, own in list(dict.fromkeys(found))[:_MOST]
        )

    def _at(self, address: str) -> list[tuple[Runbook, Procedure]]:
        """Return the runbooks at an address, by its section or file. Its folders decide between namesakes."""
        path, _, section = unquote(address).partition("#")
        parts = [_key(_EXTENSION.sub("", part)) for part in path.partition("?")[0].split("/") if part]
        parts = [part for part in parts if part not in ("index", "readme")]
        found = self._named.get(_key(section)) or self._named.get("".join(parts[-1:]), [])
        nearness = [len(set(parts) & set(map(_key, book.source.split("/")))) for book, _ in found]
        return [each for each, near in zip(found, nearness, strict=True) if near == max(nearness)]

    def _referred(self, procedure: Procedure) -> list[tuple[Runbook, Procedure]]:
        """Return the runbooks that one refers to, if it is no more than a line that says where to look."""
        links = _LINK_TEXT.findall(procedure.steps) if "\n" not in procedure.steps else []
        return [
            each for text, target in links for each in self._at(target) or self._named.get(_key(text), [])
        ]


def _names(query: str) -> Iterator[str]:
    """Yield each part of the query that may be a whole name. "Disk Full" is not one in "Disk Full Soon"."""
    yield from _NAMING.findall(query)
    for number, line in enumerate(query.split("\n")):
        yield from _IDENTIFIER.findall(line)
        for phrase in _PHRASE_END.split(line):
            words = _WORD.findall(phrase)
            if len(words) > 1 or not phrase.isascii() or number == 0:
                yield phrase
            yield from _runs(words)


def _runs(words: list[str]) -> Iterator[str]:
    for start in (n for n in range(len(words)) if n == 0 or not words[n - 1][0].isupper()):
        for end in range(min(start + _LONGEST_NAME, len(words)), start + _FEWEST_IN_PROSE - 1, -1):
            if end == len(words) or not words[end][0].isupper():
                yield "".join(words[start:end])


def _key(name: str) -> str:
    return "".join(_WORD.findall(name)).casefold()
