"""Posting to a chat's webhook, once for each alert. The URL is a secret, so no message names it."""

import logging
import queue
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from urllib import request
from urllib.parse import urlsplit

import msgspec

from caseloop.api import CaseSummary, Diagnosis
from caseloop.errors import InputError
from caseloop.server.message import chat_message

_REMEMBERED = 50_000  # alerts
_MOST_WAITING = 200  # messages
_TIMEOUT = 10  # seconds

_log = logging.getLogger(__name__)


class Chat:
    """Messages go out on a thread of their own, so that a slow receiver delays no answer."""

    def __init__(self, url: str) -> None:
        self._url = _checked(url)
        self._told: dict[bytes, None] = {}  # the alert that was seen longest ago comes first
        self._lock = threading.Lock()
        self._waiting = queue.Queue[tuple[bytes, frozenset[bytes]]](_MOST_WAITING)
        threading.Thread(target=self._deliver, name="chat", daemon=True).start()

    def tell(
        self,
        answers: Sequence[tuple[Diagnosis, frozenset[bytes]]],
        cases: Callable[[], Mapping[str, CaseSummary]],
    ) -> None:
        """Each diagnosis comes with its alerts' identities, and is posted only if one of them is new."""
        news = [(diagnosis, new) for diagnosis, alerts in answers if (new := self._claim(alerts))]
        if not news:
            return
        claimed = frozenset[bytes]().union(*(new for _, new in news))
        message = msgspec.json.encode(chat_message([diagnosis for diagnosis, _ in news], cases()))
        try:
            self._waiting.put_nowait((message, claimed))
        except queue.Full:
            self._give_up(claimed, "too many messages are waiting for it")

    def forget(self, alerts: Iterable[bytes]) -> None:
        with self._lock:
            for alert in alerts:
                self._told.pop(alert, None)

    def wait(self) -> None:
        """Return once every message has been posted or given up."""
        self._waiting.join()

    def _claim(self, alerts: frozenset[bytes]) -> frozenset[bytes]:
        with self._lock:
            new = frozenset(alert for alert in alerts if alert not in self._told)
            for alert in alerts:
                self._told[alert] = self._told.pop(alert, None)
            while len(self._told) > _REMEMBERED:
                del self._told[next(iter(self._told))]
        return new

    def _deliver(self) -> None:
        # Without the handler of redirects, which would drop the message and report success.
        opener = request.OpenerDirector()
        for kind in (request.ProxyHandler, request.HTTPHandler, request.HTTPSHandler):
            opener.add_handler(kind())
        while True:
            message, alerts = self._waiting.get()
            post = request.Request(self._url, message, {"Content-Type": "application/json"})
            try:
                with opener.open(post, timeout=_TIMEOUT) as reply:
                    if reply.status >= 300:
                        self._give_up(alerts, f"it answered {reply.status}")
            except Exception as error:  # its text may quote the URL
                cause = getattr(error, "reason", error)
                self._give_up(alerts, getattr(cause, "strerror", None) or type(cause).__name__)
            self._waiting.task_done()

    def _give_up(self, alerts: frozenset[bytes], reason: str) -> None:
        self.forget(alerts)
        _log.warning("The --notify receiver got no message: %s. It is sent when the alert repeats.", reason)


def _checked(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = re.fullmatch("[!-~]+", url) and "@" not in parts.netloc and parts.port != 0
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            return url
    raise InputError("--notify takes the http:// or https:// URL of a chat's webhook, with no user name.")
