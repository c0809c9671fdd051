"""A case's record: the entity that holds its write-up, by which the agent finds and cites it."""

from collections.abc import Iterable
from itertools import groupby

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity
from caseloop.formats.reading import Role, Sentence


class Section(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Neighbouring sentences with one heading and one role."""

    heading: str = ""
    role: Role = "story"
    text: tuple[str, ...]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """`taught` is the case's own query, once feedback has given it.

    A person says that the `confirmed` observations had this case's cause, and that the `rejected` did not.
    `practice` questions are ways to ask for this case. They never happened, so they are never evidence.
    """

    id: str
    title: str = ""
    date: str = ""
    source: str = ""
    sections: tuple[Section, ...] = ()
    taught: str = ""
    confirmed: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    practice: tuple[str, ...] = ()

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return tuple(Sentence(text, each.role, each.heading) for each in self.sections for text in each.text)


def sections_of(sentences: Iterable[Sentence]) -> tuple[Section, ...]:
    return tuple(
        Section(heading=heading, role=role, text=tuple(each.text for each in run))
        for (heading, role), run in groupby(sentences, lambda each: (each.heading, each.role))
    )


def is_record(entity: Entity) -> bool:
    return "write_up" in entity.attributes


def record_of(entity: Entity) -> Record:
    return convert(entity.attributes["write_up"], Record, f'entity "{entity.id}": write_up')


def records_in(entities: Iterable[Entity]) -> dict[str, Record]:
    """By case id."""
    return {record.id: record for record in map(record_of, filter(is_record, entities))}
