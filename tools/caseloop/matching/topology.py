"""Which nodes of a graph belong to which cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from caseloop.formats.graph import Entity, Relation, cited_cases
from caseloop.formats.record import Record, is_record, record_of

EXAMPLES = 3  # so many queries of a cause are kept line by line; past that, its cases speak together
MANY = 50  # cases; among so many, some are always missed, and mending those one by one loses new ones

_DOWNSTREAM = frozenset({"CAUSES", "ENABLES", "LEADS_TO"})
_MOST_STEPS = 200
_POOL = 20  # cases; fewer say too little about how one cause's cases vary
_MOSTLY = 0.8


class Topology:
    """A graph's nodes and edges, indexed for walking from a cause."""

    def __init__(self, entities: Sequence[Entity], relations: Sequence[Relation]) -> None:
        self.entities = {entity.id: entity for entity in entities}
        self.causes = [entity for entity in entities if entity.type == "RootCause"]
        self.relations = relations
        self._into: dict[str, list[Relation]] = {}
        self._out_of: dict[str, list[Relation]] = {}
        for relation in relations:
            self._into.setdefault(relation.target, []).append(relation)
            self._out_of.setdefault(relation.source, []).append(relation)
        self._blames: dict[str, dict[str, Relation]] = {}
        self._given: dict[str, list[Record]] = {}
        self._steps: dict[str, list[Relation]] = {}

    @cached_property
    def records(self) -> dict[str, tuple[Record, tuple[str, ...]]]:
        """By case id: its record, and the ids of its causes, the chief one first."""
        found = {}
        for entity in filter(is_record, self.entities.values()):
            record, linked = record_of(entity), self.targets(entity.id, "ASSOCIATED_WITH")
            found[record.id] = record, tuple(each.id for each in linked if each.type == "RootCause")
        return found

    @cached_property
    def sizes(self) -> Counter[str]:
        """How many write-ups give each cause."""
        return Counter(cause for _, causes in self.records.values() for cause in causes)

    @cached_property
    def common(self) -> set[str]:
        """The causes with so many write-ups that their first few queries are no longer typical of them."""
        return {cause for cause, size in self.sizes.items() if size > EXAMPLES}

    @cached_property
    def is_pooled(self) -> bool:
        """Whether most cases share their cause with several others, so that to diagnose is to classify."""
        usual = sum(self.common.issuperset(causes) for _, causes in self.records.values())
        return len(self.records) >= _POOL and usual >= _MOSTLY * len(self.records)

    def records_of(self, cause: str) -> Sequence[Record]:
        """Return the write-ups that give the cause."""
        if cause not in self._given:
            linked = filter(is_record, self.sources(cause, "ASSOCIATED_WITH"))
            self._given[cause] = [self.records[entity.attributes["write_up"]["id"]][0] for entity in linked]
        return self._given[cause]

    def blame(self, case: str, cause: str) -> Relation | None:
        """Return the edge by which a case's write-up gives the cause."""
        if cause not in self._blames:
            linked = ((self.entities[edge.source], edge) for edge in reversed(self._into.get(cause, ())))
            self._blames[cause] = {x.attributes["write_up"]["id"]: edge for x, edge in linked if is_record(x)}
        return self._blames[cause].get(case)

    def sources(self, target: str, *types: str) -> Iterator[Entity]:
        return (self.entities[each.source] for each in self._into.get(target, ()) if each.type in types)

    def targets(self, source: str, *types: str) -> Iterator[Entity]:
        return (self.entities[each.target] for each in self._out_of.get(source, ()) if each.type in types)

    def steps(self, cause: str) -> list[Relation]:
        """Return the causal edges downstream of a cause, nearest first.

        Where chains cross, the edges that the cause's own cases taught are followed.
        """
        if cause not in self._steps:
            own = set(cited_cases(self.entities[cause]))
            steps: list[Relation] = []
            reached = [cause]
            for node in reached:
                for edge in self._out_of.get(node, ()):
                    if edge.type not in _DOWNSTREAM or len(steps) >= _MOST_STEPS:
                        continue
                    taught = cited_cases(edge)
                    if node == cause or not own or not taught or not own.isdisjoint(taught):
                        steps.append(edge)
                        reached += [edge.target] * (edge.target not in reached)
            self._steps[cause] = steps
        return self._steps[cause]

    def surroundings(self, cause: str) -> list[Entity]:
        """Return the cause, its effects, and every node that speaks for it or about it."""
        about = ("CONFIRMS", "INDICATES", "ASSOCIATED_WITH", "PREVENTS", "CAUSES")
        nodes = [self.entities[cause], *self.sources(cause, *about), *self.targets(cause, "ASSOCIATED_WITH")]
        nodes += (self.entities[step.target] for step in self.steps(cause))
        stated = (node for node in nodes if not node.attributes.get("learnt") and not is_record(node))
        return list({node.id: node for node in stated}.values())
