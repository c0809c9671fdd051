"""Answering a query that is, word for word, a practice question that the graph was taught."""

import math

from caseloop.formats.questions import Question
from caseloop.matching.likeness import NO_CAUSE, Nearness
from caseloop.matching.scoring import EXCLUDED, Assessment, log_total
from caseloop.matching.topology import Topology

_ODDS = 1.5  # against all else; a practice question never happened, so alone it makes no answer sure


class Taught:
    """Likeness alone can miss such a query, when it is vague or says mostly what is not happening."""

    def __init__(self, topology: Topology) -> None:
        self._causes: dict[object, list[str]] = {}
        for record, causes in topology.records.values():
            for question in record.practice:
                self._causes.setdefault(Question(None, question).key, []).extend(causes[:1])

    def put_first(self, query: str, near: Nearness, found: dict[str, Assessment]) -> bool:
        """Raise the taught cause above the others, if there is one. A person's review of the query wins."""
        causes = self._causes.get(Question(None, query).key) if self._causes else None
        if not causes or any(each.chance == 1 for each in near.reviews):
            return False
        cause = max(causes, key=lambda name: found[name].score if name in found else EXCLUDED)
        others = log_total([NO_CAUSE, *(each.score for name, each in found.items() if name != cause)])
        own = found.setdefault(cause, Assessment(EXCLUDED))
        own.score, own.barred, own.against = max(own.score, others + math.log(_ODDS)), [], []
        return True
