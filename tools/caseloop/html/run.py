"""The page of a loop's run."""

from collections.abc import Collection, Iterator, Sequence

import msgspec

from caseloop.build.receipts import Spend, read_receipt
from caseloop.formats.agent_report import POSSIBLY
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import Cause
from caseloop.formats.diff import Diff, read_diff
from caseloop.formats.graph import Graph, RelationKey, is_doubtful, read_graph
from caseloop.formats.questions import Attempt
from caseloop.formats.verdict import Verdict
from caseloop.html.causes import cards_of
from caseloop.html.changes import changes_of
from caseloop.html.diagrams import diagram_of
from caseloop.html.pages import render_page
from caseloop.html.remedies import next_steps
from caseloop.html.shortfalls import shortfalls_of
from caseloop.html.stored import decoded
from caseloop.html.wording import marked
from caseloop.loop.outputs.page import Failed, Finished
from caseloop.loop.standing import percent
from caseloop.loop.steps import steps_of
from caseloop.loop.summary import UNTESTED
from caseloop.text.quotes import adds_to

_ENDS = 10  # of a long run, so many iterations are shown from each end
_OPENED = 20  # cases of each kind of shortfall, whose reports are on the page
_MOST_DERIVED = 200


class Hearing(msgspec.Struct, frozen=True):
    """One case: what the expert wrote, what the agent answered, and what the judge made of it."""

    case: Case
    report: str
    verdict: Verdict
    derived_query: str


def render(run: Finished | Failed) -> bytes:
    plan = run.plan
    name = plan.data.name if plan.data and not plan.run_id else plan.case_id
    if isinstance(run, Failed):
        return render_page("failure.html", name=name, message=run.message)
    layout, summary = plan.layout, run.result.summary
    best, last = layout.iteration(summary.best_iter), summary.iterations
    graph = decoded(best.ckg, Graph, read_graph) if summary.best_iter else Graph()
    shown = [n for n in range(1, last + 1) if n == summary.best_iter or min(n, last + 1 - n) <= _ENDS]
    conflicts = decoded(best.diff, Diff, read_diff).conflicts if summary.best_iter else ()
    is_self_graded = summary.derived and not summary.dry_run
    spends = dict(_spends(run))
    values: dict[str, object] = {
        "name": name,
        "summary": summary,
        "result": run.result,
        "next_steps": next_steps(plan, summary),
        "loop_settings": plan.settings.loop,
        "graph_file": run.result.graph.relative_to(layout.root).as_posix() if run.result.graph else "",
        "scores": [row for row in summary.scores if row.iter in shown and not is_self_graded],
        "practice": [row for row in summary.practice if row.iter in shown],
        "percent": percent,
        "untested": UNTESTED,
        "changes": changes_of(run, shown, graph),
        "conflicts": conflicts,
        "spends": spends,
        "total": sum(spends.values(), Spend()),
    }
    if layout.is_corpus:
        return _corpus_page(run, graph, conflicts, values)
    return _case_page(run, graph, values)


def _corpus_page(run: Finished, graph: Graph, conflicts: Sequence[str], values: dict[str, object]) -> bytes:
    summary = run.result.summary
    is_tested = bool(summary.scores or summary.practice) and not summary.dry_run
    best = run.plan.layout.iteration(summary.best_iter)
    derived = run.artifacts.derived_queries(best) if is_tested and run.inputs.unasked else {}
    groups = shortfalls_of(run, graph, conflicts) if is_tested else {}
    opened = {each.id for kind in ("wrong", "short") for each in groups.get(kind, [])[:_OPENED]}
    return render_page(
        "corpus.html",
        cards=cards_of(graph),
        missed=_missed(run),
        groups=groups,
        hearings=_hearings(run, opened, derived) if opened else {},
        derived=list(derived.items())[:_MOST_DERIVED],
        derived_count=len(derived),
        **values,
    )


def _case_page(run: Finished, graph: Graph, values: dict[str, object]) -> bytes:
    layout, summary = run.plan.layout, run.result.summary
    hearing = _hearings(run, {case.id for case in run.inputs.cases}, {}) if summary.scores else {}
    diagnosis = (
        run.artifacts.diagnoses(layout.iteration(summary.best_iter))[summary.case] if hearing else None
    )
    guesses = {entity.label for entity in graph.entities if is_doubtful(entity)}
    causes = diagnosis.claimed if diagnosis else ()
    added: dict[str | RelationKey, int] = {}
    for number in range(1, summary.best_iter + 1):
        diff = read_diff(layout.iteration(number).diff)
        edges = [(edge.source, edge.target, edge.type) for edge in diff.added_relations]
        added |= dict.fromkeys([*diff.added_entities, *edges], number)
    return render_page(
        "case.html",
        diagram=diagram_of(graph, diagnosis, added),
        hearing=hearing.get(summary.case),
        claimed=[_claim(cause, cause.doubtful or cause.label in guesses) for cause in causes],
        **values,
    )


def _claim(cause: Cause, is_guess: bool) -> tuple[str, str]:
    """Return a claimed cause in words, and its quote if that says more."""
    words = POSSIBLY * (is_guess or not cause.is_sure) + marked(cause.label, is_guess)
    return words, cause.quote * adds_to(cause.quote, cause.label)


def _missed(run: Finished) -> list[tuple[int, Attempt]]:
    """Return the practice questions that got a wrong answer, each after its iteration, the latest first."""
    iterations = (row.iter for row in reversed(run.result.summary.practice))
    asked = ((n, each) for n in iterations for each in run.artifacts.attempts(run.plan.layout.iteration(n)))
    return [(number, each) for number, each in asked if not each.right]


def _spends(run: Finished) -> Iterator[tuple[str, Spend]]:
    iterations = [run.plan.layout.iteration(n) for n in range(1, run.result.summary.iterations + 2)]
    for step in steps_of(run.plan):
        receipts = (read_receipt(files.receipt(step.stage)) for files in iterations)
        yield step.stage, sum((receipt.spend for receipt in receipts if receipt), Spend())


def _hearings(run: Finished, wanted: Collection[str], derived: dict[str, str]) -> dict[str, Hearing]:
    """Return the report, answer and verdict of each wanted case, at the best iteration."""
    files = run.plan.layout.iteration(run.result.summary.best_iter)
    reports, verdicts = run.artifacts.reports(files), run.artifacts.verdicts(files)
    return {
        case.id: Hearing(case, reports[case.id], verdicts[case.id], derived.get(case.id, ""))
        for case in run.inputs.cases
        if case.id in wanted
    }
