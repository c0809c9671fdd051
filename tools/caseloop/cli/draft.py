"""`caseloop draft`."""

from datetime import date
from pathlib import Path

import click

from caseloop.cli.observations import read_pasted
from caseloop.cli.paths import PATH
from caseloop.cli.terminal import note_spend, show
from caseloop.config.loopconf import load_settings
from caseloop.formats.case import Query
from caseloop.formats.graph import read_graph
from caseloop.loop.dispatch.jobs import diagnose_all
from caseloop.memory.drafting import draft_query, write_draft
from caseloop.services.call import Call


@click.command()
@click.argument("file", type=PATH)
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph to find like incidents in.")
def draft(file: Path, ckg: Path) -> None:
    """Start the write-up of a new incident.

    FILE holds an alert, a log or a description, and - reads it from standard input. Save the Markdown with
    your other write-ups. `learn` passes it over until its root cause is filled in.

    \b
      echo "The pump rattles." | caseloop draft --ckg ckg.json -
    """
    pasted, source = read_pasted(file)
    query, graph, call = draft_query(pasted, source), read_graph(ckg), Call()
    (answer,) = diagnose_all(load_settings(), graph, [Query("draft", query)], (), call)
    show(write_draft(graph, pasted, query, answer.diagnosis, date.today()))
    note_spend(call.spend)
