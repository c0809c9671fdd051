"""Teams' folders of postmortems, each learnt as it stands, and asked what someone on call might type."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

import msgspec

import caseloop
from benchmarks.search import bm25
from caseloop.formats.graph import Entity
from caseloop.reader.cases import read_cases
from caseloop.reader.records import read_queries

_LONGEST_LABEL = 30  # words: a paragraph would hold any key
_CAUSES_READ, _FIXES_READ = 2, 3

Marks = dict[str, list[bool]]


class Label(msgspec.Struct, frozen=True):
    """A right cause holds a string from each group of `cause_keys`. The files in `also` share it."""

    collection: str
    file: str
    cause_keys: list[list[str]] | None = None
    fix_keys: list[str] | None = None
    query: str | None = None
    also: list[str] | None = None
    cause: str | None = None

    def is_of(self, case_id: str) -> bool:
        return f"{self.file}.".startswith(f"{PurePosixPath(case_id).name}.")

    def accepts(self, cause: str, longest: int = _LONGEST_LABEL) -> bool:
        is_named = all(any(key in cause.lower() for key in group) for group in self.cause_keys or ())
        return bool(self.cause_keys) and is_named and len(cause.split()) <= longest

    def is_fix(self, text: str) -> bool:
        return any(key in text.lower() for key in self.fix_keys or ())


def read_labels(data: Path) -> list[Label]:
    return msgspec.json.Decoder(Label).decode_lines((data / "labels.jsonl").read_bytes())


def measure(data: Path, scratch: Path, collections: Collection[str] = ()) -> Marks:
    """Each figure's hits and misses, over the given collections or else all. `bm25` is the baseline's."""
    labels = read_labels(data)
    foreign = [each.query for each in read_queries(data / "foreign.jsonl")]
    marks: Marks = defaultdict(list)
    for name in collections or sorted({label.collection for label in labels}):
        own = [label for label in labels if label.collection == name]
        asked = [label for label in own if label.query]
        queries = [label.query or "" for label in asked]
        caseloop.learn(data / name, scratch / f"{name}.json", project=scratch)
        graph = caseloop.load_graph(scratch / f"{name}.json")
        for label in own:
            _mark_reading(marks, label, graph)
        answers = caseloop.diagnose(graph, queries + foreign, project=scratch)
        cases = read_cases(data / name)
        searched = bm25([case.report for case in cases], queries)
        for label, answer, best in zip(asked, answers, searched, strict=False):
            right = [each for each in own if each is label or each.file in (label.also or ())]
            _mark_answer(marks, label, right, answer)
            if label.cause_keys:
                marks["bm25"].append(any(each.is_of(cases[best].id) for each in right))
        marks["foreign_abstained"] += [answer.abstained for answer in answers[len(asked) :]]
    return marks


def _mark_reading(marks: Marks, label: Label, graph: caseloop.Graph) -> None:
    entities: dict[str, Entity] = {entity.id: entity for entity in graph.entities}
    causes = [entities[cause] for case in graph.cases or () if label.is_of(case.id) for cause in case.causes]
    if label.cause_keys:
        marks["cause_read"].append(any(label.accepts(cause.label) for cause in causes[:_CAUSES_READ]))
    else:
        marks["no_cause_invented"].append(all(cause.attributes.get("doubtful") for cause in causes))


def _mark_answer(marks: Marks, label: Label, right: Sequence[Label], answer: caseloop.Diagnosis) -> None:
    """The first cause is right if at least half of its cases are."""
    top = answer.causes[0] if answer.causes else None
    hits = [each for each in right for case in top.cases if each.is_of(case)] if top else []
    is_found = bool(top and hits and 2 * len(hits) >= len(top.cases))
    if not answer.abstained:
        marks["right_when_answering"].append(is_found)
    if not label.cause_keys:
        return
    is_answered = is_found and not answer.abstained
    marks["ranked_first"].append(is_found)
    marks["answered_right"].append(is_answered)
    marks["useful"].append(bool(top and is_answered and any(each.accepts(top.label) for each in hits)))
    if top and is_found and label.fix_keys:
        offered = "\n".join(top.fixes[:_FIXES_READ]).lower()
        marks["fix_offered"].append(any(key in offered for each in hits for key in each.fix_keys or ()))
