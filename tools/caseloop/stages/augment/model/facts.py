"""What a language model is asked to find in a write-up. These types are the schema of its reply."""

from typing import Annotated, Literal

import msgspec

from caseloop.services.llm.schema import Name, Passage, Sentence, at_most


class Fact(msgspec.Struct, frozen=True):
    """Each fact has the write-up's own words for it. Its `names` are the model's, and are checked too."""

    quote: Sentence

    @property
    def names(self) -> tuple[str, ...]:
        return ()


class Thing(Fact, frozen=True):
    name: Name

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


class RootCause(Thing, frozen=True):
    """It is not `established` if the writer only suspects it."""

    quote: Passage
    established: bool = True


class CausalLink(Fact, frozen=True):
    cause: Name
    effect: Name
    kind: Literal["causes", "prevents", "enables"] = "causes"

    @property
    def names(self) -> tuple[str, ...]:
        return self.cause, self.effect


class Sign(Fact, frozen=True):
    observation: Name
    points_to: Name

    @property
    def names(self) -> tuple[str, ...]:
        return self.observation, self.points_to


class Remedy(Fact, frozen=True):
    """The kinds are in the order in which someone on call wants them."""

    kind: Literal["resolved", "mitigated", "advised", "failed"] = "resolved"


class FollowUp(Fact, frozen=True):
    """An action item. `owner`, `due` and `link` are copied from the write-up, or are empty."""

    status: Literal["done", "open", "unstated"] = "unstated"
    owner: Name = ""
    due: Name = ""
    link: Sentence = ""


class Day(Fact, frozen=True):
    day: Annotated[str, at_most(maxLength=10)]


class Facts(msgspec.Struct, frozen=True):
    """A model's reply. `title` and `date` are lists of one or none, so that a long report's parts add up."""

    root_causes: Annotated[tuple[RootCause, ...], at_most(maxItems=6)]
    links: Annotated[tuple[CausalLink, ...], at_most(maxItems=24)] = ()
    symptoms: Annotated[tuple[Thing, ...], at_most(maxItems=4)] = ()
    checks: Annotated[tuple[Fact, ...], at_most(maxItems=3)] = ()
    signs: Annotated[tuple[Sign, ...], at_most(maxItems=8)] = ()
    ruled_out: Annotated[tuple[Thing, ...], at_most(maxItems=8)] = ()
    fixes: Annotated[tuple[Remedy, ...], at_most(maxItems=6)] = ()
    action_items: Annotated[tuple[FollowUp, ...], at_most(maxItems=24)] = ()
    title: Annotated[tuple[Thing, ...], at_most(maxItems=1)] = ()
    date: Annotated[tuple[Day, ...], at_most(maxItems=1)] = ()
