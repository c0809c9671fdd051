"""A case's record: the entity that holds its write-up, by which the agent finds and cites it."""

import re
from collections.abc import Iterable
from itertools import groupby

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity
from caseloop.formats.layout import TextLayout, layout_of
from caseloop.formats.reading import Role, Sentence
from caseloop.text.comments import without_comments

_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]+")  # which may be far larger than all the text


class Section(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Neighbouring sentences with one heading and one role."""

    heading: str = ""
    role: Role = "story"
    text: tuple[str, ...]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """A case's write-up, as the graph keeps it. `taught` is its own query, once feedback has given it.

    A person says that the `confirmed` observations had this case's cause, and that the `rejected` did not.
    `practice` questions are ways to ask for this case. They never happened, so they are never evidence.
    `layout` turns the sentences back into the write-up as it was written.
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
    layout: TextLayout | None = None

    @property
    def text(self) -> str:
        """The write-up in Markdown. It is empty without a layout, and once a sentence has been edited."""
        return self.layout.text(_joined(self.sections)) if self.layout else ""

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return tuple(Sentence(text, each.role, each.heading) for each in self.sections for text in each.text)


def sections_of(sentences: Iterable[Sentence]) -> tuple[Section, ...]:
    return tuple(
        Section(heading=heading, role=role, text=tuple(each.text for each in run))
        for (heading, role), run in groupby(sentences, lambda each: (each.heading, each.role))
    )


def with_text(record: Record, report: str) -> Record:
    """Return the record with the report that its sentences are from, less its comments and pictures."""
    text = _PICTURE.sub("", without_comments(report)).strip()
    return msgspec.structs.replace(record, layout=layout_of(text, _joined(record.sections)))


def _joined(sections: Iterable[Section]) -> str:
    return " ".join(text for section in sections for text in section.text)


def is_record(entity: Entity) -> bool:
    return "write_up" in entity.attributes


def record_of(entity: Entity) -> Record:
    return convert(entity.attributes["write_up"], Record, f'entity "{entity.id}": write_up')


def records_in(entities: Iterable[Entity]) -> dict[str, Record]:
    """Return the records among the entities, by case id."""
    return {record.id: record for record in map(record_of, filter(is_record, entities))}
