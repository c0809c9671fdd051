"""A document: one write-up as Markdown, with what its file knows about it."""

import msgspec

from caseloop.errors import InputError


class Document(msgspec.Struct, frozen=True):
    """`date` is ISO 8601, or empty. A ticket, which shares its file with others, has a `key`."""

    text: str
    title: str = ""
    date: str = ""
    key: str = ""
    url: str = ""


class Unreadable(InputError):
    """A file gives no document. That stops a read of the file alone, but not a read of its folder."""
