"""Answering a group of alerts before its sender gives up, and telling the chat what is new."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from functools import partial
from typing import NamedTuple

from caseloop.api import Diagnosis
from caseloop.errors import CaseloopError, StageError
from caseloop.formats.case import Query
from caseloop.server import message
from caseloop.server.alerts import Firing, digest, parse_notification
from caseloop.server.chat import Chat, Message
from caseloop.server.live import LiveGraph, LoadedGraph
from caseloop.server.told import Level

_PATIENCE = 20  # seconds; Grafana waits 30 for an answer
_MOST_NAMES = 200  # diagnosed for one notification
_MOST_RUNNING = 1000  # diagnoses that are under way, or wait for their turn

_log = logging.getLogger(__name__)


class _Outcome(NamedTuple):
    """A diagnosis of some alerts, or the `error` that prevented it. One that `is_late` may still come."""

    alerts: Firing
    diagnosis: Diagnosis | None = None
    error: str = ""
    is_late: bool = False


class Webhook:
    def __init__(self, live: LiveGraph, chat: Chat | None) -> None:
        self._live, self._chat = live, chat
        self._running: dict[Query, Future[Diagnosis]] = {}
        self._lock = threading.Lock()

    def answer(self, body: bytes, arrival: float) -> tuple[dict[str, object], int]:
        """Return the reply and its status. `arrival` is when the request came, by the monotonic clock."""
        group, loaded = parse_notification(body), self._live.current()
        firing, notes = group.firing, group.notes
        if chat := self._chat:
            chat.told.forget(group.resolved)
        if len(firing) > _MOST_NAMES:
            if chat:  # each repeat of the group takes up where the last one stopped
                firing.sort(key=lambda each: chat.told.least(each.identities))
            notes.append(
                f"{len(firing):,} names are firing. {_MOST_NAMES} are diagnosed each time they are sent."
            )
        started = [(each, self._start(each, loaded)) for each in firing[:_MOST_NAMES]]
        wait([future for _, future in started], arrival + _PATIENCE - time.monotonic())
        outcomes = [_outcome(*each) for each in started]
        self._tell(outcomes, loaded, [Message(note, [digest(group.group, note)]) for note in notes])
        for outcome, (alerts, future) in zip(outcomes, started, strict=True):
            if outcome.is_late:
                future.add_done_callback(partial(self._tell_late, alerts, loaded))
        diagnoses = [each.diagnosis for each in outcomes if each.diagnosis]
        failed = [{"id": each.alerts.query.id, "error": each.error} for each in outcomes if each.error]
        more = {key: value for key, value in (("failed", failed), ("notes", notes)) if value}
        if failed and not diagnoses:  # the sender tries again after a 5xx
            return {"error": failed[0]["error"], **more}, 502
        return {"diagnoses": diagnoses, **more}, 200

    def _start(self, alerts: Firing, loaded: LoadedGraph) -> Future[Diagnosis]:
        """Return the alerts' future diagnosis. A query that is still under way is not asked again."""
        query, future = alerts.query, Future[Diagnosis]()
        if alerts.is_monitoring_failure or not query.query:
            reason = message.MONITORING_FAILED if alerts.is_monitoring_failure else "The alert has no text."
            future.set_result(Diagnosis(query.id, abstained=True, missing=(reason,)))
            return future
        with self._lock:
            if query in self._running:
                return self._running[query]
            if len(self._running) >= _MOST_RUNNING:
                future.set_exception(StageError("Too many alerts are waiting for a diagnosis."))
                return future
            self._running[query] = future
        # A pool's threads would be joined at exit, so a model that hangs would keep the server alive.
        threading.Thread(target=self._diagnose, args=(query, loaded, future), daemon=True).start()
        return future

    def _diagnose(self, query: Query, loaded: LoadedGraph, future: Future[Diagnosis]) -> None:
        try:
            settle = partial(future.set_result, loaded.answer(query))
        except Exception as error:  # whatever is wrong with one alert, the others are answered
            _log.error(
                "No diagnosis of %r: %s", query.id, error, exc_info=not isinstance(error, CaseloopError)
            )
            settle = partial(future.set_exception, error)
        with self._lock:
            del self._running[query]
        settle()

    def _tell_late(self, alerts: Firing, loaded: LoadedGraph, future: Future[Diagnosis]) -> None:
        """Post a late diagnosis, unless its alerts have resolved in the meantime."""
        if self._chat and self._chat.told.any_known(alerts.identities):
            self._tell([_outcome(alerts, future)], loaded, [])

    def _tell(self, outcomes: list[_Outcome], loaded: LoadedGraph, notes: list[Message]) -> None:
        if not (chat := self._chat):
            return
        news = []
        for each in sorted(outcomes, key=lambda each: not (each.diagnosis and each.diagnosis.claimed)):
            if new := chat.told.claim(
                each.alerts.identities, Level.ANSWERED if each.diagnosis else Level.NAMED
            ):
                news.append(Message(_paragraph(each, loaded), new))
        new_notes = chat.told.claim((alert for note in notes for alert in note.alerts), Level.ANSWERED)
        if news or new_notes:
            chat.post([*news, *notes])


def _outcome(alerts: Firing, future: Future[Diagnosis]) -> _Outcome:
    if not future.done():
        return _Outcome(alerts, error=f"The diagnosis takes longer than {_PATIENCE} seconds.", is_late=True)
    if error := future.exception():
        return _Outcome(
            alerts, error=str(error) if isinstance(error, CaseloopError) else "An internal error."
        )
    return _Outcome(alerts, future.result())


def _paragraph(outcome: _Outcome, loaded: LoadedGraph) -> str:
    name = outcome.alerts.query.id
    if outcome.alerts.is_monitoring_failure:
        return message.monitoring_failed(name, outcome.alerts.rules)
    if outcome.diagnosis:
        return message.diagnosed(outcome.diagnosis, loaded.cases)
    return message.undiagnosed(name, is_late=outcome.is_late)
