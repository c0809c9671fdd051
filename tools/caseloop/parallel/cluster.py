"""Work on the workers of a Dask cluster. Nothing is loaded or started until there is an item."""

import asyncio
import atexit
import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.util import find_spec
from itertools import chain, islice
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, Generic

import msgspec

from caseloop import __version__
from caseloop.build.files import unique_name
from caseloop.build.notices import say_once
from caseloop.build.process import WAKE_SECONDS, Interpreters, raise_if_interrupted
from caseloop.errors import CaseloopError, InputError
from caseloop.parallel.demand import Demand, patience
from caseloop.parallel.executors import Item, Result, Start

PATIENCE_SECONDS = 10  # for a scheduler to answer, and for a cluster without workers to get one
_COUNT_SECONDS = 1  # how often the workers are counted
_FAREWELL_SECONDS = 2
_INSTEAD = "or set the executor to local"


class Dask(msgspec.Struct, frozen=True):
    """Without an `address`, a cluster is started on this machine. `most` caps the items under way.

    `expected` is about how many items will come, for a cluster that grows with its work.
    """

    address: str | None
    most: int | None = None
    expected: int = 0

    def map(self, start: Start[Item, Result], items: Iterable[Item]) -> Iterator[Result]:
        items = iter(items)
        if first := list(islice(items, 1)):
            cluster = _connect(self.address)
            with cluster.visit() as name, closing(_Pass(cluster, name, start)) as tasks:
                yield from tasks.run(chain(first, items), self.most, self.expected if self.address else 0)


def _worker_entry() -> Callable[..., tuple[str | None, Any]]:
    """Return the function that workers call. It is pickled by value, so it runs even without caseloop."""

    def enter(version: str, action: str = "", *arguments: object) -> tuple[str | None, Any]:
        from importlib import import_module

        try:
            found = getattr(import_module("caseloop"), "__version__", None)
        except ImportError:
            found = None
        if found != version or not action:
            return found, None
        return found, getattr(import_module("caseloop.parallel.dask_worker"), action)(*arguments)

    return enter


def _task() -> Callable[..., tuple[str, str | None, bytes | None]]:
    enter = _worker_entry()

    def caseloop(*arguments: object) -> tuple[str, str | None, bytes | None]:
        from distributed import get_worker

        return get_worker().address, *enter(*arguments)

    return caseloop


