"""The roster in a graph's metadata: what each case is known by, and which case each correction is about."""

from collections.abc import Mapping

import msgspec

from caseloop.formats.document import convert

KEY = "roster"


class Identity(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What tells one incident from another, without its text.

    `title` and `digest` are digests of the title and the text, and `sample` has hashes of some word pairs.
    `key` is the id that a record or a ticket states. A ticket without one is `numbered` by its position.
    `place` is the file or folder that the case was read from, counted from the graph's folder. `origin` is a
    digest of that path, or of a folder above it that other cases came from.

    A correction's copy has the `id` that the case had then, and in `rival` how many percent of the text the
    most similar other case shared. Only an exact copy shares 100.
    """

    id: str = ""
    source: str = ""
    date: str = ""
    key: str = ""
    numbered: bool = False
    origin: str = ""
    place: str = ""
    rival: int = 0
    title: str = ""
    digest: str = ""
    sample: str = ""


class Subject(msgspec.Struct, frozen=True):
    """The case that a correction is about, as it was last seen. `case` is empty while it is gone."""

    case: str
    was: Identity


class Roster(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each case's identity by id, ignored ones too, and the subject of each name that a correction uses."""

    cases: dict[str, Identity] = {}
    subjects: dict[str, Subject] = {}


def roster_in(metadata: Mapping[str, object]) -> Roster:
    return convert(metadata.get(KEY, {}), Roster, f'the graph\'s "metadata.{KEY}"')
