"""Queries with known answers, put to corpora of many shapes. The matching weights are fitted on these."""

import random
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.graph import Graph
from caseloop.formats.weights import Features
from caseloop.matching.encoder import Encoder
from caseloop.matching.likeness import Likeness
from caseloop.matching.observations import Observer
from caseloop.matching.reviews import cosine, pair_features, unit_terms
from caseloop.matching.topology import Topology
from caseloop.reader.cases import read_cases
from caseloop.reader.observed import derived_query
from caseloop.reader.records import read_queries
from caseloop.stages.augment.offline import augment
from caseloop.text.terms import Vocabulary

_SMALL = 1, 2, 3, 5  # cases of a young corpus
_TAUGHT = (
    (1,),
    (3,),
    (0, 0, 0, 1),
    (0, 1, 2, 4),
)  # questions that a case may have, while the loop teaches them
_NOISE = 8, 30  # lines of a log around the one that matters
_SNIPPET = 2, 7  # words
_SIDE = 0.25  # the weight of a made-up corpus or query, against a team's own


class Ask(NamedTuple):
    """`right` are the cases that explain the query. `without` is a case that the corpus is to lack."""

    kind: str
    query: str
    right: Set[str] = frozenset()
    weight: float = 1
    without: str = ""


class Trial(NamedTuple):
    """One query's candidates. `source` is a team or a set of guides, and `corpus` how it was learnt."""

    source: str
    corpus: str
    kind: str
    weight: float
    candidates: list[Features]
    right: list[bool]


class Pair(NamedTuple):
    """Two queries, and whether they are about the same problem."""

    features: Features
    same: bool


class Team:
    """A team's postmortems, with its labelled queries and its practice questions."""

    def __init__(self, data: Path, name: str, encoder: Encoder | None) -> None:
        folder = data / "postmortems"
        self.name, self._encoder, self._random = name, encoder, random.Random(name)
        self.cases = read_cases(folder / name)
        self._graph = augment(self.cases, Graph()).graph
        labels, practice = self._by_case(folder / "labels.jsonl"), self._by_case(folder / "questions.jsonl")
        self._labels = {case: row for case, row in labels.items() if row.get("query") and row["cause_keys"]}
        self.practice: dict[str, list[str]] = {case: practice[case]["queries"] for case in practice}
        self.foreign = [row["query"] for row in _rows(folder / "foreign.jsonl")]
        self._chatter = [row["sentence"] for row in _rows(data / "causal-sentences.jsonl")]
        self._logs = [row["query"] for row in _rows(data / "incidents" / "cloudops.jsonl")]

    def trials(self) -> Iterator[Trial]:
        asks = [ask for case in self._labels for ask in self._asks(case)]
        strangers = [Ask("foreign", query, weight=_SIDE) for query in self._random.sample(self.foreign, 8)]
        reworded = [ask for case in self._labels for ask in self._reworded(case)]
        yield from self._put(
            "whole", self._graph, [*asks, *strangers, *reworded, *self._long(asks), *self._terse()]
        )
        yield from self._put("practised", self._graph, [*asks, *strangers, *self._terse()], self.practice)
        halved = [ask._replace(weight=ask.weight / 2) for ask in asks]
        for counts in _TAUGHT:
            some = {
                c: self._random.sample(own, self._random.choice(counts)) for c, own in self.practice.items()
            }
            yield from self._put(
                "partly practised" if min(counts) < 3 else "half practised", self._graph, halved, some
            )
        for size in _SMALL:
            chosen = self._random.sample(sorted(self._labels), min(size, len(self._labels)))
            yield from self._young(chosen)

    def pairs(self) -> Iterator[Pair]:
        """Yield each labelled query beside each other way to ask for a case, as if that were confirmed."""
        likeness = _likeness(self._graph, self._encoder, {})
        read = {
            case: [(ask, likeness.ask(ask.query)) for ask in (*self._asks(case), *self._reworded(case))]
            for case in self._labels
        }
        for case, own in read.items():
            unlike = [each for other, asks in read.items() if other not in self._right(case) for each in asks]
            for confirmed, earlier in own[:2]:
                # The case's new incident is among its own. About one query in eight is of the same problem.
                others = [each for each in own if each[0] is not confirmed]
                for ask, asked in others + self._random.sample(unlike, min(len(unlike), 6 * len(others))):
                    words = cosine(unit_terms(asked, likeness.index), unit_terms(earlier, likeness.index))
                    yield Pair(pair_features(asked, earlier, words, by_meaning=True), case in ask.right)

    def _asks(self, case: str) -> Iterator[Ask]:
        row = self._labels[case]
        yield Ask("query", row["query"], self._right(case))
        yield Ask("query_far", row["query_far"], self._right(case))
        yield Ask("query_new", row["query_new"])

    def _reworded(self, case: str) -> list[Ask]:
        return [Ask("practice", each, self._right(case), _SIDE) for each in self.practice.get(case, [])[::2]]

    def _terse(self) -> list[Ask]:
        """Return a few words of each query, and as many texts that are about no incident."""
        asks = [
            Ask("terse", self._snippet(row["query"]), self._right(case), _SIDE)
            for case, row in self._labels.items()
        ]
        return asks + self._stray(len(asks))

    def _stray(self, count: int) -> list[Ask]:
        sentences = self._random.sample(self._chatter, count)
        texts = (self._snippet(each) if number % 3 else each for number, each in enumerate(sentences))
        return [Ask("stray", text, weight=_SIDE) for text in texts]

    def _snippet(self, text: str) -> str:
        words, size = text.split(), self._random.randint(*_SNIPPET)
        start = self._random.randrange(max(1, len(words) - size))
        return " ".join(words[start : start + size])

    def _long(self, asks: Sequence[Ask]) -> Iterator[Ask]:
        """Yield queries lost in an unrelated log, and each write-up's own story, with and without it."""
        for ask in (ask for ask in asks if ask.kind != "query_far"):
            lines = self._random.choice(self._logs).split("\n")[: self._random.randint(*_NOISE)]
            lines.insert(self._random.randrange(len(lines) + 1), ask.query)
            yield Ask("log", "\n".join(lines), ask.right, _SIDE * 2)
        for case, (record, _) in Topology(self._graph.entities, self._graph.relations).records.items():
            if case in self._labels and (story := derived_query(record.sentences, 6)):
                yield Ask("story", story, self._right(case), _SIDE)
                yield Ask("story", story, self._right(case) - {case}, _SIDE * 2, without=case)

    def _young(self, chosen: Sequence[str]) -> Iterator[Trial]:
        """Yield trials on a few write-ups, and on notes of a few lines in their place."""
        absent = [row["query"] for case, row in self._labels.items() if self._right(case).isdisjoint(chosen)]
        asks = [Ask("foreign", query) for query in self._random.sample(absent, min(len(absent), len(chosen)))]
        asks += [ask._replace(weight=1) for case in chosen for ask in self._reworded(case)[:2]]
        asks += [ask for case in chosen for ask in self._asks(case)] + self._stray(2)
        few = [case for case in self.cases if case.id in chosen]
        yield from self._put("young", augment(few, Graph()).graph, [_aside(ask) for ask in asks])
        rows = {case: self._labels[case] for case in chosen}
        notes = [Case(case, f"{row['query']}\n\nRoot cause: {row['cause']}") for case, row in rows.items()]
        asks = [ask._replace(query=ask.query.split(". ")[0]) if ask.kind == "query" else ask for ask in asks]
        yield from self._put("notes", augment(notes, Graph()).graph, [_aside(ask) for ask in asks])

    def _put(
        self, corpus: str, graph: Graph, asks: Sequence[Ask], practice: Mapping[str, list[str]] | None = None
    ) -> Iterator[Trial]:
        return _trials(self.name, corpus, _likeness(graph, self._encoder, practice or {}), asks)

    def _by_case(self, path: Path) -> dict[str, dict[str, Any]]:
        own = (row for row in _rows(path) if row["collection"] == self.name)
        return {case: row for row in own for case in self._ids(row["file"])}

    def _right(self, case: str) -> set[str]:
        return {case, *(each for file in self._labels[case]["also"] for each in self._ids(file))}

    def _ids(self, file: str) -> list[str]:
        names = {case.id: PurePosixPath(case.id).name for case in self.cases}
        return [case for case, name in names.items() if file == name or file.startswith(name + ".")]