class _Cluster:
    """One connection, which all the passes of this process share until it ends."""

    def __init__(self, address: str | None) -> None:
        if find_spec("distributed") is None:
            raise InputError(
                'the dask executor needs Dask. Install caseloop\'s "dask" extra (pip install distributed), '
                f"{_INSTEAD}."
            )
        self._visits: set[str] = set()
        self._undo = ExitStack()
        atexit.register(self.close)
        self.address = address or self._start_local()
        from distributed import Client

        for name in ("distributed", "distributed.client", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module=r"distributed\b")
        try:
            self.client: Any = Client(self.address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # whatever answers at a wrong address can cause any error
            cause = "" if isinstance(error, OSError) else f" ({error!r:.200})"
            raise CaseloopError(
                f"no Dask scheduler answers at {self.address}{cause}. "
                f"Start it, correct the address, {_INSTEAD}."
            ) from None
        self.loop: asyncio.AbstractEventLoop = self.client.loop.asyncio_loop  # type: ignore[union-attr]
        self.loop.set_exception_handler(lambda *_: None)  # Dask's own coroutines complain when abandoned
        self._undo.callback(self.client.close, timeout=_FAREWELL_SECONDS)

    def close(self) -> None:
        for name in list(self._visits):
            self._end(name)
        with suppress(Exception):
            self._undo.close()

    @contextmanager
    def visit(self) -> Iterator[str]:
        name = unique_name("pass")
        self._visits.add(name)
        try:
            self.tell(None)
            yield name
        finally:
            self._end(name)

    def tell(self, workers: list[str] | None, *message: object) -> None:
        """Run a message on these workers, or on all. One that has just died is passed over."""
        with self.reaching():
            answers = self.client.run(
                _worker_entry(), __version__, *message, workers=workers, on_error="return"
            )
        for worker, answer in sorted(answers.items()):
            if not isinstance(answer, Exception):
                check_version(worker, answer[0])
            elif not isinstance(answer, OSError):
                raise CaseloopError(
                    f"the Dask worker {worker} cannot load the work: {answer!r:.200}. "
                    "Give it the same Python, Dask and caseloop as here."
                )

    def threads(self) -> int:
        with self.reaching():
            return sum(self.client.nthreads().values())

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            if self.client.status != "running":
                raise self.lost()
            yield
        except Exception as error:
            if isinstance(error, OSError) or self.client.status != "running":
                raise self.lost() from None
            raise

    def lost(self) -> CaseloopError:
        return CaseloopError(f"the Dask scheduler at {self.address} was lost. Start it again, {_INSTEAD}.")

    def _end(self, name: str) -> None:
        if self.client.status == "running":
            with suppress(Exception):
                ending = (_worker_entry(), __version__, "end", name)
                self.client.sync(self._tell_all, *ending, callback_timeout=_FAREWELL_SECONDS)
        self._visits.discard(name)

    async def _tell_all(self, *message: object) -> None:
        await self.client.run(*message, on_error="ignore")

    def _start_local(self) -> str:
        """Start a cluster and return its address. It has its own processes, so it never prints here."""
        folder = self._undo.enter_context(TemporaryDirectory(prefix="caseloop-", ignore_cleanup_errors=True))
        process = self._undo.enter_context(Interpreters()).start("caseloop.parallel.local_cluster", folder)
        assert process.stdout
        if not (address := process.stdout.readline().decode().strip()):
            raise CaseloopError(
                f"a local Dask cluster could not be started. Check that `dask scheduler` runs, {_INSTEAD}."
            )
        return address


def check_version(worker: str, found: str | None) -> None:
    if found != __version__:
        has = f"has caseloop {found}" if found else "has no caseloop"
        raise CaseloopError(f"the Dask worker {worker} {has}. Install caseloop {__version__} and restart it.")


class _Pass(Generic[Item, Result]):
    """A task holds only its item. A worker that lacks `start` hands the item back, and is then sent it.

    As a dependency of the tasks, `start` would draw them all to the first worker that had it.
    """

    def __init__(self, cluster: _Cluster, name: str, start: Start[Item, Result]) -> None:
        self._cluster, self._name, self._start = cluster, name, pickle.dumps(start)
        self._task = _task()
        self._demand = Demand(cluster.client, self._task)
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()
        self._running: dict[Future[Any], tuple[bytes, float]] = {}  # each item, and when it was sent
        self._begun: dict[str, float] = {}  # when each worker was sent `start`
        self._threads, self._counted, self._last_had_workers = 0, float("-inf"), time.monotonic()

    def run(self, items: Iterator[Item], most: int | None, left: int) -> Iterator[Result]:
        while True:
            raise_if_interrupted()
            if self._count_threads() and (self._running or not self._threads):
                with self._cluster.reaching():
                    self._demand.show(min(left, most or left) - len(self._running))
            room = max(min(self._threads, most or self._threads), 1) - len(self._running)
            for item in islice(items, max(room, 0)):
                self._submit(pickle.dumps(item))
            if not self._running:
                return
            try:
                future = self._finished.get(timeout=WAKE_SECONDS)
            except Empty:
                continue
            if (result := self._collect(future)) is not None:
                left -= 1
                yield pickle.loads(result)

    def close(self) -> None:
        for future in self._running:
            future.cancel()
        with suppress(Exception):  # the scheduler may be lost
            self._demand.show(0)

    def _submit(self, item: bytes, worker: str | None = None) -> None:
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        client = self._cluster.client

        # Off this thread: a result that is lost with its worker is waited for until it is made again.
        async def outcome() -> Any:
            return await client.submit(self._task, __version__, "work", self._name, item, pure=False, **where)

        future = asyncio.run_coroutine_threadsafe(outcome(), self._cluster.loop)
        self._running[future] = item, time.monotonic()
        future.add_done_callback(self._finished.put)

    def _collect(self, future: Future[Any]) -> bytes | None:
        from distributed import KilledWorker

        item, sent = self._running.pop(future)
        try:
            with self._cluster.reaching():
                worker, version, result = future.result()
        except CancelledError:
            raise self._cluster.lost() from None
        except KilledWorker:
            raise CaseloopError(
                "one call was under way on several Dask workers as they died. "
                "See their logs: they may need more memory."
            ) from None
        check_version(worker, version)
        if result is None:
            if self._begun.get(worker, sent) <= sent:
                self._cluster.tell([worker], "begin", self._name, self._start)
                self._begun[worker] = time.monotonic()
            self._submit(item, worker)
        return result  # type: ignore[no-any-return]

    def _count_threads(self) -> bool:
        """Count the workers' threads if that is due, and return whether it was."""
        if (now := time.monotonic()) - self._counted < _COUNT_SECONDS:
            return False
        had_threads, self._threads, self._counted = self._threads, self._cluster.threads(), now
        if had_threads or self._threads:
            self._last_had_workers = now
        elif now - self._last_had_workers > PATIENCE_SECONDS:
            with self._cluster.reaching():
                address, seconds = self._cluster.address, patience(self._cluster.client) or PATIENCE_SECONDS
            if now - self._last_had_workers > seconds:
                raise CaseloopError(
                    f"the Dask scheduler at {address} has had no worker for {seconds:g} s. "
                    f"Start one with `dask worker {address}`, {_INSTEAD}."
                )
            say_once(f"waiting up to {seconds:g} s for the Dask cluster at {address} to start a worker.")
        return True


_clusters: dict[str | None, _Cluster] = {}
_refusals: dict[str | None, tuple[float, CaseloopError]] = {}
_connecting = threading.Lock()


def _connect(address: str | None) -> _Cluster:
    """Return the shared connection. Threads that waited while another failed to connect share its error."""
    asked = time.monotonic()
    with _connecting:
        if address in _refusals and _refusals[address][0] > asked:
            raise _refusals[address][1]
        if address in _clusters and _clusters[address].client.status != "running":
            _clusters.pop(address).close()
        if address not in _clusters:
            try:
                _clusters[address] = _Cluster(address)
            except CaseloopError as error:
                _refusals[address] = time.monotonic(), error
                raise
        return _clusters[address]
