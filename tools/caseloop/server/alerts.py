"""Alertmanager's webhook body, as queries."""

import hashlib
from functools import cached_property
from typing import NamedTuple

import jiter
import msgspec

from caseloop.errors import InputError
from caseloop.formats.case import Query
from caseloop.reader.query import Alert, WebhookBody, alerts_query, private
from caseloop.text.decoding import MEGABYTE
from caseloop.text.messages import counted

MOST_BYTES = 16 * MEGABYTE  # of a body that are read, which hold some 20,000 alerts
_MOST_ALERTS = 100  # of one name that make up its query


class Firing:
    """The firing alerts of one name. Their text is read only when it is needed."""

    def __init__(self, alerts: list[Alert]) -> None:
        self._alerts = alerts
        self.identities = frozenset(map(_identity, alerts))
        self.is_monitoring_failure = bool(alerts[0].monitoring_failure)

    @cached_property
    def query(self) -> Query:
        """The query's id is the alerts' name."""
        return Query(private(self._alerts[0].name) or "alert", alerts_query(self._alerts[:_MOST_ALERTS]))

    @property
    def rules(self) -> list[str]:
        """Grafana gives all failures of its monitoring two names, and puts each rule's own in a label."""
        names = dict.fromkeys(str((alert.labels or {}).get("rulename", "")) for alert in self._alerts)
        return [private(name) for name in list(names)[:_MOST_ALERTS] if name]


class Notification(NamedTuple):
    """One webhook's alerts. `group` identifies their group, and `notes` say which are missing from it."""

    firing: list[Firing]
    resolved: frozenset[bytes]
    group: bytes
    notes: list[str]


def parse_notification(data: bytes) -> Notification:
    """Read a body. One that is longer than `MOST_BYTES` is cut down to the alerts that come first."""
    notes = []
    try:
        if len(data) > MOST_BYTES:
            start = jiter.from_json(data[:MOST_BYTES], partial_mode=True)
            if isinstance(start, dict) and isinstance(start.get("alerts"), list):
                del start["alerts"][-1:]  # it may have lost its end
            body = msgspec.convert(start, WebhookBody)
            notes.append(f"The group is too large, so only its first {len(body.alerts):,} alerts were read.")
        else:
            body = msgspec.json.decode(data, type=WebhookBody)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"This is not Alertmanager's webhook body: {error}.") from None
    if isinstance(count := body.truncated_alerts, int) and count > 0:
        notes.append(f"The sender truncated this group, and left out {counted(count, 'more alert')}.")
    named: dict[tuple[str, bool], list[Alert]] = {}
    resolved = set()
    for alert in body.whole_alerts():
        if alert.is_firing:
            named.setdefault((alert.name, bool(alert.monitoring_failure)), []).append(alert)
        else:
            resolved.add(_identity(alert))
    return Notification(list(map(Firing, named.values())), frozenset(resolved), digest(body.group_key), notes)


def digest(*values: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).digest()


def _identity(alert: Alert) -> bytes:
    """Return a digest of an alert's labels and start. Its annotations may change while it fires."""
    return digest(alert.labels, alert.starts_at)
