"""A graph as a list of its causes, each with its write-ups, signs, effects and fixes."""

from collections.abc import Iterable

import msgspec

from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_doubtful, is_pinned
from caseloop.formats.record import Record
from caseloop.html.pages import render_page
from caseloop.html.wording import WordedEdge, edge_in_words, named, quotes, weight_of
from caseloop.html.write_up import as_typed, markdown_of, marks_of, write_up_html
from caseloop.matching.topology import Topology

_MOST_DETAILED = 200  # causes; the rest have only their write-ups
_SIGNS, _EFFECTS, _FIXES = 4, 3, 2
_MOST_EDGES = 40
_LONG_NAME = 3  # words
_QUOTED = 5  # write-ups of one cause
_RENDERED = 250_000  # characters of write-ups, which take about a second; the next ones are shown as typed
_EMBEDDED = 5_000_000  # characters of write-ups on one page
_SHOWN_RELATIONS = ("INDICATES", "RULES_OUT", "CAUSES", "PREVENTS", "CONFIRMS")


class WriteUp(msgspec.Struct, frozen=True):
    """One write-up under a cause's card.

    `sentence` has the writer's words for the cause. `page` is the id of the element that shows it whole.
    A write-up may stand under several causes, and has its `html` only under the first.
    """

    id: str
    title: str
    date: str
    sentence: str
    page: str = ""
    html: str = ""


class Card(msgspec.Struct, frozen=True):
    label: str
    description: str
    doubtful: bool
    pinned: bool
    write_ups: list[WriteUp]
    signs: list[str] = []
    effects: list[str] = []
    fixes: list[str] = []
    edges: list[WordedEdge] = []


def render(graph: Graph, name: str) -> bytes:
    sizes = {"entities": len(graph.entities), "relations": len(graph.relations)}
    return render_page("graph.html", name=name, cards=cards_of(graph), **sizes)


def cards_of(graph: Graph) -> list[Card]:
    """Return a card for each cause, the commonest first."""
    topology = Topology(graph.entities, graph.relations)
    into: dict[str, list[Relation]] = {}
    for relation in graph.relations:
        if relation.type in _SHOWN_RELATIONS:
            into.setdefault(relation.target, []).append(relation)
    cards: list[Card] = []
    embedded = _EmbeddedWriteUps()
    for cause in sorted(topology.causes, key=lambda cause: (-len(cited_cases(cause)), cause.label)):
        facts = cause.label, cause.description or "", is_doubtful(cause), is_pinned(cause)
        details = _details(cause, into.get(cause.id, []), topology) if len(cards) < _MOST_DETAILED else ()
        cards.append(Card(*facts, _write_ups(cause, topology, embedded), *details))
    return cards


class _EmbeddedWriteUps:
    """The write-ups that a page holds, for as long as it has room."""

    def __init__(self) -> None:
        self._pages: dict[str, str] = {}
        self._size = 0

    def add(self, record: Record, quote: str) -> tuple[str, str]:
        """Return the id of a write-up's element, and its HTML if it is new. Both are empty without room."""
        if record.id in self._pages or self._size > _EMBEDDED or not record.sections:
            return self._pages.get(record.id, ""), ""
        text = markdown_of(record)
        self._size += len(text)
        self._pages[record.id] = f"write-up-{len(self._pages) + 1}"
        if self._size > _RENDERED:
            return self._pages[record.id], as_typed(
                record.text or "\n".join(x.text for x in record.sentences)
            )
        return self._pages[record.id], write_up_html(text, record.title, marks_of("cause", [quote], record))


def _write_ups(cause: Entity, topology: Topology, embedded: _EmbeddedWriteUps) -> list[WriteUp]:
    found: list[WriteUp] = []
    sentences = quotes(cause)
    for case in cited_cases(cause):
        record, _ = topology.records.get(case, (None, ()))
        blame = topology.blame(case, cause.id) if record else None
        quote = str((blame and blame.attributes.get("quote")) or sentences.get(case, ""))
        whole = embedded.add(record, quote) if record else ()
        title = record.title if record and record.title != case else ""
        found.append(
            WriteUp(case, title, record.date if record else "", quote * (len(found) < _QUOTED), *whole)
        )
    return found


def _details(
    cause: Entity, into: list[Relation], topology: Topology
) -> tuple[list[str], list[str], list[str], list[WordedEdge]]:
    """Return a cause's strongest signs, the effects and fixes that most cases had, and its edges."""
    entities = topology.entities

    def first(labels: Iterable[str], most: int) -> list[str]:
        return list(dict.fromkeys(labels))[:most]

    def sign(edge: Relation) -> str:
        """Return a sign in words. A limit whose name is a string of keywords is shown as its sentence."""
        node = entities[edge.source]
        is_terse = len(str(node.attributes.get("metric", "")).split()) >= _LONG_NAME
        return edge.evidence if is_terse and edge.evidence and weight_of(edge) is None else named(node)

    def strength(edge: Relation) -> tuple[bool, bool, float, int]:
        weight = weight_of(edge)
        return edge.type == "CONFIRMS", weight is not None, -(weight or 0), -len(cited_cases(edge))

    into = sorted(into, key=strength)
    steps = sorted(topology.steps(cause.id), key=lambda edge: -len(cited_cases(edge)))
    signs = [edge for edge in into if edge.type in ("INDICATES", "CONFIRMS")]
    fixes = [edge for edge in into if edge.type == "PREVENTS"]
    others = [edge for edge in into if edge.type != "PREVENTS"]
    listed = [*others[: _MOST_EDGES // 2], *steps[: _MOST_EDGES // 4], *fixes[: _MOST_EDGES // 4]]
    return (
        first((sign(edge) for edge in signs if not entities[edge.source].attributes.get("absent")), _SIGNS),
        first((named(entities[edge.target]) for edge in steps), _EFFECTS),
        first((named(entities[edge.source]) for edge in fixes), _FIXES),
        [edge_in_words(edge, entities) for edge in listed],
    )
