"""The loop on cases in memory, for callers that need no doit."""

from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import CORPUS, Layout
from caseloop.loop.plan import Plan
from caseloop.loop.result import Result
from caseloop.loop.run import Run
from caseloop.loop.settings import Settings
from caseloop.loop.terminal import Terminal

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
    plan = plan_learning(folder, settings or Settings(), base_ckg=base_ckg, retract=retract)
    return Run(plan, Terminal(), lambda *_: "run it again", Inputs(plan, cases)).complete()


def plan_learning(
    folder: Path,
    settings: Settings,
    *,
    data: Path | None = None,
    base_ckg: Path | None = None,
    retract: Collection[str] = (),
) -> Plan:
    """The plateau breaker is on, unless the settings say otherwise."""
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
