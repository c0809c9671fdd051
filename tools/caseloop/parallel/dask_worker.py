"""What a Dask worker keeps for each pass that it serves. Everything comes and goes as pickled bytes."""

import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

from caseloop.build.process import Interrupted, interrupted_by

_IDLE_SECONDS = 3600  # a coordinator that was killed never says that its pass is over


class _ServedPass:
    def __init__(self, start: bytes) -> None:
        self.start = pickle.loads(start)
        self.free: list[Callable[[Any], object]] = []  # each serves one thread at a time
        self.over = threading.Event()
        self.used = time.monotonic()


_passes: dict[str, _ServedPass] = {}


def begin(name: str, start: bytes) -> None:
    for other, served in list(_passes.items()):
        if time.monotonic() - served.used > _IDLE_SECONDS:
            _passes.pop(other, None)
    _passes[name] = _ServedPass(start)


def work(name: str, item: bytes) -> bytes | None:
    """Return the pickled result for an item, or None if its pass has not begun here or is over."""
    if (served := _passes.get(name)) is None:
        return None
    served.used = float("inf")
    try:
        with interrupted_by(served.over):
            try:
                function = served.free.pop()
            except IndexError:
                function = served.start()
            result = function(pickle.loads(item))
    except Interrupted:
        return None
    finally:
        served.used = time.monotonic()
    served.free.append(function)
    return pickle.dumps(result)


def end(name: str) -> None:
    """End a pass, and stop the commands that are still running for it."""
    if served := _passes.pop(name, None):
        served.over.set()
