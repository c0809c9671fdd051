"""`caseloop serve`."""

from pathlib import Path

import click

from caseloop.cli.paths import PATH
from caseloop.cli.serving import log_to_terminal, require_extra
from caseloop.cli.terminal import note
from caseloop.text.messages import counted


@click.command()
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph to serve.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs CASELOOP_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8765, show_default=True)
@click.option("--notify", metavar="URL", help="A chat's webhook for alerts. Or set CASELOOP_NOTIFY.")
def serve(ckg: Path, host: str, port: int, notify: str | None) -> None:
    """Serve a page, a JSON API and a webhook for Alertmanager.

    A graph that is learnt again is picked up without a restart.

    \b
      caseloop serve --ckg ckg.json
    """
    require_extra("serve", "starlette", "uvicorn", "jiter")
    from caseloop.config.loopconf import load_settings
    from caseloop.server.app import make_app
    from caseloop.server.chat import Chat
    from caseloop.server.guard import TOKEN, check_host
    from caseloop.server.listening import address_of, listen, server_for
    from caseloop.server.live import LiveGraph
    from caseloop.services.environment import secret

    settings = load_settings()
    token = secret(TOKEN, settings.folder)
    check_host(host, token)
    url = notify or secret("CASELOOP_NOTIFY", settings.folder)
    chat = Chat(url) if url else None
    log_to_terminal()
    live = LiveGraph(ckg, settings)
    with listen(host, port) as listener:
        cases = counted(len(live.current().cases), "case")
        note(f"Serving {cases} at {address_of(listener)}/ until Ctrl-C.")
        server_for(make_app(live, token, chat)).run([listener])
