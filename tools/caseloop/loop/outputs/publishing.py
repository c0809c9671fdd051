"""Pushing a run's accepted graph to Neo4j, once."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors, hide_from_git, narrow, read_if_present, write_atomic
from caseloop.build.receipts import digest
from caseloop.errors import CaseloopError, StageError
from caseloop.formats.document import dump_json, read_json
from caseloop.loop.layout import Layout
from caseloop.loop.outputs.result import Result
from caseloop.loop.plan import Plan
from caseloop.text.decoding import read_bytes

FORMAT_VERSION = 1
_RECEIPT = "neo4j.json"


class Publication(msgspec.Struct, frozen=True):
    """The graph with the digest `graph` goes to the server whose address has the digest `server`."""

    name: str
    graph: str
    server: str | None
    format_version: int = FORMAT_VERSION


def due_publication(plan: Plan, result: Result, delivered: Path | None) -> Publication | None:
    """Return what the run has yet to publish. `delivered` is where the user finds its graph."""
    template = plan.settings.neo4j_graph
    if not template or plan.settings.dry_run or result.escalation or not result.graph or not delivered:
        return None
    if not plan.run_id and delivered == result.graph:
        return None  # a scratch run, such as a fold of an evaluation
    from caseloop.services.environment import secret

    uri = secret("NEO4J_URI", plan.settings.folder)
    if uri and (database := secret("NEO4J_DATABASE", plan.settings.folder)):
        uri += f" {database}"
    name = template.replace("{case_id}", plan.case_id if plan.run_id else delivered.stem)
    due = Publication(
        name, digest(read_bytes(result.graph)), digest(uri.encode(errors="replace")) if uri else None
    )
    try:
        done = msgspec.json.decode(read_if_present(plan.layout.root / _RECEIPT) or b"", type=Publication)
    except (msgspec.DecodeError, UnicodeError, RecursionError, OSError):
        return due
    is_done = (done.name, done.graph) == (due.name, due.graph) and due.server in (done.server, None)
    return None if is_done else due


def publish(due: Publication, plan: Plan, result: Result, say: Callable[[str], None]) -> None:
    assert result.graph is not None
    try:
        push_file(result.graph, due.name, plan.settings.folder, plan.layout, say)
    except CaseloopError as error:
        raise StageError(
            f'The graph was accepted and is kept, but could not be published as "{due.name}": {error}\n'
            "Run the same command again to publish it. No stage will be redone."
        ) from None
    write_atomic(plan.layout.root / _RECEIPT, dump_json(due))
    say(f'Published to Neo4j as "{due.name}".')


def push_file(
    path: Path, name: str, folder: Path, layout: Layout, say: Callable[[str], None]
) -> tuple[int, int]:
    """Push a graph, and return its numbers of entities and relations.

    Edits made in Cypher are saved first.
    """
    from caseloop.services.neo4j.schema import check_graph_name
    from caseloop.services.neo4j.writing import push

    def keep(edited: bytes) -> None:
        say(f'"{name}" was edited in Neo4j. That version is kept in {keep_copy(edited, layout)}.')

    document = read_json(path)
    push(document, str(path), check_graph_name(name, "Neo4j"), folder, keep)
    return len(document["entities"]), len(document["relations"])


def keep_copy(graph: bytes, layout: Layout) -> Path:
    """Keep a graph that is about to be replaced. Neo4j has no file modes, so the copy is private."""
    copy = layout.replaced / f"{digest(graph)[:12]}.json"
    hide_from_git(layout.root)
    with disk_errors(copy):
        layout.replaced.mkdir(mode=0o700, exist_ok=True)
    write_atomic(copy, graph)
    narrow(copy, 0o600)
    return copy
