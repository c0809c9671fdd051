"""Per-case work as a plain value, which can be pickled and started anywhere."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, Protocol, Self, TypeVar

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import Settings
from caseloop.formats.case import Case
from caseloop.services.call import Call

Item = TypeVar("Item")
Result = TypeVar("Result")


class Movable(Protocol):
    def moved(self, settings: Settings) -> Self: ...

    def check(self) -> None: ...


class Job(msgspec.Struct, Generic[Item, Result], frozen=True):
    """A worker calls `begin(engine, *arguments, call)` once, and applies the result to each of its items."""

    engine: Movable
    begin: Callable[..., Callable[[Item], Result]]
    returns: type[Result]
    arguments: tuple[object, ...] = ()

    def moved(self, settings: Settings) -> Self:
        """Return the same job, with the settings of the place where it is to run."""
        return replace(self, engine=self.engine.moved(settings))

    def start(self, call: Call) -> Callable[[Item], Result]:
        self.engine.check()
        return self.begin(self.engine, *self.arguments, call)


class Runner(Protocol):
    """What the loop gives an engine to run its jobs with."""

    def map(self, job: Job[Item, Result], items: Mapping[str, Item]) -> dict[str, Result]: ...

    def fold(self, job: Job[tuple[Result, Case], Result], cases: Sequence[Case], start: Result) -> Result: ...

    def forget(self) -> None: ...
