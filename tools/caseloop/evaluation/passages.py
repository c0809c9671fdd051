"""Testing a write-up that has no query: by what it says was observed."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph
from caseloop.formats.record import is_record, record_of, sections_of
from caseloop.reader.corpus import without_template
from caseloop.reader.observed import held_out_query, is_asked, observed_in
from caseloop.reader.report import read_report
from caseloop.text.terms import Vocabulary


def with_queries(cases: Sequence[Case], glossary: Glossary, *, short: bool = False) -> list[Case]:
    """Return the cases, with its observations as the query of each that has none. `short` takes half."""
    vocabulary = Vocabulary(glossary.groups)
    readings = without_template({c.id: read_report(c.report, vocabulary) for c in cases if not c.query})
    queries = {
        case: held_out_query(each.sentences) if short else "\n".join(observed_in(each.sentences))
        for case, each in readings.items()
    }
    return [replace(case, query=queries.get(case.id, case.query)) for case in cases]


def without_passages(graph: Graph, hidden: Mapping[str, str]) -> Graph:
    """Return the graph, with these cases' records lacking the sentences of these queries."""

    def cut(entity: Entity) -> Entity:
        if not is_record(entity) or (record := record_of(entity)).id not in hidden:
            return entity
        left = sections_of(each for each in record.sentences if not is_asked(each.text, hidden[record.id]))
        write_up = msgspec.to_builtins(replace(record, sections=left, layout=None))
        return replace(entity, attributes=entity.attributes | {"write_up": write_up})

    return replace(graph, entities=tuple(map(cut, graph.entities))) if hidden else graph
