"""`caseloop export`."""

from pathlib import Path

import click

from caseloop.cli.paths import PATH, as_text, check_outputs, write_output
from caseloop.cli.terminal import emit, note
from caseloop.formats.graph import read_graph
from caseloop.html.exports import to_graphml, to_mermaid

_MERMAID_EDGES = 500  # its viewers' default limit


@click.command()
@click.argument("ckg", type=PATH)
@click.option("--to", type=click.Choice(["graphml", "mermaid", "html"]), required=True, help="The format.")
@click.option("--output", type=PATH, metavar="FILE", help="Write it here, not to standard output.")
def export(ckg: Path, to: str, output: Path | None) -> None:
    """Write a graph for another tool, or as a page.

    GraphML opens in Gephi, yEd and NetworkX. Mermaid suits a small graph in a Markdown file. The page lists
    the causes, each with its own drawing, and needs no network.

    \b
      caseloop export ckg.json --to html --output ckg.html
      caseloop export ckg.json --to graphml > ckg.graphml
    """
    check_outputs({"--output": output}, {"CKG": ckg})
    graph = read_graph(ckg)
    if to == "html":
        from caseloop.html.causes import render

        document = render(graph, as_text(ckg.name))
    else:
        document = to_graphml(graph) if to == "graphml" else to_mermaid(graph)
    if output:
        write_output(output, document)
        note(f"Wrote {output}.")
    else:
        emit(document)
    if to == "mermaid" and len(graph.relations) > _MERMAID_EDGES:
        note(f"Mermaid draws up to {_MERMAID_EDGES} edges, and this has more. Try --to html.")
