"""`caseloop export`."""

from pathlib import Path

import click

from caseloop.cli.paths import PATH, as_text, check_outputs, write_output
from caseloop.cli.terminal import emit, note
from caseloop.formats.graph import read_graph
from caseloop.html.exports import MERMAID_CHARACTERS, MERMAID_EDGES, to_graphml, to_mermaid


@click.command()
@click.argument("ckg", type=PATH)
@click.option("--to", type=click.Choice(["graphml", "mermaid", "html"]), required=True, help="The format.")
@click.option("--output", type=PATH, metavar="FILE", help="Write it here, not to standard output.")
def export(ckg: Path, to: str, output: Path | None) -> None:
    """Write a graph for another tool, or as a page.

    GraphML opens in Gephi, yEd and NetworkX. Mermaid suits a small graph in a Markdown file. The page lists
    the causes, each with its write-ups and signs, and needs no network.

    \b
      caseloop export ckg.json --to html --output ckg.html
      caseloop export ckg.json --to graphml > ckg.graphml
    """
    check_outputs({"--output": output}, {"CKG": ckg})
    graph, is_whole = read_graph(ckg), True
    if to == "html":
        from caseloop.html.causes import render

        document = render(graph, as_text(ckg.name))
    elif to == "graphml":
        document = to_graphml(graph)
    else:
        document, is_whole = to_mermaid(graph)
    if output:
        write_output(output, document, ckg)
        note(f"Wrote {output}.")
    else:
        emit(document)
    if not is_whole:
        note(
            f"Mermaid draws up to {MERMAID_EDGES} edges and {MERMAID_CHARACTERS:,} characters, so this is "
            "a part of the graph. For all of it, use --to html or --to graphml."
        )
