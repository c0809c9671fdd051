"""The path through the graph from a cause to the symptom that the query shows."""

from collections.abc import Set

from caseloop.formats.graph import Entity, Relation, cited_cases
from caseloop.matching.observations import Observations
from caseloop.matching.topology import Topology
from caseloop.text.measurements import without_readings
from caseloop.text.terms import Vocabulary

_STEP = 0.2  # what a step is worth when the query does not mention it
_CROSSED = 2.0  # and when it is a limit that the query crosses
_MOST_UPSTREAM = 3  # steps


class Upstream:
    """What led up to a cause. It differs between incidents, so it is told as one write-up states it."""

    def __init__(self, topology: Topology) -> None:
        self._entities = topology.entities
        self._into: dict[str, list[Relation]] = {}
        for edge in topology.relations:
            if edge.type in ("CAUSES", "ENABLES") and not edge.attributes.get("inferred"):
                self._into.setdefault(edge.target, []).append(edge)

    def edges(self, cause: str, case: str) -> list[Relation]:
        """Return the path by which the case's write-up leads to the cause, the furthest edge first."""
        path: list[Relation] = []
        reached = [cause]
        while len(path) < _MOST_UPSTREAM:
            stated = (each for each in self._into.get(reached[-1], ()) if case in cited_cases(each))
            if not (edge := next((each for each in stated if each.source not in reached), None)):
                break
            path.append(edge)
            reached.append(edge.source)
        return path[::-1]

    def before(self, chain: tuple[str, ...], cause: str, case: str) -> tuple[str, ...]:
        """Return the cause's chain, with that path in front of it."""
        labels = (self._entities[edge.source].label for edge in self.edges(cause, case))
        return (*(label for label in labels if label not in chain), *chain)


def chain_of(
    cause: Entity, topology: Topology, seen: Observations, crossed: Set[str], vocabulary: Vocabulary
) -> tuple[str, ...]:
    """Return the labels along the path that the observations bear out best. `crossed` are ids of limits."""
    effects: dict[str, list[Entity]] = {}
    for step in topology.steps(cause.id):
        effects.setdefault(step.source, []).append(topology.entities[step.target])
    if not effects:
        return (cause.label,)
    values = {measure.value for statement in seen.statements for measure in statement.measures}
    best: dict[str, tuple[float, tuple[str, ...]]] = {}

    def onward(node: Entity) -> tuple[float, tuple[str, ...]]:
        best[node.id] = (-1, ())  # a cycle that comes back here gains nothing
        paths = [best.get(effect.id) or onward(effect) for effect in effects.get(node.id, ())]
        if node is cause:  # how it works tells more than a limit that it breaks outright
            ways = zip(effects.get(node.id, ()), paths, strict=True)
            through = [path for effect, path in ways if "threshold" not in effect.attributes]
            paths = [path for path in through if len(path[1]) > 1] or paths
        worth, rest = max([(0, ()), *paths], key=lambda path: path[0])
        if node is cause:
            best[node.id] = (worth, (node.label, *rest))
        elif "threshold" in node.attributes:
            best[node.id] = (worth + _CROSSED, (node.label, *rest)) if node.id in crossed else (-1, ())
        else:
            label = without_readings(node.label, vocabulary, values)
            terms = vocabulary.terms(label)
            borne_out = sum(term in seen.terms for term in terms) / max(len(terms), 1)
            best[node.id] = (worth + _STEP + borne_out - _STEP * (label != node.label), (label, *rest))
        return best[node.id]

    return onward(cause)[1]
