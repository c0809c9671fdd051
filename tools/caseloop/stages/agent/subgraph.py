"""The part of a graph that bears on a query, small enough for a prompt."""

import heapq
from collections.abc import Iterable

import msgspec

from caseloop.formats.graph import Entity, cited_cases, is_doubtful
from caseloop.formats.reading import OBSERVED
from caseloop.formats.record import Record, is_record
from caseloop.matching.conditions import number_in
from caseloop.matching.likeness import Nearness
from caseloop.matching.observations import Observations
from caseloop.matching.scoring import Scorer
from caseloop.stages.agent.chains import Upstream
from caseloop.text.measurements import without_readings

_MOST_CAUSES = 12
_MOST_LINKS = 24
_MOST_LISTED = 8
_MOST_SIGNS = 4
_MOST_NOTES = 2
_FEWEST_SHARED = 3  # terms that a passage must have in common with the query, to be worth its room
_LONGEST_PASSAGE = 500  # characters
_LONGEST_NOTE = 2000  # characters of a note that a person put in the graph
_DOUBTFUL_CERTAINTY = 0.5  # the certainty of a doubtful cause for which the graph gives none
_CONDITIONS = ("metric", "threshold_type", "threshold", "unit", "requires_signal", "exclude_when")
_VERBS = {"RULES_OUT": "rules out", "INDICATES": "points to"}


class ShownCause(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cause, as the model is shown it. Each of its `links` is one edge, from cause to effect."""

    label: str
    status: str = ""
    description: str = ""
    quote: str = ""
    incident: str = ""
    signs: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    indicated_by: tuple[str, ...] = ()
    ruled_out_by: tuple[str, ...] = ()
    seen_before: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Backing(msgspec.Struct, frozen=True):
    """A cause's write-ups, the nearest to the query first, and the chance that this one gives the cause."""

    cases: tuple[str, ...]
    certainty: float


class Subgraph(msgspec.Struct, frozen=True):
    """What a model is shown: `causes` by id, the likeliest first, and `others`, the edges to other things.

    The model is not shown the `backing`.
    """

    causes: dict[str, ShownCause]
    others: tuple[tuple[str, str, str], ...]
    backing: dict[str, Backing]


class Selector:
    def __init__(self, scorer: Scorer) -> None:
        topology, vocabulary = scorer.topology, scorer.observer.vocabulary
        self._scorer, self._topology, self._vocabulary = scorer, topology, vocabulary
        nodes = topology.entities
        self._upstream = Upstream(topology)
        self._others = {
            (nodes[edge.source].label, _VERBS[edge.type], nodes[edge.target].label): frozenset(
                vocabulary.terms(nodes[edge.source].label)
            )
            for edge in topology.relations
            if edge.type in _VERBS and nodes[edge.target].type != "RootCause"
        }

    def select(self, query: str, seen: Observations, room: int) -> Subgraph:
        """Return the causes that rank highest offline, in about `room` characters. There is at least one."""
        near = self._scorer.likeness.of(seen.statements)
        found, terms = self._scorer.assess(seen, near), frozenset(self._vocabulary.terms(query))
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
        room -= _size(others)
        causes: dict[str, ShownCause] = {}
        backing = {cause.id: self._backing(cause, near) for cause in ranked}
        for cause in ranked:
            candidate = self._candidate(cause, backing[cause.id], terms, readings)
            room -= _size(candidate)
            if causes and room < 0:
                break
            causes[cause.id] = candidate
        return Subgraph(causes, others, backing)

    def _backing(self, cause: Entity, near: Nearness) -> Backing:
        own = dict.fromkeys(cited_cases(cause))
        cases = tuple(dict.fromkeys([*filter(own.__contains__, near.cases), *own]))
        certainty = _DOUBTFUL_CERTAINTY if is_doubtful(cause) else 1
        blame = self._topology.blame(cases[0], cause.id) if cases else None
        return Backing(cases, number_in(blame, "certainty", certainty) if blame else certainty)

    def _candidate(
        self, cause: Entity, backing: Backing, terms: frozenset[str], readings: set[float]
    ) -> ShownCause:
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

        case = next(filter(topology.records.__contains__, backing.cases), "")
        record, blame = topology.records[case][0] if case else Record(""), topology.blame(case, cause.id)
        quote = str(blame.attributes.get("quote") or "") if blame else ""
        told = [
            each for each in record.sentences if len(each.text) <= _LONGEST_PASSAGE and each.text not in quote
        ]
        signs = heapq.nlargest(
            _MOST_SIGNS, (each.text for each in told if each.role == "symptom"), key=shared
        )
        passages = (each.text for each in told if each.role in OBSERVED and each.text not in signs)
        notes = [
            each
            for each in heapq.nlargest(_MOST_NOTES, passages, key=shared)
            if shared(each) >= _FEWEST_SHARED
        ]
        written = (
            node.label for node in topology.sources(cause.id, "ASSOCIATED_WITH") if not is_record(node)
        )
        notes += (text[:_LONGEST_NOTE] for text in heapq.nlargest(_MOST_LISTED, written, key=shared))
        edges = [*self._upstream.edges(cause.id, case), *topology.steps(cause.id)][:_MOST_LINKS]
        return ShownCause(
            cause.label,
            "no cause is known" if not backing.certainty else "only suspected" * is_doubtful(cause),
            cause.description or "",
            quote,
            record.title,
            tuple(dict.fromkeys(signs)),
            tuple(dict.fromkeys((step(edge.source), step(edge.target)) for edge in edges)),
            nearest("INDICATES"),
            nearest("RULES_OUT"),
            nearest("CONFIRMS"),
            tuple(dict.fromkeys(notes)),
        )


def _size(value: object) -> int:
    return len(msgspec.json.encode(value).decode())


def _described(nodes: Iterable[Entity]) -> tuple[str, ...]:
    """Return the labels, with the conditions of any pattern that a person wrote."""
    texts = []
    for node in nodes:
        is_written = node.type == "AnomalyPattern" and not node.attributes.get("learnt")
        conditions = [f"{key}: {node.attributes[key]}" for key in _CONDITIONS if key in node.attributes]
        texts.append(f"{node.label} ({'; '.join(conditions)})" if is_written and conditions else node.label)
    return tuple(dict.fromkeys(texts))
