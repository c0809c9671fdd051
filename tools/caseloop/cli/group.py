"""Finds the subcommand, loads it alone, and turns an expected failure into one message."""

from importlib import import_module

import click

from caseloop import __version__
from caseloop.cli.terminal import note
from caseloop.errors import CaseloopError
from caseloop.text.messages import unknown_name

# In the order that --help lists them.
COMMANDS = (
    "init",
    "learn",
    "augment",
    "diagnose",
    "list",
    "show",
    "correct",
    "confirm",
    "reject",
    "undo",
    "recurring",
    "actions",
    "draft",
    "serve",
    "mcp",
    "check",
    "eval",
    "judge",
    "verify",
    "neo4j",
    "export",
    "prune",
)
# These share cli/review.py, under these names.
_REVIEW = {"list": "list_cases", "show": "show_case"} | {
    name: name for name in ("correct", "confirm", "reject", "undo")
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            module = import_module(f"caseloop.cli.{'review' if cmd_name in _REVIEW else cmd_name}")
            command: click.Command = getattr(module, _REVIEW.get(cmd_name, cmd_name))
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(unknown_name("command", cmd_name, COMMANDS), ctx)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CaseloopError as error:
            note(f"Error: {error}")
            ctx.exit(error.status)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="caseloop %(version)s")
def caseloop() -> None:
    """Turn incident write-ups into a causal knowledge graph that diagnoses new incidents.

    Commands use the engines and glossary of the current folder's loopconf.yaml. Without one, they work
    offline. To run the whole loop, start with `caseloop init`.

    Exit status: 0 done, 1 an engine or a write failed, 2 bad usage or input, 4 escalated or a
    check failed.
    """
