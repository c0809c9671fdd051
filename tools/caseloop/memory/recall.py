"""What an answer says beside its cause: the alert's runbook, and the cited case's actions and recurrence."""

from collections.abc import Callable
from functools import cached_property, partial

from msgspec.structs import replace

from caseloop.formats.actions import actions_of, record_entities
from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.formats.recurrence import Group
from caseloop.formats.runbook import runbooks_in, without_pointers
from caseloop.matching.topology import Topology
from caseloop.memory.recurring import Recurring
from caseloop.memory.runbooks import Runbooks
from caseloop.text.terms import Vocabulary

_Agent = Callable[[Query], Diagnosis]

MOST_COMPARED = 1000  # cases; comparing more would delay a command's answer by seconds


class Recall:
    def __init__(self, graph: Graph, glossary: Glossary) -> None:
        self._graph, self._glossary = graph, glossary
        self._records = record_entities(graph.entities)
        self._runbooks = Runbooks(runbooks_in(graph.entities).values())

    def added_to(self, diagnose: _Agent) -> _Agent:
        """Return an agent that also gives the runbooks, and what is known of each claim's first case."""
        return partial(self._answer, diagnose)

    def _answer(self, diagnose: _Agent, query: Query) -> Diagnosis:
        diagnosis = diagnose(replace(query, query=without_pointers(query.query)))
        cited = list(dict.fromkeys(case for cause in diagnosis.claimed for case in cause.cases[:1]))
        actions = (
            action for case in cited if case in self._records for action in actions_of(self._records[case])
        )
        return replace(
            diagnosis,
            runbooks=self._runbooks.named_in(query.query),
            open_actions=tuple(action for action in actions if not action.done),
            recurrence=self._groups[cited[0]].seen_from(cited[0])
            if cited and cited[0] in self._groups
            else None,
        )

    @cached_property
    def _groups(self) -> dict[str, Group]:
        topology = Topology(self._graph.entities, self._graph.relations)
        recurring = Recurring(topology, Vocabulary(self._glossary.groups))
        groups = recurring.groups(by_text=len(self._records) <= MOST_COMPARED)
        return {case: group for group in groups for case in group.cases}
