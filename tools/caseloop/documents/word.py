"""Word's .docx, by way of HTML."""

import html
import io
import re
import zipfile

import mammoth

from caseloop.documents.document import MAX_DOCUMENT_BYTES, Document
from caseloop.documents.html import read_html
from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of an encrypted document, and of an old .doc
_CODE_STYLES = ("Code", "Source Code", "HTML Preformatted", "Preformatted Text")
_CODE_SPAN_STYLES = ("Verbatim Char", "HTML Code", "Source Text")
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => p.title:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
        *(f"r[style-name='{name}'] => code" for name in _CODE_SPAN_STYLES),
        *(f"p[style-name='toc {level}'] => !" for level in range(1, 5)),
    ]
)


def read_word(data: bytes, source: str) -> Document:
    if data.startswith(_COMPOUND_FILE):
        raise InputError(f"{source}: encrypted, or in Word's old format. Save it as .docx with no password.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // MEGABYTE
            raise InputError(f"{source}: larger than the limit of {limit} MB when unpacked. Split it.")
        facts = archive.read("docProps/core.xml") if "docProps/core.xml" in archive.namelist() else b""
    converted = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_STYLE_MAP, convert_image=lambda _: [], include_embedded_style_map=False
    )
    document = read_html(converted.value, source)
    if document.title or not (title := re.search(r"<dc:title>([^<]+)<", facts.decode(errors="replace"))):
        return document
    return Document(document.text, html.unescape(title[1]))
