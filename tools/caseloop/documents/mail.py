"""MIME: a saved e-mail, a browser's single-file page, and Confluence's "Export to Word"."""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.message import EmailMessage

from caseloop.documents.document import Document
from caseloop.documents.housekeeping import has_sections
from caseloop.documents.html import read_html
from caseloop.documents.markdown import as_typed
from caseloop.documents.titles import titled
from caseloop.errors import InputError
from caseloop.text.decoding import decode

_REPLY = re.compile(
    r"^(?:(?:re|fwd?|aw|wg|tr|回复|回覆|答复|转发|轉寄)\s*[:：]\s*|\[ext(?:ernal)?\]\s*)+", re.I
)
_SIGNATURE = re.compile(r"\n-- \n(?:.*\n?){0,10}\Z")
_WRITE_UPS = (".docx", ".pdf", ".md")
# Mail programs name the older and smaller of two character sets, and write in the larger.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "iso-8859-1": "cp1252",
}


def read_mail(data: bytes, source: str, read_attachment: Callable[[str, bytes], Document]) -> Document:
    """Return an e-mail under its subject. If it only introduces an attached write-up, that follows it."""
    message = _parsed(data)
    if message.get_content_subtype() == "encrypted" or "pkcs7-mime" in message.get_content_subtype():
        raise InputError(f"{source}: encrypted. Save a decrypted copy.")
    text = _body(message, source).text
    if not has_sections(text):
        text = "\n\n".join([text, *_attached(message, source, read_attachment)])
    subject = _REPLY.sub("", " ".join(str(message["subject"] or "").split()))
    text = titled(text, subject) if text.strip() else ""
    return Document(text, subject, (("sent", str(message["date"] or "")),))


def read_web_archive(data: bytes, source: str) -> Document:
    """Return the page in a MIME wrapper. The wrapper's subject and date are those of the export."""
    return _body(_parsed(data), source)


def _parsed(data: bytes) -> EmailMessage:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    # Mail servers may pad a line, and the library then misses the "=" that joins it to the next.
    data = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data)
    return email.message_from_bytes(data, policy=email.policy.default)


def _body(message: EmailMessage, source: str) -> Document:
    """Return the HTML version if there is one, as it has the tables and links."""
    if not (body := message.get_body(("html", "plain"))):
        return Document("")
    content, charset = body.get_payload(decode=True), body.get_content_charset("us-ascii")
    assert isinstance(content, bytes)
    with suppress(LookupError, UnicodeError):  # a sender that names the wrong one is read as a file is
        content = content.decode(_SUPERSETS.get(charset, charset)).encode()
    text = decode(content, source)
    if body.get_content_subtype() == "html":
        return read_html(text, source)
    text = _SIGNATURE.sub("", text)
    if str(body.get_param("format")).lower() == "flowed":
        text = re.sub(r" \n(?![\n>])", "" if str(body.get_param("delsp")).lower() == "yes" else " ", text)
    return Document(as_typed(text))


def _attached(message: EmailMessage, source: str, read: Callable[[str, bytes], Document]) -> Iterator[str]:
    for part in message.walk():
        if part.get_content_type() == "message/rfc822":
            yield _body(part.get_content(), source).text
        elif (name := part.get_filename("")).lower().endswith(_WRITE_UPS):
            content = part.get_payload(decode=True)
            yield read(name, content).text if isinstance(content, bytes) else ""
