"""What a Dask worker keeps for each pass that it serves. Everything comes and goes as pickled bytes."""

import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

from caseloop.build.process import Interrupted, interrupted_by

_IDLE_SECONDS = 3600  # a coordinator that was killed never says that its pass is over


class _Visit:
    def __init__(self, start: bytes) -> None:
        self.start = pickle.loads(start)
        self.free: list[Callable[[Any], object]] = []  # each serves one thread at a time
        self.over = threading.Event()
        self.used = time.monotonic()


_visits: dict[str, _Visit] = {}


def begin(name: str, start: bytes) -> None:
    for other, visit in list(_visits.items()):
        if time.monotonic() - visit.used > _IDLE_SECONDS:
            _visits.pop(other, None)
    _visits[name] = _Visit(start)


def work(name: str, item: bytes) -> bytes | None:
    """None if the pass has not begun here, or is over."""
    if (visit := _visits.get(name)) is None:
        return None
    visit.used = float("inf")
    try:
        with interrupted_by(visit.over):
            try:
                function = visit.free.pop()
            except IndexError:
                function = visit.start()
            result = function(pickle.loads(item))
    except Interrupted:
        return None
    finally:
        visit.used = time.monotonic()
    visit.free.append(function)
    return pickle.dumps(result)


def end(name: str) -> None:
    """Commands that are still running for the pass are stopped."""
    if visit := _visits.pop(name, None):
        visit.over.set()
