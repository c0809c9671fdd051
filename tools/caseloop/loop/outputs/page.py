"""When a run's page is due. The door supplies what draws it, since pages are a layer above the loop."""

from collections.abc import Callable

import msgspec

from caseloop.build.code import digest_code
from caseloop.build.files import read_if_present
from caseloop.build.receipts import Spend, digest, digest_value, read_receipt, why_stale
from caseloop.build.workspace import Workspace
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.inputs import Inputs
from caseloop.loop.outputs.result import Result
from caseloop.loop.plan import Plan
from caseloop.loop.steps import STEPS


class Finished(msgspec.Struct, frozen=True):
    plan: Plan
    inputs: Inputs
    artifacts: Artifacts
    result: Result


Page = Callable[[Finished], bytes]


def refresh_page(run: Finished, page: Page, workspace: Workspace) -> None:
    layout, summary = run.plan.layout, run.result.summary
    receipts = (
        read_if_present(layout.iteration(number).receipt(step.stage)) or b""
        for number in range(1, summary.iterations + 2)  # the budget may have cut one more short
        for step in STEPS
    )
    shown = {
        "version": digest_code(page.__module__),
        "result": digest_value(summary),
        "stages": digest(b"".join(receipts)),
    }
    if why_stale(read_receipt(layout.page_receipt), shown, [layout.page]):
        workspace.commit(layout.page_receipt, shown, {layout.page: page(run)}, Spend())
