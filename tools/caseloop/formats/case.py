"""Cases: an expert's report, and the observations that an agent is shown."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from caseloop.errors import InputError
from caseloop.formats.document import convert, json_lines, parse_json
from caseloop.text.decoding import MEGABYTE, read_text
from caseloop.text.width import narrow

MAX_CASE_BYTES = 8 * MEGABYTE
MARKER = "E2E Test Query"

_MARKER_LINE = re.compile(
    r"^(?P<before>[^\n]*?)e2e[^\S\n]+test[^\S\n]+query(?![a-z0-9]|_+[a-z0-9])[*_]*"
    r"(?:[^\S\n]*[(（][^\n)）]*[)）])?(?P<after>[*_# \t]*[:：]?[*_]*)",
    re.IGNORECASE | re.MULTILINE,
)
_RULE_AT_END = re.compile(r"(?:^|\n)[ \t]*(?:-{3,}|\*{3,}|_{3,})\Z")
# Colour codes come with text pasted from a terminal, the rest with exports and joined files.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[mK]|[\x00\u200b\ufeff]")
_LINE_FILES = (".jsonl", ".ndjson")
_CASE_FILES = ("", ".md", ".markdown", ".txt", ".text", ".rst")
_TABLE_FILES = (".json", ".csv", ".tsv")  # would otherwise be learnt as one long report
_SHOWN_PROBLEMS = 20


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """One incident. `title` and `date` are given only where the file knows them better than its report."""

    id: str
    report: str
    query: str = ""
    root_causes: tuple[str, ...] = ()
    title: str = ""
    date: str = ""
    source: str = ""


class Query(msgspec.Struct, frozen=True):
    id: str
    query: str


class _Record(msgspec.Struct):
    id: str | int
    report: str
    query: str | None = None
    root_causes: list[str | int] | str | None = None


class _QueryRecord(msgspec.Struct):
    id: str | int
    query: str


def is_corpus(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _LINE_FILES


def read_case(path: Path, case_id: str | None = None, *, need_query: bool = True) -> Case:
    text = read_text(path, MAX_CASE_BYTES)
    return parse_case(text, case_id or path.stem, str(path), need_query=need_query)


def parse_case(text: str, case_id: str, source: str, *, need_query: bool = True) -> Case:
    text, marker = _find_marker(text, source)
    if not text:
        raise InputError(f"{source}: the file is empty. Write the expert's report in it.")
    if not marker:
        if need_query:
            raise InputError(
                f'{source}: no "{MARKER}" line. Put one between the report and the observations.'
            )
        return Case(case_id, text)
    report, query = _above(marker), _below(marker)
    if not report:
        raise InputError(f'{source}: the report is empty. Write it above the "{MARKER}" line.')
    if not query:
        raise InputError(f'{source}: the query is empty. Write the observations below the "{MARKER}" line.')
    return Case(case_id, report, query)


def read_cases(path: Path) -> tuple[Case, ...]:
    """The cases of a case file, a folder or a JSON Lines file. Any bad record fails the read."""
    problems: list[str] = []
    cases: dict[str, tuple[str, Case]] = {}
    for file in _case_files(path) if path.is_dir() else [path]:
        for source, case in _cases_in(file, problems):
            if case.id in cases:
                problems.append(f'{source}: the id "{case.id}" is taken by {cases[case.id][0]}. Rename one.')
            cases.setdefault(case.id, (source, case))
    _refuse(problems)
    if not cases:
        raise InputError(f"{path}: no cases found. Give .md or .txt write-ups, or JSON Lines records.")
    return tuple(case for _, case in cases.values())


def skipped_files(path: Path) -> list[Path]:
    """The files of a folder that `read_cases` passes over, because of their extension."""
    return sorted(set(_visible_files(path)) - set(_case_files(path))) if path.is_dir() else []


def read_queries(path: Path) -> tuple[Query, ...]:
    """The `id` and `query` of each JSON Lines record. Nothing else is read."""
    problems, queries = [], []
    for number, line in _records(path):
        source = f"{path}: line {number}"
        try:
            record = convert(parse_json(line, source), _QueryRecord, source)
            queries.append(Query(str(record.id), _required(record.query, "query", source)))
        except InputError as error:
            problems.append(str(error))
    _refuse(problems)
    if not queries:
        raise InputError(f'{path}: no records. Each line needs an "id" and a "query".')
    return tuple(queries)


def parse_query(text: str, source: str) -> str:
    """Observations given alone, or the query of a whole case file."""
    text, marker = _find_marker(text, source)
    if marker:
        text = _below(marker)
    if not text:
        raise InputError(f"{source}: no observations to diagnose.")
    return text


def tidy(text: str) -> str:
    """Text without the differences that only an editor or an input method makes."""
    lines = narrow(_INVISIBLE.sub("", text)).replace("\r\n", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip()


def _find_marker(text: str, source: str) -> tuple[str, re.Match[str] | None]:
    """The tidied text, and its one marker if it has any."""
    first_line = 1 + text.count("\n", 0, len(text) - len(text.lstrip()))
    text = tidy(text)
    markers = _markers(text)
    if len(markers) > 1:
        lines = " and ".join(str(first_line + text.count("\n", 0, marker.start())) for marker in markers[:2])
        raise InputError(f'{source}: "{MARKER}" is on lines {lines}. Keep one, before the observations.')
    return text, markers[0] if markers else None


def _markers(text: str) -> list[re.Match[str]]:
    """Lines that are the marker. One that only mentions it mid-sentence counts if there is no other."""
    found = list(_MARKER_LINE.finditer(text)) if "e2e" in text.lower() else []
    leading = [marker for marker in found if not any(map(str.isalpha, marker["before"]))]
    return leading or [marker for marker in found if marker["after"].strip("*_# \t") or _ends_line(marker)]


def _above(marker: re.Match[str]) -> str:
    """The report. Words before the marker on its own line are part of it, unless that line is a heading."""
    report = _RULE_AT_END.sub("", marker.string[: marker.start()].rstrip()).strip()
    lead = marker["before"].strip()
    if lead.startswith("#") or not any(map(str.isalpha, lead)):
        return report
    return f"{report}\n{lead.rstrip('-*_ ')}".strip()


def _below(marker: re.Match[str]) -> str:
    query = marker.string[marker.end() :].strip()
    return re.sub(r"\A(?:={3,}|-{3,})(?:\n|\Z)", "", query).strip()  # an underlined heading


def _ends_line(marker: re.Match[str]) -> bool:
    return marker.string[marker.end() : marker.end() + 1] in ("", "\n")


def _visible_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if not file.is_dir() and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def _case_files(folder: Path) -> list[Path]:
    return [file for file in _visible_files(folder) if file.suffix.lower() in _CASE_FILES + _LINE_FILES]


def _cases_in(file: Path, problems: list[str]) -> Iterator[tuple[str, Case]]:
    try:
        if file.suffix.lower() in _TABLE_FILES:
            raise InputError(f"{file}: give cases as JSON Lines, one object a line, in a .jsonl file.")
        if file.suffix.lower() not in _LINE_FILES:
            yield str(file), read_case(file, need_query=False)
            return
        records = _records(file)
    except InputError as error:
        problems.append(str(error))
        return
    for number, line in records:
        source = f"{file}: line {number}"
        try:
            yield source, _parse_record(line, source)
        except InputError as error:
            problems.append(str(error))


def _records(path: Path) -> Iterator[tuple[int, str]]:
    text = read_text(path)
    if re.match(r"\s*(?:\[|\{[ \t]*\n)", text):
        raise InputError(
            f"{path}: not JSON Lines. Write each record as one object on one line (`jq -c` does)."
        )
    return json_lines(text)


def _parse_record(line: str, source: str) -> Case:
    if len(line) > MAX_CASE_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_CASE_BYTES // MEGABYTE} MB for a case.")
    record = convert(parse_json(line, source), _Record, source)
    labels = [record.root_causes] if isinstance(record.root_causes, str) else record.root_causes or []
    return Case(
        _required(str(record.id), "id", source),
        _required(record.report, "report", source),
        tidy(record.query or ""),
        tuple(dict.fromkeys(_required(str(label), "root_causes", source) for label in labels)),
    )


def _required(text: str, key: str, source: str) -> str:
    if tidied := tidy(text):
        return tidied
    raise InputError(f'{source}: "{key}" is empty.')


def _refuse(problems: list[str]) -> None:
    if len(problems) > _SHOWN_PROBLEMS:
        problems = [*problems[:_SHOWN_PROBLEMS], f"… and {len(problems) - _SHOWN_PROBLEMS} more bad records."]
    if problems:
        raise InputError("\n".join(problems))
