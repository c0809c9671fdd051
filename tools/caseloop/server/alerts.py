"""Alertmanager's webhook body, as queries."""

import hashlib
from typing import NamedTuple

import msgspec

from caseloop.errors import InputError
from caseloop.formats.case import Query
from caseloop.reader.query import observations

_MOST_NAMES = 20  # diagnosed for one notification


class _Alert(msgspec.Struct, rename="camel"):
    labels: dict[str, object] | None = None
    annotations: dict[str, object] | None = None
    status: str = ""
    starts_at: str = ""

    @property
    def identity(self) -> bytes:
        """Without the annotations, which may quote a reading that changes while the alert fires."""
        return hashlib.sha256(msgspec.json.encode((self.labels, self.starts_at), order="sorted")).digest()


class _Body(msgspec.Struct, rename="camel"):
    alerts: list[_Alert]
    status: str = ""
    common_labels: dict[str, object] | None = None
    common_annotations: dict[str, object] | None = None


class Firing(NamedTuple):
    """The firing alerts of one name. The query's id is that name."""

    query: Query
    identities: frozenset[bytes]


class Notification(NamedTuple):
    firing: tuple[Firing, ...]
    resolved: frozenset[bytes]


def parse_notification(data: bytes) -> Notification:
    try:
        body = msgspec.json.decode(data, type=_Body)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"This is not Alertmanager's webhook body: {error}.") from None
    named: dict[str, list[_Alert]] = {}
    resolved = set()
    for alert in body.alerts:
        alert.labels = (body.common_labels or {}) | (alert.labels or {})
        if (alert.status or body.status).lower() == "resolved":
            resolved.add(alert.identity)
        else:
            named.setdefault(str(alert.labels.get("alertname") or "alert"), []).append(alert)
    firing = (_firing(name, alerts, body) for name, alerts in list(named.items())[:_MOST_NAMES])
    return Notification(tuple(each for each in firing if each.query.query), frozenset(resolved))


def _firing(name: str, alerts: list[_Alert], body: _Body) -> Firing:
    own = msgspec.json.encode(msgspec.structs.replace(body, alerts=alerts)).decode()
    return Firing(Query(name, observations(own)), frozenset(alert.identity for alert in alerts))
