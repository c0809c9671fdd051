"""When a run's page is due. The door supplies what draws it, since pages are a layer above the loop."""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from caseloop.build.code import digest_code
from caseloop.build.files import read_if_present
from caseloop.build.receipts import Spend, digest, digest_value, read_receipt, why_stale
from caseloop.build.workspace import Workspace
from caseloop.errors import CaseloopError
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.inputs import Inputs
from caseloop.loop.outputs.result import Result
from caseloop.loop.plan import Plan
from caseloop.loop.steps import steps_of


class Finished(msgspec.Struct, frozen=True):
    plan: Plan
    inputs: Inputs
    artifacts: Artifacts
    result: Result


class Failed(msgspec.Struct, frozen=True):
    plan: Plan
    message: str


Page = Callable[[Finished | Failed], bytes]


def show_failure(run: Failed, page: Page, workspace: Workspace) -> None:
    """Replace the page of an earlier result, which no longer holds."""
    layout = run.plan.layout
    with suppress(CaseloopError, OSError):  # a full disk may be the very failure
        workspace.retire(layout.page)
        workspace.publish({layout.page: page(run)})


def refresh_page(run: Finished, page: Page, workspace: Workspace) -> None:
    layout, summary = run.plan.layout, run.result.summary
    receipts = (
        read_if_present(layout.iteration(number).receipt(step.stage)) or b""
        for number in range(1, summary.iterations + 2)  # the budget may have cut one more short
        for step in steps_of(run.plan)
    )
    shown = {
        "version": digest_code(page.__module__),
        "result": digest_value(summary),
        "stages": digest(b"".join(receipts)),
    }
    if why_stale(read_receipt(layout.page_receipt), shown, [layout.page]):
        workspace.commit(layout.page_receipt, shown, {layout.page: page(run)}, Spend())
