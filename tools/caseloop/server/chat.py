"""Posting to a chat's webhook until it accepts. The URL is a secret, so no message names it."""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib import request
from urllib.parse import urlsplit

import msgspec

from caseloop.errors import InputError
from caseloop.server.told import PostedAlerts
from caseloop.services.retry_after import asked_wait

_LONGEST_MESSAGE = 3900  # characters; chats cut or split a message at 4,000
_MOST_WAITING = 1000  # messages
_TIMEOUT = 10  # seconds
_TRIES = 12  # with the waits below, they outlast an outage of three minutes
_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 0.5, 30, 3600  # seconds
_GRACE = 20  # seconds to send what is waiting, when the server stops
_SWITCHES = {"parse": "none"} | dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False)

_log = logging.getLogger(__name__)


class Message(NamedTuple):
    """A text for the chat, with the identities of the `alerts` that it tells of."""

    text: str
    alerts: list[bytes]


class _Refusal(NamedTuple):
    """Why a post failed. `status` is None without an answer, and `wait` is the seconds asked for."""

    reason: str
    status: int | None = None
    wait: float | None = None

    @property
    def is_transient(self) -> bool:
        return self.status is None or self.status in (408, 429) or self.status >= 500


class Chat:
    """Messages go out in order on a thread of their own, so that a slow receiver delays no answer."""

    def __init__(self, url: str) -> None:
        self.told = PostedAlerts()
        self._url = _checked(url)
        self._waiting: deque[Message] = deque()  # the first is the one being sent
        self._changed = threading.Condition()
        self._closing = threading.Event()
        # Without the handler of redirects, which would drop the message and report success.
        self._opener = request.OpenerDirector()
        for kind in (request.ProxyHandler, request.HTTPHandler, request.HTTPSHandler):
            self._opener.add_handler(kind())
        threading.Thread(target=self._run, name="chat", daemon=True).start()

    def post(self, paragraphs: Iterable[Message]) -> None:
        """Send the paragraphs in as few messages as hold them."""
        with self._changed:
            for message in _joined(paragraphs):
                if len(self._waiting) < _MOST_WAITING:
                    self._waiting.append(message)
                else:
                    self._give_up(message, "too many messages are waiting for it")
            self._changed.notify_all()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until every message has been posted or given up, and say whether that came about in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def close(self) -> None:
        """Send what is waiting. Messages are joined, because a rate limit may leave time for only a few."""
        with self._changed:
            waiting = list(self._waiting)
            self._waiting = deque([*waiting[:1], *_joined(waiting[1:])])
        self._closing.set()
        if not self.wait(_GRACE):
            _log.warning(
                "Stopping with messages that the --notify receiver never got: %d.", len(self._waiting)
            )

    def _run(self) -> None:
        while True:
            with self._changed:
                message = self._changed.wait_for(lambda: self._waiting)[0]
            self._deliver(message)
            with self._changed:
                self._waiting.popleft()
                self._changed.notify_all()

    def _deliver(self, message: Message) -> None:
        """Post a message, with retries.

        A rate limit uses up no try, as the next message would meet it too.
        """
        failures, backoff = 0, _FIRST_WAIT
        while refusal := self._send(message.text):
            failures += refusal.status != 429
            if not refusal.is_transient or failures == _TRIES:
                self._give_up(message, refusal.reason)
                return
            if backoff == _FIRST_WAIT:
                _log.warning(
                    "The --notify receiver has not taken a message: %s. Trying again.", refusal.reason
                )
            time.sleep(min(max(refusal.wait or 0, _FIRST_WAIT), _LONGEST_WAIT))
            if not refusal.wait:
                self._closing.wait(backoff - _FIRST_WAIT)
            backoff = min(backoff * 2, _LONGEST_BACKOFF)

    def _send(self, text: str) -> _Refusal | None:
        body = msgspec.json.encode({"text": text, **_SWITCHES})
        post = request.Request(self._url, body, {"Content-Type": "application/json"})
        try:
            with self._opener.open(post, timeout=_TIMEOUT) as reply:
                if reply.status < 300:
                    return None
                return _Refusal(f"it answered {reply.status}", reply.status, asked_wait(reply.headers))
        except Exception as error:  # its text may quote the URL
            cause = getattr(error, "reason", error)
            return _Refusal(getattr(cause, "strerror", None) or type(cause).__name__)

    def _give_up(self, message: Message, reason: str) -> None:
        self.told.forget(message.alerts)
        _log.warning("The --notify receiver got no message: %s. It is sent when the alert repeats.", reason)


def _joined(paragraphs: Iterable[Message]) -> Iterator[Message]:
    text, alerts = "", list[bytes]()
    for paragraph in paragraphs:
        if text and len(text) + len(paragraph.text) > _LONGEST_MESSAGE:
            yield Message(text.rstrip(), alerts)
            text, alerts = "", []
        text += f"{paragraph.text}\n\n"
        alerts += paragraph.alerts
    if text:
        yield Message(text.rstrip(), alerts)


def _checked(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = re.fullmatch("[!-~]+", url) and "@" not in parts.netloc and parts.port != 0
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            return url
    raise InputError("--notify takes the http:// or https:// URL of a chat's webhook, with no user name.")
