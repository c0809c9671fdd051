"""What each iteration changed in the graph, and which feedback asked for it."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from caseloop.formats.diff import Diff, read_diff
from caseloop.formats.feedback import Feedback, read_feedback
from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_doubtful, read_graph
from caseloop.formats.record import is_record, record_of
from caseloop.html.stored import decoded
from caseloop.html.wording import WordedEdge, edge_in_words, marked, named
from caseloop.loop.outputs.page import Finished
from caseloop.text.messages import clipped, counted

_MOST_LESSONS = 12
_MOST_EDITS = 12


class Edit(msgspec.Struct, frozen=True):
    """Of an `edge`, or else of the node that `text` names."""

    verb: str
    text: str = ""
    edge: WordedEdge | None = None


class Lesson(msgspec.Struct, frozen=True):
    """What feedback said of a case, and the edits that cite that case. With no `case`, the other edits."""

    case: str
    asked: str
    edits: list[Edit]
    unlisted: int


class Change(msgspec.Struct, frozen=True):
    """What one augment did. Feedback was given on `unlisted` more cases."""

    iter: int
    counts: str
    asked: str
    lessons: list[Lesson]
    unlisted: int


class _Edited(NamedTuple):
    verb: str
    item: Entity | Relation
    entities: dict[str, Entity]


def changes_of(run: Finished, iterations: Sequence[int], best: Graph) -> list[Change]:
    layout, summary = run.plan.layout, run.result.summary

    @lru_cache(2)
    def graph(number: int) -> Graph:
        if number == summary.best_iter:
            return best
        return decoded(layout.iteration(number).ckg if number else layout.base_ckg, Graph, read_graph)

    changes = []
    for number in iterations if not summary.dry_run else ():
        diff = decoded(layout.iteration(number).diff, Diff, read_diff)
        counts = _counts(diff)
        before, after = (graph(number - 1), graph(number)) if counts else (Graph(), Graph())
        asks: dict[str, str] = {}
        asked = "It learnt from the write-ups, with no feedback yet."
        if number > 1:
            feedback = decoded(layout.iteration(number - 1).feedback, Feedback, read_feedback)
            guesses = {each.label for each in (before if counts else best).entities if is_doubtful(each)}
            asks = _asks(feedback, guesses, _taught(after) - _taught(before))
            asked = f"The feedback of iteration {number - 1} {_gist(feedback)}."
        lessons = _lessons(asks, list(_edited(diff, before, after))) if counts else []
        unlisted = max(0, len(asks) - _MOST_LESSONS) if counts else 0
        changes.append(Change(number, counts or "No node or edge changed.", asked, lessons, unlisted))
    return changes


def _counts(diff: Diff) -> str:
    kinds = {
        "Nodes": (diff.added_entities, diff.updated_entities, diff.removed_entities),
        "Edges": (diff.added_relations, diff.updated_relations, diff.removed_relations),
    }
    told = []
    for kind, groups in kinds.items():
        verbs = zip(("added", "updated", "removed"), groups, strict=True)
        if sizes := ", ".join(f"{len(items):,} {verb}" for verb, items in verbs if items):
            told.append(f"{kind}: {sizes}.")
    return " ".join(told)


def _gist(feedback: Feedback) -> str:
    counts = {
        "misdiagnosed": sum(each.is_miss for each in feedback.per_case.values()),
        "wrong when held out": len(feedback.validation.misses) if feedback.validation else 0,
        "regressed": len(feedback.regressions),
        "with a query still to teach": feedback.untaught,
    }
    found = [f"{counted(n, 'case')} {kind}" for kind, n in counts.items() if n]
    if asked := len(feedback.practice):
        found.insert(0, f"{counted(asked, 'question')} to teach")
    return f"had {', '.join(found)}" if found else "had no misdiagnosed case"


def _taught(graph: Graph) -> set[str]:
    return {case.id for case in graph.cases or () if case.is_taught}


def _asks(feedback: Feedback, guesses: Collection[str], taught: Collection[str]) -> dict[str, str]:
    """Return what the feedback said of each case, by id, the gravest first."""
    said: dict[str, list[str]] = {}

    def say(case: str, lead: str, labels: Sequence[str]) -> None:
        if quoted := ", ".join(marked(f"“{label}”", label in guesses) for label in labels):
            said.setdefault(case, []).append(f"{lead} {quoted}")

    for regression in feedback.regressions:
        say(regression.id, "no longer got", regression.expected)
    for case, each in feedback.per_case.items():
        say(case, "missed", each.missed)
        say(case, "wrongly claimed", each.wrongly_claimed)
    for case, label in (feedback.validation.misses if feedback.validation else {}).items():
        say(case, "held out, it was taken for", [label] * bool(label))
        said.setdefault(case, ["held out, it got no cause"])
    for case, each in feedback.per_case.items():
        if each.has_gaps and case not in said:
            say(case, "lacked", [text for part in each.dimensions for text in part.missing_elements][:4])
        if case in taught:
            said.setdefault(case, []).append("its query had not been taught")
    return {case: "; ".join(remarks) for case, remarks in said.items()}


def _edited(diff: Diff, before: Graph, after: Graph) -> Iterator[_Edited]:
    """Yield the changed causes and taught queries, then the changed edges, which stand for other nodes."""
    old, new = ({entity.id: entity for entity in graph.entities} for graph in (before, after))
    for verb, names, entities in (
        ("added", diff.added_entities, new),
        ("removed", diff.removed_entities, old),
        ("updated", diff.updated_entities, new),
    ):
        for entity in (entities[name] for name in names if name in entities):
            if entity.type == "RootCause":
                yield _Edited(verb, entity, entities)
            elif verb == "updated" and is_record(entity) and record_of(entity).taught:
                yield _Edited("taught", entity, entities)
    for verb, edges, graph, entities in (
        ("added", diff.added_relations, after, new),
        ("removed", diff.removed_relations, before, old),
        ("updated", diff.updated_relations, after, new),
    ):
        keys = {(edge.source, edge.target, edge.type) for edge in edges}
        for relation in graph.relations if keys else ():
            if relation.key in keys and not is_record(entities[relation.source]):
                yield _Edited(verb, relation, entities)


def _lessons(asks: dict[str, str], edited: Sequence[_Edited]) -> list[Lesson]:
    own: dict[str, list[_Edited]] = {case: [] for case in list(asks)[:_MOST_LESSONS]}
    others = []
    for each in edited:
        # A shared cause cites all of its cases, whichever of them changed it.
        cases = cited_cases(each.item) if own else []
        cases = [case for case in cases if case in own and (len(cases) == 1 or each.verb != "updated")]
        for case in cases:
            own[case].append(each)
        others += [] if cases else [each]

    def lesson(case: str, asked: str, items: Sequence[_Edited]) -> Lesson:
        return Lesson(case, asked, list(map(_edit, items[:_MOST_EDITS])), len(items[_MOST_EDITS:]))

    lessons = [lesson(case, asks[case], items) for case, items in own.items()]
    others.sort(key=lambda each: each.verb in ("updated", "taught"))
    return lessons + [lesson("", "Other changes" if own else "The changes", others)] * bool(others)


def _edit(edited: _Edited) -> Edit:
    verb, item, entities = edited
    if isinstance(item, Relation):
        return Edit(verb, edge=edge_in_words(item, entities))
    if is_record(item):
        record = record_of(item)
        return Edit(verb, f"the query of {record.id}: {clipped(record.taught, 300)}")
    return Edit(verb, f"the cause {named(item)}")