def team_names(data: Path) -> list[str]:
    return sorted({row["collection"] for row in _rows(data / "postmortems" / "labels.jsonl")})


def guide_trials(data: Path, encoder: Encoder | None) -> Iterator[Trial]:
    """Yield each guide's symptoms, put to all the guides and to all but their own."""
    for file in sorted((data / "guides").glob("*.writeups.jsonl")):
        name = file.name.split(".")[0]
        likeness = _likeness(augment(read_cases(file), Graph()).graph, encoder, {})
        queries = read_queries(file.with_name(f"{name}.queries.jsonl"))
        asks = [Ask("guide", each.query, {each.id}) for each in queries]
        asks += [Ask("no guide", each.query, weight=0.5, without=each.id) for each in queries]
        yield from _trials(name, "guides", likeness, asks)


def _aside(ask: Ask) -> Ask:
    return ask._replace(weight=_SIDE)


def _likeness(graph: Graph, encoder: Encoder | None, practice: Mapping[str, list[str]]) -> Likeness:
    topology = Topology(graph.entities, graph.relations)
    for case, (record, causes) in topology.records.items():
        topology.records[case] = replace(record, practice=tuple(practice.get(case, ()))), causes
    return Likeness(topology, Observer(Vocabulary()), encoder=encoder)


def _trials(source: str, corpus: str, likeness: Likeness, asks: Sequence[Ask]) -> Iterator[Trial]:
    for ask in asks:
        asked = likeness.ask(ask.query)
        if ask.kind == "log" and not asked.is_long:
            continue
        found = likeness.candidates(asked, ask.without)
        right = [not ask.right.isdisjoint(each.cases) for each in found]
        yield Trial(source, corpus, ask.kind, ask.weight, [each.features for each in found], right)


def _rows(path: Path) -> list[dict[str, Any]]:
    return msgspec.json.Decoder(dict[str, Any]).decode_lines(path.read_bytes())
