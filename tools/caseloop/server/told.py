"""What the chat has been told about each alert, so that nothing is posted twice."""

import threading
from collections.abc import Collection, Iterable
from enum import IntEnum

_REMEMBERED = 200_000  # alerts


class Level(IntEnum):
    """An alert that was only named, because its diagnosis failed, is posted again once it has one."""

    UNTOLD = 0
    NAMED = 1
    ANSWERED = 2


class PostedAlerts:
    """Alerts are given by their identities. Any thread may use it."""

    def __init__(self) -> None:
        self._levels: dict[bytes, Level] = {}  # the alert that was seen longest ago comes first
        self._lock = threading.Lock()

    def least(self, alerts: Collection[bytes]) -> Level:
        with self._lock:
            return min(self._levels.get(alert, Level.UNTOLD) for alert in alerts)

    def any_known(self, alerts: Iterable[bytes]) -> bool:
        with self._lock:
            return any(alert in self._levels for alert in alerts)

    def claim(self, alerts: Iterable[bytes], level: Level) -> list[bytes]:
        """Raise the alerts to a level, and return those that were below it."""
        new = []
        with self._lock:
            for alert in alerts:
                if (before := self._levels.pop(alert, Level.UNTOLD)) < level:
                    new.append(alert)
                self._levels[alert] = max(before, level)
            while len(self._levels) > _REMEMBERED:
                del self._levels[next(iter(self._levels))]
        return new

    def forget(self, alerts: Iterable[bytes]) -> None:
        with self._lock:
            for alert in alerts:
                self._levels.pop(alert, None)
