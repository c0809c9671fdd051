"""The loop on a corpus, for callers that need no doit."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from caseloop.config.settings import Iterations, Settings, checked
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.corrections import corrections_beside
from caseloop.loop.delivery import Delivery
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import CORPUS, Layout
from caseloop.loop.outputs.page import Page
from caseloop.loop.outputs.result import Result
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan, questions_file
from caseloop.loop.run import Run

AGAIN = "run the same command again"

_PATIENCE = 2


def learn(
    cases: Sequence[Case],
    folder: Path,
    settings: Settings | None = None,
    *,
    base_ckg: Path | None = None,
    retract: Collection[str] = (),
) -> Result:
    """Run or resume the loop on a corpus, silently, with `folder` as the run's folder.

    The result's `graph` is the best iteration's, and its `graphs` are those of all iterations.
    """
    plan = _plan(folder, settings or Settings(), base_ckg=base_ckg, retract=retract)
    return Run(plan, Terminal(), lambda *_: AGAIN, Inputs(plan, cases)).complete()


def learn_into(
    out: Path,
    data: Path | None,
    settings: Settings,
    terminal: Terminal,
    page: Page,
    *,
    base_ckg: Path | None,
    max_iters: int | str | None,
    retract: Collection[str],
    replaces: bool = False,
    questions: Path | None = None,
) -> tuple[Plan, Result]:
    """Run or resume the loop beside `out`, and copy the best graph there."""
    if data and os.path.realpath(data) == os.path.realpath(out):
        raise InputError(f"{out}: the graph would overwrite CASES. Give it another file.")
    if os.path.exists(out) and not out.is_file():  # noqa: PTH110 - Path.exists raises on some paths
        raise InputError(f"{out}: a folder or a device, not a regular file. Give the graph a file.")
    if max_iters is not None:
        loop = replace(settings.loop, max_iters=checked(max_iters, Iterations, "--max-iters"))
        settings = replace(settings, loop=loop)
    plan = _plan(Delivery.folder(out), settings, data=data, base_ckg=base_ckg, retract=retract)
    questions = questions_file(settings, questions, out)
    if os.path.realpath(questions) in map(os.path.realpath, filter(None, (out, data))):
        raise InputError(f"{questions}: the questions need a file of their own. Give them another.")
    plan = replace(plan, corrections=corrections_beside(out), questions=questions, replaces=replaces)
    delivery = Delivery(plan, out, terminal)
    return plan, Run(plan, terminal, lambda *_: AGAIN, delivery.inputs, page).complete(delivery.deliver)


def _plan(
    folder: Path,
    settings: Settings,
    *,
    data: Path | None = None,
    base_ckg: Path | None = None,
    retract: Collection[str] = (),
) -> Plan:
    """Return the plan of a corpus's run. It stops at a plateau, unless the settings say otherwise."""
    if not settings.loop.patience and "patience" not in settings.configured:
        settings = replace(settings, loop=replace(settings.loop, patience=_PATIENCE))
    return Plan(
        case_id="learn",
        run_id="",
        data=data,
        settings=settings,
        layout=Layout(folder, CORPUS),
        base_ckg=base_ckg,
        retract=tuple(sorted(set(retract))),
    )
