"""Teaching a graph its practice questions. They go into the cases' records, where a person can read them."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from caseloop.formats.document import as_stored, convert
from caseloop.formats.graph import Entity, Graph, with_metadata
from caseloop.formats.questions import Question
from caseloop.formats.record import Record, is_record, record_of, records_in
from caseloop.stages.augment.correcting.editing import Editor, causes_by_case
from caseloop.stages.augment.draft import with_attributes

UNEXPLAINED = "unexplained"  # in a graph's metadata: the questions that no case explains
MOVED = "moved_questions"  # there too: where the questions of a renamed or deleted case went


def questions_in(graph: Graph) -> list[Question]:
    """Return the questions that the graph has been taught."""
    practised = (e for e in graph.entities if is_record(e) and _has(e, "practice"))
    found = [Question(each.id, query) for each in map(record_of, practised) for query in each.practice]
    unexplained = convert(graph.metadata.get(UNEXPLAINED) or [], list[str], f"metadata: {UNEXPLAINED}")
    return found + [Question(None, query) for query in unexplained]


def causes_asked_for(graph: Graph) -> dict[str | None, list[Entity]]:
    """Return the right answers to a question, by its case. A case with no cause cannot be asked for."""
    entities = {entity.id: entity for entity in graph.entities}
    causes = {case: [entities[name] for name in own] for case, own in causes_by_case(graph).items() if own}
    return {None: [], **causes}  # type: ignore[dict-item]


def taught(graph: Graph, questions: Iterable[Question]) -> Graph:
    """Return the graph with these questions too. The order in which they are taught changes nothing."""
    if not (questions := list(questions)):
        return graph
    by_case: dict[str | None, dict[object, str]] = {}
    for each in (*questions_in(graph), *questions):
        by_case.setdefault(each.case, {}).setdefault(each.key, each.query)
    wanted = {case: sorted(own.values()) for case, own in by_case.items()}
    if unexplained := wanted.pop(None, None):
        graph = _with_leading_key(graph, UNEXPLAINED, unexplained)
    graph = _with_records(graph, wanted.keys())

    def practised(entity: Entity) -> Entity:
        record = record_of(entity)
        own = wanted.get(record.id)
        return _holding(entity, replace(record, practice=tuple(own))) if own else entity

    return replace(graph, entities=tuple(practised(e) if is_record(e) else e for e in graph.entities))


def with_moves(graph: Graph, moves: Mapping[str, str]) -> Graph:
    return _with_leading_key(graph, MOVED, dict(sorted(moves.items())))


def moves_in(metadata: Mapping[str, object]) -> dict[str, str]:
    return convert(metadata.get(MOVED) or {}, dict[str, str], f"metadata: {MOVED}")


def unconfirmed(graph: Graph, questions: Iterable[Question]) -> Graph:
    """Return the graph as it was before a person confirmed these questions, or itself if nobody did."""
    keys = {each.key for each in questions}

    def without(entity: Entity) -> Entity:
        record = record_of(entity)
        kept = tuple(query for query in record.confirmed if Question(record.id, query).key not in keys)
        return entity if kept == record.confirmed else _holding(entity, replace(record, confirmed=kept))

    entities = tuple(without(e) if is_record(e) and _has(e, "confirmed") else e for e in graph.entities)
    return graph if entities == graph.entities else replace(graph, entities=entities)


def _has(record: Entity, key: str) -> bool:
    write_up = record.attributes["write_up"]
    return isinstance(write_up, dict) and bool(write_up.get(key))


def _holding(entity: Entity, record: Record) -> Entity:
    return with_attributes(entity, write_up=as_stored(record))


def _with_records(graph: Graph, cases: Collection[str | None]) -> Graph:
    """Return the graph with an empty record for each case that a command or an old release left without."""
    recorded, causes = records_in(graph.entities), causes_by_case(graph)
    if not (bare := sorted(case for case in causes if case in cases and case not in recorded)):
        return graph
    editor = Editor(graph)
    for case in bare:
        editor.set_observations(case, (), ())
    return replace(editor.draft.graph(), cases=graph.cases)


def _with_leading_key(graph: Graph, key: str, value: Collection[str]) -> Graph:
    """Set a key of the metadata. It comes first, so its place does not depend on when it was added."""
    rest = with_metadata(graph, key, value).metadata
    own = {name: rest[name] for name in (UNEXPLAINED, MOVED) if name in rest}
    return replace(graph, metadata=own | rest)
