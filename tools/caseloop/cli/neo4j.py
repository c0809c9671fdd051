"""`caseloop neo4j`."""

import os
from pathlib import Path

import click

from caseloop.build.files import disk_errors
from caseloop.cli.paths import PATH, check_outputs, write_output
from caseloop.cli.terminal import note
from caseloop.formats.document import dump_json
from caseloop.formats.graph import dump_graph_json
from caseloop.loop.delivery import Delivery
from caseloop.loop.layout import CORPUS, Layout
from caseloop.loop.outputs.publishing import keep_copy, push_file
from caseloop.services.neo4j import reading
from caseloop.services.neo4j.schema import check_graph_name
from caseloop.text.messages import counted

_GRAPH = click.option("--graph", "name", metavar="NAME", required=True, help="The graph's name in Neo4j.")


@click.group()
def neo4j() -> None:
    """Move a graph to or from Neo4j, to explore it with Cypher.

    NEO4J_URI, NEO4J_USER (or NEO4J_USERNAME), NEO4J_PASSWORD and NEO4J_DATABASE come from the environment, or
    else from .env.

    \b
      caseloop neo4j push ckg.json --graph plant
      caseloop neo4j pull ckg.json --graph plant
    """


@neo4j.command()
@click.argument("ckg", type=PATH)
@_GRAPH
def push(ckg: Path, name: str) -> None:
    """Store the file CKG in Neo4j, in place of the graph of that name.

    If that graph was edited in Cypher, a copy of it is kept in .caseloop/ beside CKG.
    """
    check_graph_name(name, "--graph")
    note(f'Pushed {_size(*push_file(ckg, name, Path(), _beside(ckg), note))} to "{name}".')


@neo4j.command()
@click.argument("ckg", type=PATH)
@_GRAPH
def pull(ckg: Path, name: str) -> None:
    """Write a graph from Neo4j to the file CKG, with any edits made in Cypher.

    If CKG has other content, a copy of it is kept in .caseloop/ beside it.
    """
    check_outputs({"CKG": ckg}, {})
    pulled = reading.pull(check_graph_name(name, "--graph"), Path())
    document, data = pulled.document, dump_graph_json(pulled.document)
    with disk_errors(ckg):
        old = ckg.read_bytes() if os.path.isfile(ckg) else None  # noqa: PTH113 - Path.is_file can raise
    if old == dump_json(document):  # the same graph, as version 0.1.0 laid it out
        data = old
    if old and old != data:
        note(f"{ckg} had other content, which is kept in {keep_copy(old, _beside(ckg))}.")
    if old != data:
        write_output(ckg, data)
    if pulled.strays:
        note(
            f"Left out {counted(pulled.strays, 'node')}. To be part of the graph, a node needs the "
            f'label CaseloopEntity, and "{name}" as its property "graph".'
        )
    note(f'Pulled {_size(len(document["entities"]), len(document["relations"]))} from "{name}" to {ckg}.')


def _beside(ckg: Path) -> Layout:
    return Layout(Delivery.folder(ckg), CORPUS)


def _size(entities: int, relations: int) -> str:
    return f"{counted(entities, 'entity', 'entities')} and {counted(relations, 'relation')}"
