"""Which verifiers a checkpoint runs, and on what."""

import msgspec
from msgspec.structs import replace

from caseloop.verify.spec.model import Command, Criterion, Spec


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One run of one verifier. It gives a row for each of its `criteria`.

    `label` is a criterion's id, "integration" or "claims". With `shows`, the artifact has to be there.
    """

    checkpoint: str
    label: str
    criteria: tuple[Criterion, ...]
    command: Command
    deliverables: tuple[str, ...]
    deps: tuple[str, ...] = ()
    artifact: str = ""
    visual: bool = False
    shows: bool = False

    @property
    def name(self) -> str:
        return f"{self.checkpoint}-{self.label}"


def with_default_criterion(spec: Spec) -> Spec:
    """Return a tiny spec that has no criteria with one added: that its deliverables exist."""
    if spec.lane != "tiny" or spec.criteria or not spec.deliverables:
        return spec
    command = ("ls", "-ld", "--", *spec.deliverables)
    criterion = Criterion(id="AC-1", text="The deliverables exist", verify=command, accept=command)
    tasks = tuple(replace(task, covers=(criterion.id,)) for task in spec.tasks)
    return replace(spec, tasks=tasks, criteria=(criterion,))


def checks_at(checkpoint: str, spec: Spec) -> list[Check]:
    if checkpoint == "CP-3v":
        return [_own(checkpoint, each, each.verify, spec) for each in spec.criteria]
    if checkpoint == "CP-5":
        return [replace(_own(checkpoint, each, each.accept, spec), shows=True) for each in spec.criteria]
    if checkpoint != "CP-4":
        return []
    if spec.integration:
        checks = [_shared("integration", spec.integration, spec)]
    else:
        again = (_own(checkpoint, each, each.verify, spec) for each in spec.criteria)
        checks = [replace(check, deliverables=spec.deliverables) for check in again]
    return checks + ([_shared("claims", spec.claims, spec)] if spec.claims and spec.lane == "full" else [])


def _own(checkpoint: str, criterion: Criterion, command: Command, spec: Spec) -> Check:
    return Check(
        checkpoint=checkpoint,
        label=criterion.id,
        criteria=(criterion,),
        command=command,
        deliverables=spec.deliverables_of(criterion),
        deps=criterion.deps,
        artifact=criterion.artifact,
        visual=criterion.visual,
    )


def _shared(label: str, command: Command, spec: Spec) -> Check:
    deps = tuple(dict.fromkeys(name for each in spec.criteria for name in each.deps))
    return Check(
        checkpoint="CP-4",
        label=label,
        criteria=spec.criteria,
        command=command,
        deliverables=spec.deliverables,
        deps=deps,
    )
