"""The zip archive that a Word or Excel file is, opened within limits."""

import io
import zipfile
from collections.abc import Mapping

from caseloop.documents.document import MAX_DOCUMENT_BYTES
from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how an encrypted file starts, and one in Office's old formats


def xml_parts(data: bytes, source: str, kind: str) -> dict[str, bytes]:
    """Return the archive's XML files by name. Pictures and other parts are never unpacked."""
    if data.startswith(COMPOUND_FILE):
        raise InputError(
            f"{source}: encrypted, or in Office's old format. Save it as {kind} with no password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        wanted = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in wanted) > MAX_DOCUMENT_BYTES:
            raise too_large(source)
        parts = {}
        for part in wanted:
            with archive.open(part) as file:
                parts[part.filename] = file.read(part.file_size)  # the stated size may be a lie
    if any(b"<!ENTITY" in content.replace(b"\0", b"") for content in parts.values()):
        raise InputError(
            f"{source}: defines XML entities, which could unpack past the limit of "
            f"{MAX_DOCUMENT_BYTES // MEGABYTE} MB. Open it, and save it again."
        )
    return parts


def packed(parts: Mapping[str, bytes]) -> io.BytesIO:
    """Return an archive of these parts, for a library to read."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data


def too_large(source: str) -> InputError:
    """Return the error for a small file that holds too much."""
    limit = MAX_DOCUMENT_BYTES // MEGABYTE
    return InputError(f"{source}: larger than the limit of {limit} MB when unpacked. Split it.")
