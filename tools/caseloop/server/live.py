"""A graph that is kept ready to answer, and that follows its file."""

import ctypes
import gc
import logging
import threading
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

from caseloop import api
from caseloop.config.settings import Settings
from caseloop.engines.chosen import Engines
from caseloop.errors import CaseloopError
from caseloop.formats.case import Query
from caseloop.loop.dispatch.jobs import agent_job
from caseloop.memory.drafting import draft_query, write_draft
from caseloop.reader.query import parse_query
from caseloop.review.cases import Cases
from caseloop.review.groups import groups_of
from caseloop.review.searching import TextSearch
from caseloop.text.terms import Vocabulary

_AT_ONCE = 4  # calls to a model or a command, unless its concurrency is set
_M_ARENA_MAX = -8  # from glibc's malloc.h

_log = logging.getLogger(__name__)


class LoadedGraph:
    """One version of the graph, and the configured agent on it. Any thread may use it."""

    def __init__(self, graph: api.Graph, engines: Engines) -> None:
        self.graph, self._settings = graph, engines.settings
        self.vocabulary = Vocabulary(engines.glossary.groups)
        self._agent = agent_job(engines, graph).start(api.Call())
        # An agent that only computes is not written for threads, and would gain nothing from them.
        at_once = 1 if engines.is_free("agent") else engines.settings.concurrency(["agent"]) or _AT_ONCE
        self._turn = threading.Semaphore(at_once)

    def diagnose(self, text: str) -> api.Diagnosis:
        return self.answer(Query("query", parse_query(text, "query")))

    def draft(self, text: str) -> str:
        query = draft_query(text, "query")
        return write_draft(self.graph, text, query, self.answer(Query("query", query)), date.today())

    def answer(self, query: Query) -> api.Diagnosis:
        with self._turn:
            return self._agent(query).diagnosis

    @cached_property
    def cases(self) -> dict[str, api.CaseSummary]:
        return {case: self.review.summary(case) for case in sorted(self.review.causes)}

    @cached_property
    def groups(self) -> list[api.Group]:
        return groups_of(self.graph, self._settings)

    @cached_property
    def review(self) -> Cases:
        return Cases(self.graph)

    @cached_property
    def search(self) -> TextSearch:
        return TextSearch(self.review)


class LiveGraph:
    """A graph that follows its file. `problem` says why the newest version is not in use, if it is not."""

    def __init__(self, path: Path, settings: Settings) -> None:
        _share_one_heap()
        self.path, self.settings, self.problem = path, settings, ""
        self._engines = Engines(settings)
        self._loading = threading.Lock()
        self._version = self._version_on_disk()
        self._loaded = self._load()

    def current(self, *, wait: bool = False) -> LoadedGraph:
        """Return the graph. The first caller to see a new file loads it, and others get the old or `wait`."""
        if self._version != self._version_on_disk() and self._loading.acquire(blocking=wait):
            try:
                self._reload()
            finally:
                self._loading.release()
        return self._loaded

    def _reload(self) -> None:
        # Taken before reading, so that a write during the load is seen by the next request.
        if (version := self._version_on_disk()) == self._version:
            return
        try:
            self._loaded, self.problem = self._load(), ""
        except Exception as error:  # whatever is wrong with the new file, the old graph still answers
            self.problem = str(error) if isinstance(error, CaseloopError) else f"{self.path}: {error!r}"
            _log.warning("Still serving the last good graph. %s", self.problem)
        else:
            _log.info("Loaded %s again.", self.path)
        self._version = version
        _release_memory()

    def _load(self) -> LoadedGraph:
        return LoadedGraph(api.load_graph(self.path), self._engines)

    def _version_on_disk(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _share_one_heap() -> None:
    """Make all threads share one heap, or each that loads a graph would keep room for one."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _release_memory() -> None:
    """Give an old graph's memory back to the system, which glibc does only when it is asked."""
    gc.collect()
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)
