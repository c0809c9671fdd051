"""The part of a graph that bears on a query, small enough for a prompt."""

import heapq
from collections.abc import Iterable

import msgspec

from caseloop.formats.document import dump_json
from caseloop.formats.graph import Entity
from caseloop.formats.record import is_record, record_of
from caseloop.matching.scoring import Scorer
from caseloop.text.measurements import without_readings

_MOST_CAUSES = 12
_MOST_EFFECTS = 24
_MOST_LISTED = 8
_LONGEST_NOTE = 2000
_CONDITIONS = ("metric", "threshold_type", "threshold", "unit", "requires_signal", "exclude_when")
_VERBS = {"RULES_OUT": "rules out", "INDICATES": "points to"}


class Candidate(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cause, as the model is shown it. Each of its `effects` is one edge, from cause to effect."""

    label: str
    description: str = ""
    effects: tuple[tuple[str, str], ...] = ()
    indicated_by: tuple[str, ...] = ()
    ruled_out_by: tuple[str, ...] = ()
    seen_before: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Subgraph(msgspec.Struct, frozen=True):
    """`causes` are by id, the likeliest first. `others` are edges to things that are not causes."""

    causes: dict[str, Candidate]
    others: tuple[tuple[str, str, str], ...]


class Selector:
    def __init__(self, scorer: Scorer) -> None:
        topology, vocabulary = scorer.topology, scorer.observer.vocabulary
        self._scorer, self._topology, self._vocabulary = scorer, topology, vocabulary
        nodes = topology.entities
        self._others = {
            (nodes[edge.source].label, _VERBS[edge.type], nodes[edge.target].label): frozenset(
                vocabulary.terms(nodes[edge.source].label)
            )
            for edge in topology.relations
            if edge.type in _VERBS and nodes[edge.target].type != "RootCause"
        }

    def select(self, query: str, room: int) -> Subgraph:
        """The causes that the offline scorer ranks highest, in about `room` characters. At least one."""
        seen = self._scorer.observer.observe(query)
        found, terms = self._scorer.assess(seen), frozenset(self._vocabulary.terms(query))
        readings = {measure.value for statement in seen.statements for measure in statement.measures}
        ranked = heapq.nlargest(
            _MOST_CAUSES,
            self._topology.causes,
            key=lambda cause: (cause.id in found, found[cause.id].score if cause.id in found else 0),
        )
        touched = [edge for edge, own in self._others.items() if own & terms]
        others = tuple(
            heapq.nlargest(_MOST_LISTED, touched, key=lambda edge: len(self._others[edge] & terms))
        )
        room -= len(dump_json(others).decode())
        causes: dict[str, Candidate] = {}
        for cause in ranked:
            candidate = self._candidate(cause, terms, readings)
            room -= len(dump_json(candidate).decode())
            if causes and room < 0:
                break
            causes[cause.id] = candidate
        return Subgraph(causes, others)

    def _candidate(self, cause: Entity, terms: frozenset[str], readings: set[float]) -> Candidate:
        topology = self._topology

        def step(name: str) -> str:
            node = topology.entities[name]
            return node.label if node is cause else without_readings(node.label, self._vocabulary, readings)

        def shared(text: str) -> int:
            return len(terms.intersection(self._vocabulary.terms(text)))

        def nearest(kind: str) -> tuple[str, ...]:
            def rank(node: Entity) -> tuple[bool, int]:
                is_stated = "threshold" in node.attributes and not node.attributes.get("learnt")
                return is_stated, shared(node.label)

            return _described(heapq.nlargest(_MOST_LISTED, topology.sources(cause.id, kind), key=rank))

        notes = (
            text[:_LONGEST_NOTE]
            for node in topology.sources(cause.id, "ASSOCIATED_WITH")
            for text in (
                [each.text for each in record_of(node).sentences] if is_record(node) else [node.label]
            )
        )
        return Candidate(
            cause.label,
            cause.description or "",
            tuple(
                (step(edge.source), step(edge.target)) for edge in topology.steps(cause.id)[:_MOST_EFFECTS]
            ),
            nearest("INDICATES"),
            nearest("RULES_OUT"),
            nearest("CONFIRMS"),
            tuple(dict.fromkeys(heapq.nlargest(_MOST_LISTED, notes, key=shared))),
        )


def _described(nodes: Iterable[Entity]) -> tuple[str, ...]:
    """A pattern that a person wrote may have conditions that its label does not spell out."""
    texts = []
    for node in nodes:
        is_written = node.type == "AnomalyPattern" and not node.attributes.get("learnt")
        conditions = [f"{key}: {node.attributes[key]}" for key in _CONDITIONS if key in node.attributes]
        texts.append(f"{node.label} ({'; '.join(conditions)})" if is_written and conditions else node.label)
    return tuple(dict.fromkeys(texts))
