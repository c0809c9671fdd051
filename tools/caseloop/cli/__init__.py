"""The `caseloop` command. Each subcommand is the function of its name, in the module of its name."""

import atexit
import gc

from caseloop.build.process import exit_on_signals

_YOUNG_OBJECTS = 500_000  # a run makes millions that live to its end, and scanning them often frees nothing


def main() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or the interpreter would scan and free them one by one as it ends
    exit_on_signals()  # before the slower imports, so that an early Ctrl-C leaves no traceback either
    from caseloop.cli.group import caseloop

    caseloop(prog_name="caseloop")
