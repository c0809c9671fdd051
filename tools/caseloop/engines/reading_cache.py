"""Offline readings on disk, so that only a new or edited report is read again."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from caseloop.build.cache import ContentCache
from caseloop.build.code import digest_code
from caseloop.build.receipts import digest_value
from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.reader.runbooks import is_runbook
from caseloop.services import question_answering
from caseloop.stages.augment.merging.texts import WholeReading


class ReadingCache:
    """A reading's key covers its report, the glossary, and which `reader` it was, with its code."""

    def __init__(self, path: Path | None, glossary: Glossary, reader: str) -> None:
        code = path and digest_code(
            "caseloop.reader.report",
            is_runbook.__module__,
            question_answering.__name__,
            WholeReading.__module__,
        )
        self._reader = digest_value((glossary, code, reader))
        self._cache = ContentCache(path, WholeReading)
        self._kinds = ContentCache(path and path.with_name("kinds"), bool)

    def runbooks(self, cases: Sequence[Case]) -> set[str]:
        """Return the ids of the cases that are runbooks. That depends on a case's name too."""
        keys = {digest_value((self._reader, case)): case for case in cases}
        for key, case in keys.items():
            if key not in self._kinds:
                self._kinds[key] = is_runbook(case)
        self._kinds.save(keys)
        return {case.id for key, case in keys.items() if self._kinds[key]}

    def has(self, case: Case) -> bool:
        return self._key(case) in self._cache

    def reading(self, case: Case) -> WholeReading:
        return self._cache[self._key(case)]

    def add(self, readings: Mapping[str, WholeReading], cases: Sequence[Case]) -> None:
        """Keep the `readings`, which are by case id, and drop those that none of the `cases` has."""
        keys = {case.id: self._key(case) for case in cases}
        for name, reading in readings.items():
            self._cache[keys[name]] = reading
        self._cache.save(keys.values())

    def _key(self, case: Case) -> str:
        return digest_value((self._reader, case.report))
