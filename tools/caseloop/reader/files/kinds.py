"""Which kind a file is, by its name, and the documents that it holds."""

from pathlib import Path

from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES
from caseloop.reader.files.document import Document, Unreadable
from caseloop.reader.files.markdown import read_markdown, read_rst
from caseloop.text.decoding import MEGABYTE, read_text

MAX_DOCUMENT_BYTES = 64 * MEGABYTE  # for the kinds that may hold pictures, or many tickets

RECORDS = (".jsonl", ".ndjson")
PLAIN = ("", ".md", ".markdown", ".txt", ".text", ".rst")
_MARKDOWN = (*PLAIN, ".mdown", ".mkd", ".mkdn", ".mdwn", ".mdx", ".qmd", ".rmd", ".mdoc", ".myst")
_HTML = (".html", ".htm", ".xhtml")
_TABLES = (".csv", ".tsv")
_TEMPLATES = (".erb", ".j2", ".jinja", ".jinja2", ".liquid", ".njk", ".tmpl")
_KNOWN = _MARKDOWN


def kind_of(path: Path) -> str:
    """The extension that tells the format: `.md` for `outage.html.md.erb`."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() or suffix if suffix in _TEMPLATES else suffix


def name_of(path: Path) -> str:
    """The file's name without the extensions that tell its format."""
    if path.suffix.lower() not in _TEMPLATES:
        return path.stem
    name = Path(Path(path.stem).stem)
    return name.stem if name.suffix.lower() in _HTML else name.name


def is_known(path: Path) -> bool:
    return kind_of(path) in (*_KNOWN, *RECORDS)


def holds_many(path: Path) -> bool:
    return kind_of(path) in (*RECORDS, *_TABLES, ".json")


def read_documents(path: Path) -> list[Document]:
    """A file of no known kind is read as Markdown."""
    try:
        return _read(path, kind_of(path))
    except InputError as error:
        raise Unreadable(str(error)) from None


def _read(path: Path, kind: str) -> list[Document]:
    text = read_text(path, MAX_CASE_BYTES)
    return [read_rst(text) if kind == ".rst" else read_markdown(text)]
