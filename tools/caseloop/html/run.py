"""The page of a loop's run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec

from caseloop.build.receipts import Spend, read_receipt
from caseloop.formats.case import Case
from caseloop.formats.diff import read_diff
from caseloop.formats.graph import Graph, RelationKey
from caseloop.formats.verdict import Verdict
from caseloop.html.causes import cards_of
from caseloop.html.diagrams import diagram_of
from caseloop.html.pages import render_page
from caseloop.loop.outputs.page import Finished
from caseloop.loop.steps import STEPS
from caseloop.loop.summary import Failure

T = TypeVar("T")

_ENDS = 10  # of a long run, so many iterations are shown from each end
_NAMED = 12
_OPENED = 40  # failed cases, whose reports are on the page
_LISTED = 500


class Change(msgspec.Struct, frozen=True):
    """What one augment did. `labels` are some of the nodes that it added."""

    iter: int
    entities: int
    relations: int
    updated: int
    removed: int
    labels: list[str]


class Hearing(msgspec.Struct, frozen=True):
    """One case: what the expert wrote, what the agent answered, and what the judge made of it."""

    case: Case
    report: str
    verdict: Verdict


def render(run: Finished) -> bytes:
    layout, summary = run.plan.layout, run.result.summary
    best = layout.iteration(summary.best_iter)
    graph = run.artifacts.graph(best) if summary.best_iter else Graph()
    changes, added = _changes(run, graph)
    spends = dict(_spends(run))
    values: dict[str, object] = {
        "name": run.plan.data.name if run.plan.data and not summary.run_id else summary.case,
        "summary": summary,
        "result": run.result,
        "loop_settings": run.plan.settings.loop,
        "graph_file": best.ckg.relative_to(layout.root).as_posix() if summary.best_iter else "",
        "scores": _ends(summary.scores, summary.best_iter),
        "changes": _ends(changes, summary.best_iter),
        "spends": spends,
        "total": sum(spends.values(), Spend()),
    }
    if layout.is_corpus:
        failures = summary.failures[:_LISTED]
        hearings = _hearings(run, failures[:_OPENED]) if failures else {}
        return render_page(
            "corpus.html", cards=cards_of(graph), failures=failures, hearings=hearings, **values
        )
    hearing = _hearings(run, None)[summary.case] if summary.scores else None
    diagnosis = run.artifacts.diagnoses(best)[summary.case] if hearing else None
    claimed = [cause.label for cause in diagnosis.claimed] if diagnosis else []
    diagram = diagram_of(graph, diagnosis, added)
    return render_page("case.html", diagram=diagram, hearing=hearing, claimed=claimed, **values)


def _ends(rows: Sequence[T], best: int) -> list[T]:
    return [row for n, row in enumerate(rows, 1) if n == best or min(n, len(rows) + 1 - n) <= _ENDS]


def _changes(run: Finished, graph: Graph) -> tuple[list[Change], Mapping[str | RelationKey, int]]:
    """Also the iteration that added each item of the best graph."""
    summary, changes = run.result.summary, []
    added: dict[str | RelationKey, int] = {}
    nodes = {entity.id: entity for entity in graph.entities if not entity.attributes.get("quoted")}
    for number in range(1, summary.iterations + 1):
        diff = read_diff(run.plan.layout.iteration(number).diff)
        if number <= summary.best_iter:
            edges = [(edge.source, edge.target, edge.type) for edge in diff.added_relations]
            added |= dict.fromkeys([*diff.added_entities, *edges], number)
        new = [nodes[name] for name in diff.added_entities if name in nodes and nodes[name].type != "Metric"]
        new.sort(key=lambda entity: entity.type != "RootCause")
        changes.append(
            Change(
                number,
                len(diff.added_entities),
                len(diff.added_relations),
                len(diff.updated_entities) + len(diff.updated_relations),
                len(diff.removed_entities) + len(diff.removed_relations),
                [entity.label for entity in new[:_NAMED]] + ["…"] * (len(new) > _NAMED),
            )
        )
    return changes, added


def _spends(run: Finished) -> Iterator[tuple[str, Spend]]:
    iterations = [run.plan.layout.iteration(n) for n in range(1, run.result.summary.iterations + 2)]
    for step in STEPS:
        receipts = (read_receipt(files.receipt(step.stage)) for files in iterations)
        yield step.stage, sum((receipt.spend for receipt in receipts if receipt), Spend())


def _hearings(run: Finished, failures: Sequence[Failure] | None) -> dict[str, Hearing]:
    """At the best iteration: of the failed cases, or else of all."""
    files = run.plan.layout.iteration(run.result.summary.best_iter)
    reports, verdicts = run.artifacts.reports(files), run.artifacts.verdicts(files)
    wanted = reports.keys() if failures is None else {failure.id for failure in failures}
    return {c.id: Hearing(c, reports[c.id], verdicts[c.id]) for c in run.inputs.cases if c.id in wanted}
