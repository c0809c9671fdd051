"""Reading a file of practice questions, and finding the case that each one names."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated

import msgspec

from caseloop.documents.secrets import masked
from caseloop.errors import InputError
from caseloop.formats.case import tidy
from caseloop.formats.document import check_version, convert, json_lines, parse_json
from caseloop.formats.questions import FORMAT_VERSION, Question
from caseloop.formats.roster import Identity
from caseloop.reader.query import observations
from caseloop.reader.records import refuse
from caseloop.text.decoding import MEGABYTE, read_text
from caseloop.text.terms import fold

MAX_BYTES = 64 * MEGABYTE

_SHAPE = 'Write one object a line, as {"case": "ID", "query": "what is seen"}.'
_OTHER_KEYS = {"file": "case", "question": "query", "queries": "query", "questions": "query"}


class _Line(msgspec.Struct):
    case: str | int | None
    query: str | list[str]
    round: Annotated[int, msgspec.Meta(ge=0)] = 0
    extra: bool = False


def read_questions(path: Path) -> list[tuple[str, Question]]:
    """Return each question after its place in the file. Its case is named as the file names it."""
    found, problems = list[tuple[str, Question]](), list[str]()
    for number, line in json_lines(read_text(path, MAX_BYTES)):
        if line.strip() in ("[", "{"):
            raise InputError(f"{path}: not JSON Lines. {_SHAPE}")
        if not line.lstrip().startswith(("#", "//")):
            place = f"{path}: line {number}"
            try:
                found += [(place, each) for each in _parse(line, place)]
            except InputError as error:
                problems.append(str(error))
    refuse(problems)
    return found


def as_query(text: str) -> str:
    """Return the text as the agent would be given it, with its secrets masked."""
    return observations(masked(tidy(text)))


class CaseNames:
    """What a person may call each case: its id, or its file with or without folders and ending."""

    def __init__(self, cases: Mapping[str, Identity]) -> None:
        self._ids = cases
        self._by_name: dict[str, dict[str, None]] = {}
        for case, identity in cases.items():
            for name in _names([case, identity.source]):
                self._by_name.setdefault(name, {})[case] = None

    def find(self, name: str) -> list[str]:
        """Return the ids that the name may mean. It may start with folders above those that were learnt."""
        if name in self._ids:
            return [name]
        found = (self._by_name.get(tail) for tail in _tails(name))
        return list(next(filter(None, found), ()))


def _names(paths: Iterable[str]) -> Iterator[str]:
    for tail in (tail for path in paths for tail in _tails(path)):
        yield from (tail, tail.removesuffix(PurePosixPath(tail).suffix))


def _tails(path: str) -> Iterator[str]:
    parts = fold(path).replace("\\", "/").split("/")
    return filter(None, ("/".join(parts[start:]) for start in range(len(parts))))


def _parse(line: str, place: str) -> list[Question]:
    try:
        raw = parse_json(line.rstrip().removesuffix(","), place)
    except InputError as error:
        raise InputError(f"{error} {_SHAPE}") from None
    if not isinstance(raw, dict):
        raise InputError(f"{place}: not an object. {_SHAPE}")
    fields = {key.strip().lower(): value for key, value in raw.items()}
    fields = {ours: fields[theirs] for theirs, ours in _OTHER_KEYS.items() if theirs in fields} | fields
    check_version(fields.get("format_version"), FORMAT_VERSION, place)
    if "case" not in fields or (isinstance(fields["case"], str) and not fields["case"].strip()):
        raise InputError(f'{place}: no "case". Give the id of a case, or null if no case explains it.')
    read = convert(fields, _Line, place)
    queries = list(map(as_query, [read.query] if isinstance(read.query, str) else read.query))
    if not queries or not all(queries):
        raise InputError(f'{place}: "query" is empty. Write what a person would ask.')
    case = None if read.case is None else tidy(str(read.case))
    return [Question(case, query, read.round, read.extra) for query in queries]
