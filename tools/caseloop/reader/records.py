"""JSON Lines: a case or a query on each line. Any bad record fails the read."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.documents.dates import date_in
from caseloop.documents.secrets import masked
from caseloop.documents.strays import refuse_own_output
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, Case, Query, tidy
from caseloop.formats.document import convert, json_lines, parse_json
from caseloop.reader.query import observations
from caseloop.text.decoding import MEGABYTE, read_text

_SHOWN_PROBLEMS = 20


class _Record(msgspec.Struct):
    """The last three may be a team's own keys, of any type."""

    id: str | int
    report: str
    query: str | None = None
    root_causes: list[str | int] | str | None = None
    title: object = None
    date: object = None
    source: object = None


class _QueryRecord(msgspec.Struct):
    id: str | int
    query: str


def read_records(
    path: Path, source: str, problems: list[str], held_secrets: set[Path] | None = None
) -> Iterator[tuple[str, Case]]:
    """Yield each good record with its place, and with credentials masked.

    `source` is what those that name none are cited as. `path` is added to `held_secrets` if it held any.
    """
    for place, line in _lines(path):
        try:
            written = _parse_record(line, place, source)
            case = _without_secrets(written)
            if case != written and held_secrets is not None:
                held_secrets.add(path)
            yield place, replace(case, query=observations(case.query))
        except InputError as error:
            problems.append(str(error))


def read_queries(path: Path) -> tuple[Query, ...]:
    """Return the `id` and `query` of each record. Nothing else is read."""
    problems, queries = [], []
    for place, line in _lines(path):
        try:
            record = convert(parse_json(line, place), _QueryRecord, place)
            query = masked(_required(record.query, "query", place))
            queries.append(Query(str(record.id), observations(query)))
        except InputError as error:
            problems.append(str(error))
    refuse(problems)
    if not queries:
        raise InputError(f'{path}: no records. Each line needs an "id" and a "query".')
    return tuple(queries)


def refuse(problems: list[str]) -> None:
    if len(problems) > _SHOWN_PROBLEMS:
        problems = [*problems[:_SHOWN_PROBLEMS], f"… and {len(problems) - _SHOWN_PROBLEMS} more bad records."]
    if problems:
        raise InputError("\n".join(problems))


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    text = read_text(path)
    refuse_own_output(path, text)
    if re.match(r"\s*(?:\[|\{[ \t]*\n)", text):
        raise InputError(
            f"{path}: not JSON Lines. Write each record as one object on one line (`jq -c` does)."
        )
    return ((f"{path}: line {number}", line) for number, line in json_lines(text))


def _parse_record(line: str, place: str, source: str) -> Case:
    if len(line) > MAX_CASE_BYTES:
        raise InputError(f"{place}: larger than the limit of {MAX_CASE_BYTES // MEGABYTE} MB for a case.")
    record = convert(parse_json(line, place), _Record, place)
    labels = [record.root_causes] if isinstance(record.root_causes, str) else record.root_causes or []
    return Case(
        _required(str(record.id), "id", place),
        _required(record.report, "report", place),
        tidy(record.query or ""),
        tuple(dict.fromkeys(_required(str(label), "root_causes", place) for label in labels)),
        _optional(record.title),
        date_in(_optional(record.date)),
        _optional(record.source) or source,
    )


def _without_secrets(case: Case) -> Case:
    texts = {field: masked(getattr(case, field)) for field in ("report", "query", "title", "source")}
    return replace(case, **texts, root_causes=tuple(dict.fromkeys(map(masked, case.root_causes))))


def _required(text: str, key: str, place: str) -> str:
    if tidied := tidy(text):
        return tidied
    raise InputError(f'{place}: "{key}" is empty.')


def _optional(value: object) -> str:
    return tidy(value) if isinstance(value, str) else ""
