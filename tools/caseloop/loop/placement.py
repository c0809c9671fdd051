"""Where a job's calls run, by the settings, the engines and the number of calls."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import LOCAL, LOCAL_CLUSTER, Settings
from caseloop.parallel.executors import Batches, Executor, InPlace, Item, Result, Threads, cores
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.loop.jobs import Job
    from caseloop.loop.parcel import Parcel

_MODEL_REQUESTS = 4
_LARGEST_BATCH = 32
_FEWEST_BATCHES = 32


class Placement(msgspec.Struct, frozen=True):
    """For work that calls the engines of these `stages`."""

    settings: Settings
    stages: Sequence[str]

    def executor(self, count: int, *, in_turn: bool = False) -> Executor:
        """`in_turn` is for calls that each need the last one's result."""
        most = 1 if in_turn else self.settings.concurrency(self.stages)
        engines = {self.settings.stage(stage).engine for stage in self.stages}
        if self.settings.uses_dask:
            from caseloop.parallel.cluster import Dask

            dask = Dask(self.settings.executor if self.settings.is_remote else None, most)
            # An offline call is quicker than a task's own overhead.
            size = min(count // _FEWEST_BATCHES, _LARGEST_BATCH) if engines == {"offline"} else 1
            return Batches(dask, size) if size > 1 else dask
        if count < 2 or most == 1 or self.settings.dry_run:
            return InPlace()
        if engines == {"offline"}:
            from caseloop.parallel.pool import MOST_PROCESSES, Cores

            return Cores(most or min(cores(), MOST_PROCESSES), count)
        return Threads(most or (cores() if engines == {"command"} else _MODEL_REQUESTS))

    def pack(self, job: "Job[Item, Result]") -> "Job[Item, Result]":
        """The job as it must be to run where `executor` puts it."""
        if not self.settings.uses_dask:
            return job
        if self.settings.executor == LOCAL_CLUSTER:
            return job.moved(replace(self.settings, folder=self.settings.folder.absolute(), executor=LOCAL))
        from caseloop.loop.parcel import Parcel

        # Whatever else the settings hold, such as another stage's login, stays here.
        return _Packed(job.moved(Settings()), Parcel(self.settings, self.stages))


class _Packed(msgspec.Struct, Generic[Item, Result], frozen=True):
    job: "Job[Item, Result]"
    parcel: "Parcel"

    @property
    def returns(self) -> type[Result]:
        return self.job.returns

    def moved(self, settings: Settings) -> "Job[Item, Result]":
        return self.job.moved(settings)

    def start(self, call: Call) -> Callable[[Item], Result]:
        call.scratch = None
        return self.moved(self.parcel.unpack()).start(call)
