"""The action items of a graph's cases."""

from caseloop.formats.actions import KEY, CaseAction, actions_of, record_entities
from caseloop.formats.graph import Graph, cited_cases
from caseloop.formats.runbook import runbooks_in


def list_actions(graph: Graph, *, only_open: bool = False, case: str = "") -> list[CaseAction]:
    """Return the actions, those of the latest incident first. One is open unless it is marked as done."""
    records = [each for name, each in record_entities(graph.entities).items() if case in ("", name)]
    records.sort(key=lambda record: str(record.attributes["write_up"].get("date", "")), reverse=True)
    return [action for record in records for action in actions_of(record) if not (only_open and action.done)]


def unread_note(graph: Graph) -> str:
    """Return a sentence on the cases that were learnt without their actions, or nothing."""
    read = {case for case, record in record_entities(graph.entities).items() if KEY in record.attributes}
    cases = {case for entity in graph.entities if entity.type == "RootCause" for case in cited_cases(entity)}
    unread = len(cases - read - runbooks_in(graph.entities).keys())
    advice = "To add them, learn the write-ups again with the offline engine or a model."
    return f"The graph lacks the actions of {unread:,} of its cases. {advice}" if unread else ""
