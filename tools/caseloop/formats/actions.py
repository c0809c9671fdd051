"""Action items: what a write-up says that the team will do about an incident."""

from collections.abc import Iterable

import msgspec

from caseloop.formats.document import convert
from caseloop.formats.graph import Entity
from caseloop.formats.record import is_record

KEY = "actions"  # of a record's entity. One that was learnt before actions were read lacks it.


class Action(msgspec.Struct, frozen=True, omit_defaults=True):
    """One follow-up, as the graph keeps it. `done` is None where the write-up does not say.

    `due` is ISO 8601 if it is a whole date, and is otherwise as it was written.
    """

    text: str
    done: bool | None = None
    owner: str = ""
    due: str = ""
    link: str = ""


class CaseAction(msgspec.Struct, frozen=True):
    """An action with its case's id, as commands and answers give it."""

    case: str
    text: str
    done: bool | None
    owner: str
    due: str
    link: str

    @property
    def line(self) -> str:
        """The text, with the owner, the date and the link where it does not already give them."""
        labelled = (("owner: ", self.owner), ("due: ", self.due), ("", self.link))
        facts = ", ".join(label + value for label, value in labelled if value not in self.text)
        return f"{self.text} ({facts})" if facts else self.text


def actions_of(record: Entity) -> list[CaseAction]:
    """Return the actions of a case's record, in the order in which they were written."""
    stored = convert(record.attributes.get(KEY, ()), tuple[Action, ...], f'entity "{record.id}": {KEY}')
    case = record.attributes["write_up"]["id"]
    return [CaseAction(case, *msgspec.structs.astuple(action)) for action in stored]


def record_entities(entities: Iterable[Entity]) -> dict[str, Entity]:
    """Return the entity of each case's record, by the case's id."""
    return {entity.attributes["write_up"]["id"]: entity for entity in filter(is_record, entities)}
