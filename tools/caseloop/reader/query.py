"""A query, however it arrives: a sentence, a case file, a pasted log or an alert's payload."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from caseloop.errors import InputError
from caseloop.formats.case import query_part, tidy

MAX_LINES = 400

_LONG_LOG = 20_000  # characters: a shorter query is never condensed
_LONGEST_LINE = 1000
_PIECE = re.compile(r".{1,300}?(?:[.;]\s|。)|.{1,300}(?:\s|$)|.{300}")  # of a longer line
_VARYING = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{6,}\b|\d+", re.IGNORECASE)
_TROUBLE = re.compile(
    r"err|fail|fatal|panic|exception|crit|warn|denied|refused|time[d ]*out|kill|cannot|unable"
    r"|错误|錯誤|失败|失敗",
    re.IGNORECASE,
)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://\S+")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+")
# Labels that route an alert, and say nothing of what is wrong.
_ROUTING = frozenset({"alertname", "severity", "priority", "team", "owner", "receiver", "prometheus"})


class _Alert(msgspec.Struct):
    labels: dict[str, object] | None = None
    annotations: dict[str, object] | None = None
    status: object = None

    @property
    def is_firing(self) -> bool:
        return str(self.status).lower() != "resolved"


class _Webhook(msgspec.Struct, rename="camel"):
    alerts: list[_Alert]
    status: object = None
    common_labels: dict[str, object] | None = None
    common_annotations: dict[str, object] | None = None


def parse_query(text: str, source: str) -> str:
    """What was observed, given alone or as the query of a whole case file."""
    if not (query := query_part(text, source)):
        raise InputError(f"{source}: no observations to diagnose.")
    return observations(query)


def observations(query: str) -> str:
    """A query as plain lines. An ordinary one is unchanged, and one whose alerts are resolved is empty."""
    if (alerts := _alerts(query)) is not None:
        lines = (line for alert in alerts if alert.is_firing for line in _alert_lines(alert))
        query = tidy("\n".join(dict.fromkeys(filter(None, lines))))
    return _condensed(query) if len(query) > _LONG_LOG else query


def _alerts(query: str) -> list[_Alert] | None:
    """The alerts of a webhook's body, of the list that Alertmanager's API gives, or one alone."""
    if not query.startswith(("{", "[")):
        return None
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        hook = msgspec.json.decode(query, type=_Webhook)
        return [
            _Alert(
                (hook.common_labels or {}) | (alert.labels or {}),
                alert.annotations or hook.common_annotations,
                alert.status or hook.status,
            )
            for alert in hook.alerts
        ]
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        given = msgspec.json.decode(query, type=list[_Alert] | _Alert)
        alerts = given if isinstance(given, list) else [given]
        if alerts and all("alertname" in (alert.labels or ()) for alert in alerts):
            return alerts
    return None


def _alert_lines(alert: _Alert) -> Iterator[str]:
    labels = _plain(alert.labels or {})
    yield _WORD_BREAK.sub(" ", labels.get("alertname", ""))
    yield from _plain(alert.annotations or {}).values()
    yield from (value for key, value in labels.items() if key not in _ROUTING)


def _plain(fields: Mapping[str, object]) -> dict[str, str]:
    return {
        key: _URL.sub("", value).strip()
        for key, value in fields.items()
        if isinstance(value, str) and not key.startswith("__") and not key.lower().endswith("url")
    }


def _condensed(log: str) -> str:
    """The first and last of the lines that differ only in numbers. If too many are left, trouble is kept."""
    lines = [
        piece
        for line in log.split("\n")
        for piece in (_PIECE.findall(line) if len(line) > _LONGEST_LINE else [line])
    ]
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    for number, line in enumerate(lines):
        shape = _VARYING.sub("0", line).strip()
        first.setdefault(shape, number)
        last[shape] = number
    # Among equals, the lines that came last, nearest to the failure, are kept.
    shapes = sorted(first, key=lambda shape: (not _TROUBLE.search(shape), -last[shape]))[:MAX_LINES]
    kept = {first[shape] for shape in shapes}
    kept |= {
        last[shape] for shape in shapes[: MAX_LINES - len(kept)] if lines[last[shape]] != lines[first[shape]]
    }
    return "\n".join(lines[number] for number in sorted(kept)).strip()
