"""What the checkpoints before the build refuse. Each function gives every fault that it finds."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from caseloop.verify.spec.model import Command, Spec
from caseloop.verify.spec.reading import is_markdown
from caseloop.verify.spec.wording import why_vague

_ID = re.compile("AC-[0-9]{1,9}")
_ALWAYS_TRUE = ("true", "/bin/true", "/usr/bin/true")


def faults_by_checkpoint(spec: Spec) -> dict[str, list[str]]:
    if spec.lane == "tiny":  # it has no gates, but what cannot be run is still refused
        return {"CP-3": [*_criteria_faults(spec), *_task_faults(spec)]}
    gates = {"CP-0": _root_cause_faults, "CP-1": _criteria_faults, "CP-2": _plan_faults}
    return {name: list(gate(spec)) for name, gate in gates.items()}


def still_needed(spec: Spec) -> str:
    """Return, in words, what a task with no spec still lacks."""
    needs = ["its root cause"] if spec.lane == "bug" and not spec.root_cause else []
    needs.append("its acceptance criteria, each with a command that verifies it")
    return ", and ".join(needs + ["its deliverable"] * (spec.lane == "full"))


def _root_cause_faults(spec: Spec) -> Iterator[str]:
    if spec.lane == "bug" and not spec.root_cause:
        where = 'under "## Root cause"' if is_markdown(spec.source) else 'as "root_cause"'
        yield (
            f"the bug lane needs a root cause before anything is built. Add it {where}, "
            'or set "lane: normal" if this is no bug.'
        )


def _criteria_faults(spec: Spec) -> Iterator[str]:
    if not spec.criteria and spec.lane != "tiny":
        where = "## Acceptance criteria" if is_markdown(spec.source) else "criteria"
        yield f'no criteria. List them under "{where}".'
    for number, criterion in enumerate(spec.criteria, 1):
        name = criterion.id if _ID.fullmatch(criterion.id) else f"criterion {number}"
        if name != criterion.id:
            found = f'the id "{criterion.id}"' if criterion.id else "no id"
            yield f"{name} has {found}. Give it one of the form AC-n, such as AC-{number}."
        if not criterion.text:
            yield f'{name} does not say what must hold. Add "criterion".'
        elif why := why_vague(criterion.text):
            yield (
                f'{name} cannot be false: "{criterion.text:.80}" {why}. '
                'Say what would be seen, as in "out.csv starts with a header row".'
            )
        if not criterion.verify:
            how = "Verify: `COMMAND`" if is_markdown(spec.source) else "verify: COMMAND"
            yield f'{name} has no verify method. Add "{how}", with a command that exits with 0 if it holds.'
        yield from _plainly_true(f"the verify method of {name}", criterion.verify)
        if criterion.accept != criterion.verify and not criterion.artifact:  # a missing artifact fails it
            yield from _plainly_true(f"the accept method of {name}", criterion.accept)
        if criterion.visual and not criterion.artifact:
            yield f'{name} is visual, so it needs an image. Name the file as its "artifact".'
    yield from _repeated("criteria", (criterion.id for criterion in spec.criteria if criterion.id))
    yield from _plainly_true('"integration"', spec.integration)
    yield from _plainly_true('"claims"', spec.claims)


def _plainly_true(what: str, command: Command) -> Iterator[str]:
    """Refuse a verifier that is `true`. Whether any other command tests the work cannot be known."""
    if command and command[0] in _ALWAYS_TRUE:
        yield (
            f"{what} cannot fail: `{shlex.join(command):.120}` exits with 0 whatever the work is like. "
            "Use a command that exits with 1 when the work is wrong."
        )


def _task_faults(spec: Spec) -> Iterator[str]:
    if spec.is_bare:
        yield 'no tasks. List the work under "tasks".'
    yield from _repeated("tasks", (task.id for task in spec.tasks))
    for task in spec.tasks:
        if task.deliverables:
            continue
        if spec.lane == "full":
            yield (
                f'{task.id} has no "deliverable", and an approval is given for one version of it. '
                f'Name the file or folder, as in "tasks: [{{id: {task.id}, deliverable: src}}]".'
            )
        elif spec.lane != "tiny" if task.run else not spec.criteria:
            yield f'{task.id} has no "deliverable". Name the file or folder that is to be checked.'


def _plan_faults(spec: Spec) -> Iterator[str]:
    yield from _task_faults(spec)
    known = {criterion.id for criterion in spec.criteria}
    for task in spec.tasks:
        for name in task.covers:
            if name not in known:
                yield f"{task.id} covers {name}, which is not a criterion. Correct it, or add the criterion."
    for criterion in spec.criteria:
        if not spec.covering(criterion):
            yield f'no task covers {criterion.id}. Add it to a task\'s "covers".'


def _repeated(kind: str, ids: Iterable[str]) -> Iterator[str]:
    for name, count in Counter(ids).items():
        if count > 1:
            yield f"{count} {kind} have the id {name}. Give each its own."
