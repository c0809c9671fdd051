"""The case that each file of a folder gave, kept so that only a new or edited file is parsed again."""

from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from caseloop.build.cache import ContentCache
from caseloop.build.code import digest_code
from caseloop.build.receipts import digest_path, digest_value
from caseloop.documents.identity import Found
from caseloop.text.decoding import MAX_BYTES


class Parsed(msgspec.Struct, frozen=True):
    """What one file gave. Its text is masked."""

    found: tuple[Found, ...]
    held_secret: bool
    problems: tuple[str, ...]


class FileCache:
    """A key covers a file's content, its path and the parsers' code."""

    def __init__(self, path: Path) -> None:
        self._cache = ContentCache(path, Parsed)
        self._reports: dict[str, list[str]] = {}  # of each file that was asked for, by key

    def parsed(self, file: Path, source: str, parse: Callable[[], Parsed]) -> Parsed:
        """Return what the file gives. Whatever is wrong with a file is left for `parse` to say."""
        if not (key := self._key(file, source)):
            return parse()
        if key in self._cache:
            parsed = self._cache[key]
        else:
            parsed = parse()
            if not parsed.problems and key == self._key(file, source):  # or it was edited meanwhile
                self._cache[key] = parsed
        self._reports[key] = [each.case.report for each in parsed.found]
        return parsed

    def save(self, learnt: Collection[str]) -> None:
        """Keep the files whose reports are `learnt`, so that no copy is left of a case that is ignored."""
        self._cache.save(key for key, own in self._reports.items() if all(each in learnt for each in own))

    @staticmethod
    def _key(file: Path, source: str) -> str:
        try:
            if not file.is_file() or file.stat().st_size > MAX_BYTES:
                return ""
            return digest_value((digest_code("caseloop.reader.cases"), str(file), source, digest_path(file)))
        except (OSError, UnicodeError):  # a file's name need not be valid Unicode
            return ""
