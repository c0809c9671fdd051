"""`caseloop mcp`."""

import signal
from pathlib import Path

import click

from caseloop.cli.paths import PATH
from caseloop.cli.serving import log_to_terminal, require_extra


@click.command()
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph to serve.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The folder of loopconf.yaml, if the assistant starts this in another.",
)
def mcp(ckg: Path, project: Path) -> None:
    """Let an assistant read the graph, by MCP over stdio.

    The tools are diagnose, get_case and list_cases. The assistant runs this command itself.

    \b
      caseloop mcp --ckg /srv/incidents/ckg.json
    """
    require_extra("mcp", "mcp")
    from caseloop.config.loopconf import load_settings
    from caseloop.server.assistant import make_server
    from caseloop.server.live import LiveGraph

    # A tidy exit would wait for the thread that reads standard input, and there is nothing to save.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    log_to_terminal()
    make_server(LiveGraph(ckg, load_settings(project))).run()
