"""A query, however it arrives: a sentence, a case file, a pasted log or an alert's payload."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import starmap

import msgspec

from caseloop.documents.secrets import masked, without_addresses
from caseloop.errors import InputError
from caseloop.formats.case import query_part, tidy
from caseloop.formats.runbook import POINTER
from caseloop.text.comments import without_comments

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
_RUNBOOK_KEY = re.compile(r"(?:run|play)book(?:_?(?:url|link))?", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:\w+://[^/\s]*+)?([^?#\s]*)(?:\?[^#\s]*)?(#\S+)?")
# Labels that route an alert, and say nothing of what is wrong.
_ROUTING = frozenset({"alertname", "severity", "priority", "team", "owner", "receiver", "prometheus"})
# These alerts carry the labels and annotations of the rule that they stand in for.
_FAILURES = ("DatasourceNoData", "DatasourceError")


class Alert(msgspec.Struct, rename="camel"):
    labels: dict[str, object] | None = None
    annotations: dict[str, object] | None = None
    status: object = None
    starts_at: object = None

    @property
    def name(self) -> str:
        return str((self.labels or {}).get("alertname") or "")

    @property
    def is_firing(self) -> bool:
        return str(self.status).lower() != "resolved"

    @property
    def monitoring_failure(self) -> str:
        """Grafana's name for it, if the alert fires only because its rule could not be evaluated."""
        reason = (self.annotations or {}).get("grafana_state_reason")
        return next((name for name in _FAILURES if name in (self.name, f"Datasource{reason}")), "")


class WebhookBody(msgspec.Struct, rename="camel"):
    alerts: list[Alert]
    status: object = None
    common_labels: dict[str, object] | None = None
    common_annotations: dict[str, object] | None = None
    group_key: object = None
    truncated_alerts: object = None

    def whole_alerts(self) -> list[Alert]:
        """Return the alerts, each with what the body says once for all of them."""
        return [
            Alert(
                (self.common_labels or {}) | (alert.labels or {}),
                alert.annotations or self.common_annotations,
                alert.status or self.status,
                alert.starts_at,
            )
            for alert in self.alerts
        ]


def parse_query(text: str, source: str) -> str:
    """Return what was observed, given alone or as the query of a whole case file."""
    if not (query := query_part(text, source)) or not without_comments(query).strip():
        raise InputError(f"{source}: no observations to diagnose.")
    return observations(query)


def observations(query: str) -> str:
    """Return a query as plain lines with nothing private in them. One whose alerts are resolved is empty."""
    alerts = _alerts(query)
    return _shortened(private(query).strip()) if alerts is None else alerts_query(alerts)


def alerts_query(alerts: Iterable[Alert]) -> str:
    """Return what the firing alerts say, each line once."""
    fields = dict.fromkeys(field for alert in alerts if alert.is_firing for field in _fields(alert))
    return _shortened(tidy("\n".join(dict.fromkeys(filter(None, starmap(_line, fields))))))


def private(text: str) -> str:
    """Return the text without credentials, e-mail addresses and HTML comments."""
    return without_addresses(masked(without_comments(text)))


def _alerts(query: str) -> list[Alert] | None:
    """Return the alerts of a webhook's body, of the list that Alertmanager's API gives, or one alone."""
    if not query.startswith(("{", "[")):
        return None
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(query, type=WebhookBody).whole_alerts()
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        given = msgspec.json.decode(query, type=list[Alert] | Alert)
        alerts = given if isinstance(given, list) else [given]
        if alerts and all("alertname" in (alert.labels or ()) for alert in alerts):
            return alerts
    return None


def _fields(alert: Alert) -> Iterator[tuple[str, str]]:
    if failure := alert.monitoring_failure:  # all else describes an incident that nobody has seen
        yield "state", failure
        return
    labels = ((key, value) for key, value in (alert.labels or {}).items() if key not in _ROUTING)
    for key, value in (("alertname", alert.name), *(alert.annotations or {}).items(), *labels):
        if isinstance(value, str) and not key.startswith("__") and not key.lower().endswith("url"):
            yield key, value
    if pointer := _runbook_of(alert):
        yield "runbook", POINTER + pointer


def _runbook_of(alert: Alert) -> str:
    """Return the end of the runbook's address, without its host and parameters, unless the name says it."""
    fields = (alert.labels or {}) | (alert.annotations or {})
    given = (str(value) for key, value in fields.items() if _RUNBOOK_KEY.fullmatch(key))
    address = _ADDRESS.fullmatch(next(given, "").strip())
    pointer = "/".join(address[1].strip("/").split("/")[-3:]) + (address[2] or "") if address else ""
    return "" if re.split("[/#]", pointer)[-1].removesuffix(".md").lower() == alert.name.lower() else pointer


def _line(key: str, value: str) -> str:
    """Return a field's value as a line. It is masked beside its key, which may show it to be a secret."""
    line = masked(f"{key}: {private(tidy(value))}").partition(": ")[2]
    line = _URL.sub("", line).strip()
    return _WORD_BREAK.sub(" ", line) if key == "alertname" else line


def _shortened(query: str) -> str:
    return _condensed(query) if len(query) > _LONG_LOG else query


def _condensed(log: str) -> str:
    """Return the first and last of each set of lines that differ only in numbers, keeping errors first."""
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
