"""Cases from a file or a folder, each with its title, date and source."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from caseloop.documents.document import Document, NotCases, Unreadable
from caseloop.documents.folder import Skipped, files_in
from caseloop.documents.identity import Found, told_apart
from caseloop.documents.kinds import PLAIN, RECORDS, holds_many, is_known, kind_of, name_of, read_documents
from caseloop.documents.tickets import is_numbered
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, Case, parse_case, tidy
from caseloop.formats.columns import Columns
from caseloop.reader.file_cache import FileCache, Parsed
from caseloop.reader.query import observations
from caseloop.reader.records import read_records, refuse
from caseloop.text.decoding import MEGABYTE

_SHOWN_SKIPPED = 10


class Corpus(msgspec.Struct, frozen=True):
    """The cases of a file or folder. `skipped` lists failures first, and `named` ids come from file names.

    `keys` are those of the tickets, by id. The `numbered` tickets have none, and are named by position.
    """

    cases: tuple[Case, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    named: frozenset[str] = frozenset()
    keys: dict[str, str] = {}
    numbered: frozenset[str] = frozenset()
    held_secrets: tuple[Path, ...] = ()

    def key_of(self, case_id: str) -> str:
        """Return the id that a record or a ticket states for itself, or nothing."""
        return self.keys.get(case_id, "") if case_id in self.named else case_id

    @property
    def secret_notes(self) -> list[str]:
        advice = "It is masked in all that caseloop writes. Revoke it, and remove it from the file."
        return [f"{_as_text(str(file))} holds a credential. {advice}" for file in self.held_secrets]


def is_corpus(path: Path) -> bool:
    return path.is_dir() or holds_many(path)


def read_case(
    path: Path, case_id: str | None = None, *, need_query: bool = True, cache: FileCache | None = None
) -> Case:
    def parse() -> Parsed:
        return Parsed((Found(_only_case(path, need_query=need_query), str(path)),), False, ())

    (found,) = (
        cache.parsed(path, f"alone, {need_query}", parse) if cache and not holds_many(path) else parse()
    ).found
    return replace(found.case, id=case_id or found.case.id)


def _only_case(path: Path, *, need_query: bool) -> Case:
    document, *others = read_documents(path)
    if others:
        raise InputError(f"{path}: holds {len(others) + 1} tickets, and one case is needed here.")
    return _case(document, path, _as_text(path.name), need_query=need_query)


def read_cases(path: Path) -> tuple[Case, ...]:
    return read_corpus(path).cases


def read_corpus(
    path: Path, ignored: Collection[Path] = (), columns: Columns | None = None, cache: FileCache | None = None
) -> Corpus:
    """Return the cases of a file or a folder. The `ignored` files of a folder are neither read nor listed."""
    problems: list[str] = []
    secrets: set[Path] = set()
    if path.is_dir():
        found, skipped = _read_folder(path, ignored, problems, secrets, columns, cache)
    else:
        found, skipped = list(_read_file(path, _cited(path), problems, secrets, columns)), []
    named = told_apart(found, problems)
    refuse(problems)
    skipped.sort(key=lambda each: (not each.failed, each.path))
    if not found:
        advice = "Give write-ups (such as Markdown, HTML, .docx or PDF), a tracker's export, or JSON Lines."
        lines = [f"{path}: no cases found. {advice}", *(f"Skipped {x}" for x in skipped[:_SHOWN_SKIPPED])]
        raise InputError("\n".join(lines))
    return Corpus(
        tuple(each.case for each in named),
        tuple(skipped),
        frozenset(each.case.id for each in named if each.names),
        {each.case.id: each.key for each in named if each.key and not each.is_numbered},
        frozenset(each.case.id for each in named if each.is_numbered),
        tuple(sorted(secrets.difference(each.path for each in skipped))),
    )


def _read_folder(
    folder: Path,
    ignored: Collection[Path],
    problems: list[str],
    secrets: set[Path],
    columns: Columns | None,
    cache: FileCache | None,
) -> tuple[list[Found], list[Skipped]]:
    from caseloop.documents.housekeeping import why_no_incident

    files, skipped = files_in(folder)
    unwanted = set(map(os.path.realpath, ignored))
    files = [file for file in files if not unwanted or os.path.realpath(file) not in unwanted]
    skipped += [Skipped(file, "not a kind of file that holds cases") for file in files if not is_known(file)]
    files = list(filter(is_known, files))
    below = Counter(parent for file in files for parent in file.parents)
    found: list[Found] = []
    for file in files:
        relative = PurePosixPath(_as_text(file.relative_to(folder).as_posix()))
        try:
            parse = partial(_parse, file, relative, columns)
            # What an export gives depends on the settings, and on the files beside it.
            parsed = cache.parsed(file, str(relative), parse) if cache and not holds_many(file) else parse()
        except Unreadable as error:
            reason = str(error).removeprefix(f"{file}: ").removesuffix(".")
            skipped.append(Skipped(file, reason, failed=not isinstance(error, NotCases)))
            continue
        read = parsed.found
        problems += parsed.problems
        secrets.update([file] * parsed.held_secret)
        is_alone = below[file.parent] == 1
        if (
            not holds_many(file)
            and read
            and (what := why_no_incident(relative, read[0].case, is_alone=is_alone))
        ):
            skipped.append(Skipped(file, f"{what}, not an incident"))
        else:
            found += read
    return found, skipped


def _parse(file: Path, source: PurePosixPath, columns: Columns | None) -> Parsed:
    problems, secrets = list[str](), set[Path]()
    found = tuple(_read_file(file, source, problems, secrets, columns))
    return Parsed(found, bool(secrets), tuple(problems))


def _read_file(
    file: Path, source: PurePosixPath, problems: list[str], secrets: set[Path], columns: Columns | None
) -> Iterator[Found]:
    try:
        if kind_of(file) in RECORDS:
            records = read_records(file, str(source), problems, secrets)
            yield from (Found(case, place) for place, case in records)
            return
        for document in read_documents(file, columns):
            case = _case(document, file, str(source), need_query=False)
            if document.key:
                names = (case.id, f"{source.with_suffix('')}/{case.id}", f"{source}/{case.id}")
            else:
                names = (case.id, str(source.parent / case.id), str(source))
            if document.held_secret:
                secrets.add(file)
            is_plain = file.suffix.lower() in PLAIN
            yield Found(case, str(file), names, is_plain, document.key, is_numbered(document))
    except Unreadable:
        raise
    except InputError as error:
        problems.append(str(error))


def _case(document: Document, file: Path, source: str, *, need_query: bool) -> Case:
    # These are slow to import, and a run whose files are all in the cache needs none.
    from caseloop.documents.dating import find_date
    from caseloop.documents.titles import find_title
    from caseloop.reader import drafts

    if len(document.text) > MAX_CASE_BYTES:
        raise Unreadable(f"{file}: its text is larger than the limit of {MAX_CASE_BYTES // MEGABYTE} MB.")
    if not document.text.strip():
        raise Unreadable(f"{file}: the file is empty. Write the expert's report in it.")
    if document.key and not need_query:
        case = Case(document.key, tidy(document.text))
    else:
        case = parse_case(document.text, _as_text(name_of(file)), str(file), need_query=need_query)
    if drafts.is_draft(case.report):
        if drafts.is_unfinished(case.report):
            raise NotCases(f'{file}: an unfinished draft. To learn it, fill in its "{drafts.CAUSE}" section.')
        case = replace(case, report=drafts.own_part(case.report))
    path = "" if document.key else source  # an export's name says nothing of one ticket
    title = tidy(document.title) if document.key else find_title(case.report, tidy(document.title), path)
    date = find_date(case.report, title, path, document.fields)
    source = f"{source}, {document.reference}" if document.reference else source
    return replace(case, query=observations(case.query), title=title, date=date, source=source)


def _cited(file: Path) -> PurePosixPath:
    """Return how a lone file is cited: from the working folder, or else from the folder above its own."""
    full = Path(os.path.abspath(file))  # noqa: PTH100 - `resolve` would follow links
    start = Path.cwd() if full.is_relative_to(Path.cwd()) else full.parent.parent
    return PurePosixPath(_as_text(full.relative_to(start).as_posix()))


def _as_text(name: str) -> str:
    """Return a file's name as valid Unicode, which an id must be."""
    return name.encode(errors="replace").decode()
