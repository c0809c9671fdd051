"""Which kind a file is, by its name, and the documents that it holds."""

from pathlib import Path

from msgspec.structs import replace

from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document, Unreadable
from caseloop.documents.markdown import read_markdown, read_plain, read_rst
from caseloop.documents.strays import refuse_credentials, refuse_own_output
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, tidy
from caseloop.text.decoding import read_bytes, read_text
from caseloop.text.secrets import masked

RECORDS = (".jsonl", ".ndjson")
_TEXT = ("", ".txt", ".text")
PLAIN = (*_TEXT, ".md", ".markdown", ".rst")
_MARKDOWN = (*PLAIN, ".mdown", ".mkd", ".mkdn", ".mdwn", ".mdx", ".qmd", ".rmd", ".mdoc", ".myst")
_HTML = (".html", ".htm", ".xhtml")
_EXPORTS = (".csv", ".tsv", ".json")
_TEMPLATES = (".erb", ".j2", ".jinja", ".jinja2", ".liquid", ".njk", ".tmpl")
_TO_CONVERT = {".doc": ".docx", ".odt": ".docx", ".rtf": ".docx", ".xls": "CSV", ".xlsx": "CSV"}
_KNOWN = frozenset({*RECORDS, *_MARKDOWN, *_HTML, *_EXPORTS, *_TO_CONVERT, ".docx", ".pdf"})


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
    return kind_of(path) in _KNOWN


def holds_many(path: Path) -> bool:
    return kind_of(path) in (*RECORDS, *_EXPORTS)


def read_documents(path: Path) -> list[Document]:
    """Return a file's documents, with credentials masked. A file of no known kind is read as Markdown."""
    try:
        return list(map(_without_secrets, _read(path, kind_of(path))))
    except Unreadable:
        raise
    except InputError as error:
        raise Unreadable(str(error)) from None
    except ImportError:
        raise
    except Exception as error:  # the libraries raise all manner of errors on a damaged file
        raise Unreadable(
            f"{path}: damaged, or not a {kind_of(path)} file ({error}). Save it again."
        ) from None


def _text(path: Path, limit: int) -> str:
    text = read_text(path, limit)
    refuse_own_output(path, text)
    return text


def _without_secrets(document: Document) -> Document:
    # Tidying comes first, because a colour code may stand between a name and its value.
    tidied = {field: tidy(getattr(document, field)) for field in ("text", "title", "key", "reference")}
    changed = {field: safe for field, text in tidied.items() if (safe := masked(text)) != text}
    return replace(document, **changed, held_secret=True) if changed else document


def _read(path: Path, kind: str) -> list[Document]:
    if kind == ".pdf":
        from caseloop.documents.pdf import read_pdf

        return [read_pdf(read_bytes(path, MAX_DOCUMENT_BYTES), str(path))]
    if kind == ".docx":
        from caseloop.documents.word import read_word

        return [read_word(read_bytes(path, MAX_DOCUMENT_BYTES), str(path))]
    if kind in _HTML:
        from caseloop.documents.html import read_html

        return [read_html(_text(path, MAX_DOCUMENT_BYTES), str(path))]
    if kind in _EXPORTS:
        from caseloop.documents.tracker import read_issues, read_table

        return (read_issues if kind == ".json" else read_table)(_text(path, MAX_DOCUMENT_BYTES), str(path))
    if kind in _TO_CONVERT:
        raise Unreadable(f"{path}: {kind} files are not read. Save it as {_TO_CONVERT[kind]}.")
    text = _text(path, MAX_CASE_BYTES)
    refuse_credentials(path, text)
    if kind in _TEXT:
        return [read_plain(text)]
    return [read_rst(text) if kind == ".rst" else read_markdown(text)]
