"""A document: one write-up as Markdown, with what its file knows about it."""

import msgspec

from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE

MAX_DOCUMENT_BYTES = 64 * MEGABYTE  # for the kinds that may hold pictures, or many tickets


class Document(msgspec.Struct, frozen=True):
    """`title` is the one that the file states, and `fields` are its labelled values that may hold dates.

    A ticket, which shares its file with others, has a `key`, and is cited by its `reference`.
    `held_secret` tells that `read_documents` masked a credential in it.
    """

    text: str
    title: str = ""
    fields: tuple[tuple[str, str], ...] = ()
    key: str = ""
    reference: str = ""
    held_secret: bool = False


class Unreadable(InputError):
    """A file gives no document. That stops a read of the file alone, but not a read of its folder."""


class NotCases(Unreadable):
    """A file holds data of some other kind."""
