"""`caseloop learn`."""

import gc
import os
import sys
from pathlib import Path

import click
from msgspec.structs import replace

from caseloop.build.process import Interrupted
from caseloop.cli.paths import PATH, check_outputs
from caseloop.errors import InputError
from caseloop.loop.delivery import Delivery
from caseloop.loop.learning import plan_learning
from caseloop.loop.run import Run
from caseloop.loop.settings import Iterations, checked, load_settings
from caseloop.loop.terminal import Terminal
from caseloop.report import run_page

_AGAIN = "run the same command again"
_YOUNG_OBJECTS = 100_000  # a pass makes millions that live to its end, and scanning them often frees nothing


@click.command()
@click.argument("cases", type=PATH, required=False)
@click.option("--out", type=PATH, metavar="CKG", required=True, help="Write the best graph here.")
@click.option("--base-ckg", type=PATH, metavar="CKG", help="The graph to add to. It may be --out.")
@click.option("--max-iters", metavar="N", help="The most passes over the cases (default: 5).")
@click.option("--retract", metavar="ID", multiple=True, help="Take back what this case taught. Repeatable.")
def learn(
    cases: Path | None, out: Path, base_ckg: Path | None, max_iters: str | None, retract: tuple[str, ...]
) -> None:
    """Learn a graph from cases, and improve it until it diagnoses them.

    CASES is a case file, a folder of them, or a .jsonl file. Without CASES, the base graph is refitted,
    after --retract and the glossary have been applied to it.

    The run is kept in .caseloop/ beside --out, so the same command resumes it or finds nothing to do. If it
    is escalated, the best graph is still written, and the exit status is 4.

    \b
      caseloop learn postmortems/ --out ckg.json
      caseloop learn new.md --base-ckg ckg.json --out ckg.json
      caseloop learn --retract new --base-ckg ckg.json --out ckg.json
    """
    if cases is None and base_ckg is None:
        raise click.UsageError("give CASES to learn from, --base-ckg to correct, or both.")
    check_outputs({"--out": out}, {"CASES": cases})
    if os.path.exists(out) and not out.is_file():  # noqa: PTH110 - Path.exists raises on some paths
        raise InputError(f"{out}: not a regular file, so the run has no place beside it. Give --out a file.")
    settings = load_settings()
    if max_iters is not None:
        loop = replace(settings.loop, max_iters=checked(max_iters, Iterations, "--max-iters"))
        settings = replace(settings, loop=loop)
    gc.set_threshold(_YOUNG_OBJECTS)
    terminal = Terminal(sys.stdout, sys.stderr, explains=False)
    plan = plan_learning(Delivery.folder(out), settings, data=cases, base_ckg=base_ckg, retract=retract)
    delivery = Delivery(plan, out, terminal)
    try:
        result = Run(plan, terminal, lambda *_: _AGAIN, delivery.inputs, run_page).complete(delivery.deliver)
    except Interrupted:
        terminal.error(f"Interrupted. Finished work is kept: {_AGAIN} to resume.")
        raise
    click.get_current_context().exit(result.status)
