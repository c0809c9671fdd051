"""What the two command-line programs share."""

import argparse
import sys
from collections.abc import Callable

from caseloop.build.process import Interrupted, exit_on_signals
from caseloop.config.settings import LoopSettings
from caseloop.errors import CaseloopError, InputError
from caseloop.loop.outputs.terminal import Terminal


def add_thresholds(parser: argparse.ArgumentParser) -> None:
    for name, score in (("accuracy", "root cause accuracy"), ("overall", "composite"), ("chain", "chain")):
        default = getattr(LoopSettings(), f"stop_{name}")
        text = f"the {score} score needed to stop (default: {default:g})"
        parser.add_argument(f"--stop-{name}", type=float, default=default, metavar="SCORE", help=text)


def run_program(work: Callable[[Terminal], int]) -> int:
    """The exit status. An expected error becomes one message."""
    terminal = Terminal(sys.stdout, sys.stderr)
    try:
        with exit_on_signals():
            return work(terminal)
    except (CaseloopError, FileExistsError) as error:
        terminal.error(str(error))
        return getattr(error, "status", InputError.status)
    except Interrupted:
        terminal.error("Interrupted. Finished stages are kept: --resume with the same --run-id continues.")
        raise
