"""Getting workers from a Dask cluster that grows with its work."""

from collections.abc import Callable
from typing import Any

_MOST_SHOWN = 500
_STARTING_SECONDS = 600  # a batch queue or a new virtual machine takes minutes
_NO_WORKER_HAS = {"caseloop-backlog": 1}


class Demand:
    """An adaptive cluster sizes itself by the tasks that wait. Ours are held back until a thread is free, so
    that a budget or a failure can stop them. Tasks of the same name, which no worker can run, wait instead.
    """

    def __init__(self, client: Any, task: Callable[..., object]) -> None:
        self._client, self._task = client, task
        self._waiting: list[Any] = []

    def show(self, count: int) -> None:
        count = max(min(count, _MOST_SHOWN), 0)
        while len(self._waiting) > count:
            self._waiting.pop().release()
        if more := range(count - len(self._waiting)):
            self._waiting += self._client.map(self._task, more, pure=False, resources=_NO_WORKER_HAS)


def patience(client: Any) -> float | None:
    """Return the seconds to wait for a first worker, if there is a reason to think that one will come."""
    import dask.config
    from dask.utils import parse_timedelta

    if configured := dask.config.get("distributed.scheduler.no-workers-timeout", None):
        return float(parse_timedelta(configured))
    return _STARTING_SECONDS if client.get_metadata("cluster-manager-info", None) else None
