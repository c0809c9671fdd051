"""How many of the cause-and-effect pairs in labelled sentences become CAUSES edges.

    python -m benchmarks.causal_sentences DATA

DATA is a folder with causal-sentences.jsonl: each line has `id`, `sentence` and `cause_effect` pairs.
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from caseloop.formats.case import Case
from caseloop.formats.graph import Graph
from caseloop.stages.augment.draft import provenance
from caseloop.stages.augment.offline import augment
from caseloop.text.lexicon import STOP_WORDS

Pair = tuple[str, str]


class Labelled(msgspec.Struct, frozen=True):
    id: str
    sentence: str
    cause_effect: tuple[Pair, ...]


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


def measure(data: Path, *, one_report: bool = True) -> Scores:
    """The sentences are the paragraphs of `one_report`, or else a case each."""
    sentences = read_labelled(data)
    return score(sentences, extract(sentences, one_report=one_report))


def read_labelled(data: Path) -> list[Labelled]:
    path = data / "causal-sentences.jsonl" if data.is_dir() else data
    return msgspec.json.Decoder(Labelled).decode_lines(path.read_bytes())


def extract(sentences: Sequence[Labelled], *, one_report: bool) -> dict[str, list[Pair]]:
    """The ends of every CAUSES edge, inferred ones too, by each text that the edge cites."""
    cases = [Case(each.id, each.sentence) for each in sentences]
    if one_report:
        cases = [Case("sentences", "\n\n".join(case.report for case in cases))]
    graph = augment(cases, Graph()).graph
    labels = {entity.id: entity.label for entity in graph.entities}
    edges: dict[str, list[Pair]] = {}
    for edge in (edge for edge in graph.relations if edge.type == "CAUSES"):
        for cited in {_words(entry["source_text"]) for entry in provenance(edge)}:
            edges.setdefault(cited, []).append((labels[edge.source], labels[edge.target]))
    return edges


def score(sentences: Sequence[Labelled], edges: dict[str, list[Pair]]) -> Scores:
    """An edge counts for one pair at most. One that cites only a part of a sentence is wrong."""
    pairs = {_words(each.sentence): each.cause_effect for each in sentences}
    right = sum(_matched(edges.get(sentence, []), labelled) for sentence, labelled in pairs.items())
    found, wanted = sum(map(len, edges.values())), sum(map(len, pairs.values()))
    return Scores(right / (found or 1), right / (wanted or 1), 2 * right / (found + wanted or 1))


def matches(edge: Pair, pair: Pair) -> bool:
    """Each end shares a content word with its own span, and does not contain the whole of the other."""
    return all(
        set(_words(end).split()) & set(_words(own).split()) - STOP_WORDS and _words(other) not in _words(end)
        for end, own, other in zip(edge, pair, reversed(pair), strict=True)
    )


def _matched(edges: Sequence[Pair], pairs: Sequence[Pair]) -> int:
    left = list(pairs)
    for edge in edges:
        if pair := next((pair for pair in left if matches(edge, pair)), None):
            left.remove(pair)
    return len(pairs) - len(left)


def _words(text: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "


if __name__ == "__main__":
    for layout, joined in (("one report", True), ("a case to a sentence", False)):
        scores = measure(Path(sys.argv[1]), one_report=joined)
        print(f"{layout}: precision {scores.precision:.3f}, recall {scores.recall:.3f}, F1 {scores.f1:.3f}")
