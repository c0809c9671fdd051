"""Where a job's calls run, by the settings, the engines' cost and the number of calls."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import LOCAL, LOCAL_CLUSTER, Settings
from caseloop.engines.chosen import Engines
from caseloop.engines.jobs import Item, Job, Result
from caseloop.loop.dispatch.bundle import Bundle
from caseloop.parallel.executors import Batches, Executor, InPlace, Threads, cores
from caseloop.services.call import Call

_MODEL_REQUESTS = 4
_LARGEST_BATCH = 32
_FEWEST_BATCHES = 32


class Workers(msgspec.Struct, frozen=True):
    """For work that calls the engines of these `stages`."""

    engines: Engines
    stages: Sequence[str]

    def executor(self, count: int, *, in_turn: bool = False) -> Executor:
        """Return where `count` calls run. `in_turn` is for calls that each need the last one's result."""
        settings, costs = self.engines.settings, set(map(self.engines.cost, self.stages))
        most = 1 if in_turn else settings.concurrency(self.stages)
        if settings.uses_dask:
            from caseloop.parallel.cluster import Dask

            # A call that only computes is quicker than a task's own overhead.
            size = min(count // _FEWEST_BATCHES, _LARGEST_BATCH) if costs == {"cpu"} else 1
            dask = Dask(settings.executor if settings.is_remote else None, most, count // max(size, 1))
            return Batches(dask, size) if size > 1 else dask
        if count < 2 or most == 1 or costs == {"nothing"}:
            return InPlace()
        if costs == {"cpu"}:
            from caseloop.parallel.pool import MOST_PROCESSES, Cores

            return Cores(most or min(cores(), MOST_PROCESSES), count)
        return Threads(most or (cores() if costs == {"time"} else _MODEL_REQUESTS))

    def pack(self, job: Job[Item, Result]) -> Callable[[Call], Callable[[Item], Result]]:
        """Return what starts the job where `executor` puts it."""
        settings = self.engines.settings
        if not settings.uses_dask:
            return job.start
        if settings.executor == LOCAL_CLUSTER:
            return job.moved(replace(settings, folder=settings.folder.absolute(), executor=LOCAL)).start
        # Whatever else the settings hold, such as another stage's login, stays here.
        return partial(_start_remotely, job.moved(Settings()), Bundle(self.engines, self.stages))


def _start_remotely(job: Job[Item, Result], bundle: Bundle, call: Call) -> Callable[[Item], Result]:
    call.scratch = None
    return job.moved(bundle.unpack()).start(call)
