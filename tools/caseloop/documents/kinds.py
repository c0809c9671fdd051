"""Which kind a file is, and the documents that it holds. Each kind's library is loaded when it is needed."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document, Unreadable
from caseloop.documents.secrets import masked
from caseloop.documents.strays import refuse_credentials, refuse_own_output
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, tidy
from caseloop.formats.columns import Columns
from caseloop.text.decoding import MEGABYTE, decode, read_bytes

RECORDS = (".jsonl", ".ndjson")
_TEXT = ("", ".txt", ".text")
PLAIN = (*_TEXT, ".md", ".markdown", ".rst")
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mkdn", ".mdwn", ".mdx", ".qmd", ".rmd", ".mdoc", ".myst")
_ASCIIDOC = (".adoc", ".asciidoc")
_MEDIAWIKI = (".wiki", ".mediawiki", ".wikitext")
_HTML = (".html", ".htm", ".xhtml")
_WEB_ARCHIVES = (".mhtml", ".mht")
_SPREADSHEETS = (".xlsx", ".xlsm")
_EXPORTS = (".csv", ".tsv", ".json", *_SPREADSHEETS)
_TEMPLATES = (".erb", ".j2", ".jinja", ".jinja2", ".liquid", ".njk", ".tmpl")
_TO_CONVERT = {
    ".doc": ".docx",
    ".odt": ".docx",
    ".rtf": ".docx",
    ".xls": ".xlsx",
    ".ods": ".xlsx",
    ".msg": ".eml",
}
_WITH_PICTURES = (*_MARKDOWN, *_HTML, *_WEB_ARCHIVES, *_EXPORTS, *_TO_CONVERT, ".docx", ".pdf", ".eml")
_KNOWN = frozenset({*RECORDS, *PLAIN, *_ASCIIDOC, *_MEDIAWIKI, *_WITH_PICTURES})
_WIKI_HEADING = re.compile(r"^(={2,5}) ?[^=\s][^=\n]*\1 *$", re.MULTILINE)
_OTHER_HEADING = re.compile(r"^#{1,6} .*\n\n|^```|^={4,}$", re.MULTILINE)


def kind_of(path: Path) -> str:
    """Return the extension that tells the format, such as `.md` for `outage.html.md.erb`."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() or suffix if suffix in _TEMPLATES else suffix


def name_of(path: Path) -> str:
    """Return the file's name without the extensions that tell its format."""
    if path.suffix.lower() not in _TEMPLATES:
        return path.stem
    name = Path(Path(path.stem).stem)
    return name.stem if name.suffix.lower() in _HTML else name.name


def is_known(path: Path) -> bool:
    """Tell whether a file of this kind may hold cases."""
    return kind_of(path) in _KNOWN


def holds_many(path: Path) -> bool:
    """Tell whether a file of this kind has a case in each of its records."""
    return kind_of(path) in (*RECORDS, *_EXPORTS)


def read_documents(path: Path, columns: Columns | None = None) -> list[Document]:
    """Return a file's documents, with credentials masked. A file of no known kind is read as Markdown."""
    kind = kind_of(path)
    try:
        data = read_bytes(path, MAX_DOCUMENT_BYTES if kind in _WITH_PICTURES else MAX_CASE_BYTES)
        found = _read_export(path, kind, data, columns) if kind in _EXPORTS else [_read(path, kind, data)]
        return list(map(_without_secrets, found))
    except Unreadable:
        raise
    except InputError as error:
        raise Unreadable(str(error)) from None
    except ImportError:
        raise
    except Exception as error:  # the libraries raise all manner of errors on a damaged file
        cause = masked(str(error))[:200]
        raise Unreadable(f"{path}: damaged, or not a {kind} file ({cause}). Save it again.") from None


def _without_secrets(document: Document) -> Document:
    # Tidying comes first, because a colour code may stand between a name and its value.
    tidied = {field: tidy(getattr(document, field)) for field in ("text", "title", "key", "reference")}
    changed = {field: safe for field, text in tidied.items() if (safe := masked(text)) != text}
    return replace(document, **changed, held_secret=True) if changed else document


def _read(path: Path, kind: str, data: bytes) -> Document:
    kind = _kind_of_doc(data) if kind == ".doc" else kind
    if kind == ".pdf":
        from caseloop.documents.pdf import read_pdf

        return read_pdf(data, str(path))
    if kind == ".docx":
        from caseloop.documents.word import read_word

        return read_word(data, str(path))
    if kind in _HTML:
        from caseloop.documents.html import read_html

        return read_html(_text(path, data), str(path))
    if kind in _WEB_ARCHIVES:
        from caseloop.documents.mail import read_web_archive

        return read_web_archive(data, str(path))
    if kind == ".eml":
        from caseloop.documents.mail import read_mail

        return read_mail(data, str(path), lambda name, content: _read(path, kind_of(Path(name)), content))
    if kind in _TO_CONVERT:
        raise Unreadable(f"{path}: {kind} files are not read. Save it as {_TO_CONVERT[kind]}.")
    from caseloop.documents.markdown import read_markdown, read_markup, read_plain, without_pictures

    has_pictures = kind in _MARKDOWN and b";base64," in data
    text = without_pictures(_text(path, data)) if has_pictures else ""
    if len(text or data) > MAX_CASE_BYTES:
        limit = MAX_CASE_BYTES // MEGABYTE
        raise Unreadable(f"{path}: larger than the limit of {limit} MB. Split or trim it.")
    text = text or _text(path, data)
    refuse_credentials(path, text)
    if read := _markup_reader(kind, text):
        return read_markup(text, lambda body: read(body, str(path)))
    return read_plain(text) if kind in _TEXT else read_markdown(text)


def _read_export(path: Path, kind: str, data: bytes, columns: Columns | None) -> list[Document]:
    if kind in _SPREADSHEETS:
        from caseloop.documents.spreadsheet import read_spreadsheet

        return read_spreadsheet(data, str(path), columns)
    if kind == ".json":
        from caseloop.documents.github import read_issues

        return read_issues(_text(path, data), str(path))
    from caseloop.documents.table import read_table

    return read_table(_text(path, data), str(path), columns)


def _markup_reader(kind: str, text: str) -> Callable[[str, str], Document] | None:
    """Return the reader of a markup other than Markdown. A wiki's page is often saved as .txt."""
    if kind == ".rst":
        from caseloop.documents.rst import read_rst

        return read_rst
    if kind in _ASCIIDOC:
        from caseloop.documents.asciidoc import read_asciidoc

        return read_asciidoc
    if kind in _MEDIAWIKI or (
        kind in _TEXT and len(_WIKI_HEADING.findall(text)) > len(_OTHER_HEADING.findall(text)) + 1
    ):
        from caseloop.documents.mediawiki import read_mediawiki

        return read_mediawiki
    return None


def _kind_of_doc(data: bytes) -> str:
    """Return what a .doc file really is. Wikis give that name to a web page, so that Word opens it."""
    start = data[:2000].lower()
    if start.startswith(b"pk"):
        return ".docx"
    if re.search(rb"(?m)^(?:mime-version|content-type):", start):
        return ".mhtml"
    return ".html" if b"<html" in start or b"<!doctype html" in start else ".doc"


def _text(path: Path, data: bytes) -> str:
    text = decode(data, str(path))
    refuse_own_output(path, text)
    return text
