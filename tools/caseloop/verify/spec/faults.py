"""What the checkpoints before the build refuse. Each function gives every fault that it finds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from caseloop.verify.spec.model import Spec

_ID = re.compile("AC-[0-9]{1,9}")


def root_cause_faults(spec: Spec) -> Iterator[str]:
    if spec.lane == "bug" and not spec.root_cause:
        yield 'the bug lane needs a root cause before anything is built. Add "root_cause" to the spec.'


def criteria_faults(spec: Spec) -> Iterator[str]:
    if not spec.criteria and spec.lane != "tiny":
        yield 'no criteria. List them under "criteria", or in a table under "## Acceptance criteria".'
    for number, criterion in enumerate(spec.criteria, 1):
        name = criterion.id if _ID.fullmatch(criterion.id) else f"criterion {number}"
        if name != criterion.id:
            found = f'the id "{criterion.id}"' if criterion.id else "no id"
            yield f"{name} has {found}. Give it one of the form AC-n, such as AC-{number}."
        if not criterion.text:
            yield f'{name} does not say what must hold. Add "criterion".'
        if not criterion.verify:
            yield f'{name} has no verify method. Add "verify": a command that exits with 0 if it holds.'
        if criterion.visual and not criterion.artifact:
            yield f'{name} is visual, so it needs an image. Name the file as its "artifact".'
    yield from _repeated("criteria", (criterion.id for criterion in spec.criteria if criterion.id))


def task_faults(spec: Spec) -> Iterator[str]:
    if not spec.tasks:
        yield 'no tasks. List the work under "tasks".'
    yield from _repeated("tasks", (task.id for task in spec.tasks))
    for task in spec.tasks:
        if not task.deliverables and (spec.lane != "tiny" or not task.run):
            yield f'{task.id} has no "deliverable". Name the file or folder that is to be checked.'


def plan_faults(spec: Spec) -> Iterator[str]:
    yield from task_faults(spec)
    known = {criterion.id for criterion in spec.criteria}
    for task in spec.tasks:
        for name in task.covers:
            if name not in known:
                yield f"{task.id} covers {name}, which is not a criterion. Correct it, or add the criterion."
    for criterion in spec.criteria if spec.tasks else ():
        if not spec.covering(criterion):
            yield f'no task covers {criterion.id}. Add it to a task\'s "covers".'


def _repeated(kind: str, ids: Iterable[str]) -> Iterator[str]:
    for name, count in Counter(ids).items():
        if count > 1:
            yield f"{count} {kind} have the id {name}. Give each its own."
