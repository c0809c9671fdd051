"""The `caseloop` command. Each subcommand is the function of its name, in the module of its name."""

from caseloop.build.process import exit_on_signals


def main() -> None:
    exit_on_signals()  # before the slower imports, so that an early Ctrl-C leaves no traceback either
    from caseloop.cli.group import caseloop

    caseloop(prog_name="caseloop")
