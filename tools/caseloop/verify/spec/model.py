"""A verification spec: a task, the work that does it, and the criteria that say it is done."""

from typing import Literal

import msgspec

FORMAT_VERSION = 1

Command = tuple[str, ...]
Lane = Literal["tiny", "normal", "full", "bug"]


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """Without `run`, its deliverables are there already, and it need not name them."""

    id: str
    covers: tuple[str, ...] = ()
    run: Command = ()
    deliverables: tuple[str, ...] = ()
    deps: tuple[str, ...] = ()


class Criterion(msgspec.Struct, frozen=True, kw_only=True):
    """Its id may be bad and its `verify` empty: refusing those is a checkpoint's job, and is recorded."""

    id: str
    text: str
    verify: Command = ()
    accept: Command = ()
    artifact: str = ""
    visual: bool = False
    deps: tuple[str, ...] = ()


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    """Paths are relative to the current folder, where the commands run. `source` is the spec's own."""

    source: str
    task: str
    lane: Lane
    lane_reason: str
    root_cause: str = ""
    tasks: tuple[Task, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    claims: Command = ()
    integration: Command = ()
    fix: Command = ()
    timeout: float = 600

    @property
    def is_bare(self) -> bool:
        """Whether it only names the task."""
        return not (self.tasks or self.criteria)

    @property
    def deliverables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for task in self.tasks for name in task.deliverables))

    @property
    def verifiers(self) -> tuple[Command, ...]:
        own = (command for each in self.criteria for command in (each.verify, each.accept))
        return tuple(filter(None, (*own, self.integration, self.claims)))

    def covering(self, criterion: Criterion) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if criterion.id in task.covers)

    def deliverables_of(self, criterion: Criterion) -> tuple[str, ...]:
        own = dict.fromkeys(name for task in self.covering(criterion) for name in task.deliverables)
        return tuple(own) or self.deliverables
