"""Masking of the credentials in a graph or a fix DB that was learnt before documents were masked."""

from collections.abc import Container

import msgspec

from caseloop.build.receipts import digest
from caseloop.documents.secrets import masked
from caseloop.formats.fixes import Fix, dump_fixes, parse_fixes
from caseloop.formats.graph import Graph, dump_graph, parse_graph


def masked_graph(graph: Graph) -> Graph:
    """Return the graph with the credentials in all of its text masked."""
    stored = msgspec.json.decode(dump_graph(graph))
    # An id spells out its label in lower case, between a prefix and a digest, where no pattern finds it.
    ids = {
        each.id: f"{each.id.partition('_')[0]}_{digest(each.id.encode())[:10]}"
        for each in graph.entities
        if masked(each.label) != each.label
    }
    safe = _masked(stored, ids)
    return graph if safe == stored else parse_graph(safe, "the base graph")


def carried_fixes(db: bytes, source: str, leaving: Container[str]) -> bytes:
    """Return a base fix DB with its credentials masked, and without the cases that are `leaving`."""
    fixes = list(parse_fixes(db, source))
    rows = (msgspec.structs.astuple(fix) for fix in fixes if fix.case_id not in leaving)
    safe = [Fix(case, *map(masked, texts)) for case, *texts in rows]
    return db if safe == fixes else dump_fixes(safe, "", db)


def _masked(value: object, known: dict[str, str]) -> object:
    if isinstance(value, dict):
        return {key: _masked(each, known) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, known) for each in value]
    if isinstance(value, str):
        return known.get(value) or known.setdefault(value, masked(value))
    return value
