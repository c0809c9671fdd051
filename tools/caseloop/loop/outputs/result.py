"""What a finished run amounts to. It follows from the decisions, never from which folders exist."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from caseloop.build.receipts import Spend
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import read_feedback
from caseloop.formats.verdict import render_comments
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.budget import spent_limits
from caseloop.loop.decision import SMALL_SHARE, Decision
from caseloop.loop.outputs.escalation import THRESHOLDS_CRITERION, Escalation
from caseloop.loop.plan import Plan
from caseloop.loop.standing import Standing, caveats, thresholds, trend_measure
from caseloop.loop.summary import Failure, HeldOut, PracticeRow, ScoreRow, Summary, delivered_graph

ESCALATED_STATUS = 4


class Result(msgspec.Struct, frozen=True):
    """How a run ended. `explanation` is why it stopped, and `change` has the figures behind its trend.

    `comments` is the last verdict in full, or for a corpus those on the cases that the best iteration fails.
    `graphs` has a path for each finished iteration. `graph` is the best, or None if there was none.
    """

    summary: Summary
    explanation: str
    comments: str
    graph: Path | None
    graphs: tuple[Path, ...]
    escalation: Escalation | None
    change: str = ""

    @property
    def status(self) -> int:
        return ESCALATED_STATUS if self.escalation else 0


def conclude(
    plan: Plan,
    artifacts: Artifacts,
    decisions: Sequence[Decision],
    last: Decision,
    spend: dict[str, Spend],
    questions: int,
) -> Result:
    """Return the result of a run that has stopped.

    `last` is the last of the `decisions`, or the one that cut the next iteration short.
    `questions` counts the practice questions that the delivered graph is to have.
    """
    layout, best = plan.layout, plan.layout.iteration(last.best.iter)
    held_out = last.best.validation
    summary = Summary(
        case=plan.case_id,
        run_id=plan.run_id,
        decision=last.decision,
        reason=last.reason,
        iterations=len(decisions),
        best_iter=last.best.iter,
        scores=tuple(row for each in decisions if (row := _row(each.latest))),
        dry_run=plan.settings.dry_run is not None,
        trend=last.trend,
        caveats=tuple(caveats(last.best, plan.settings.loop, last.practised)),
        spend=spend,
        validation=HeldOut(round(float(held_out.share), 4), held_out.judged) if held_out else None,
        derived=last.best.derived,
        practice=tuple(
            PracticeRow(each.latest.iter, marks.passed, marks.judged, round(float(marks.share), 4))
            for each in decisions
            if (marks := each.latest.practice)
        ),
        questions=questions if last.best.iter else 0,
        regressions=read_feedback(best.feedback).regressions if last.best.regressions else (),
    )
    comments = ""
    if last.best.tally:
        summary = replace(summary, failures=_failures(plan, artifacts, last.best))
        verdicts = artifacts.verdicts(best)
        comments = "\n".join(render_comments(verdicts[failure.id]) for failure in summary.failures)
    elif last.best.scores:
        dimensions = () if last.decision == "ACCEPT" else artifacts.verdicts(best)[plan.case_id].dimensions
        missing = dict.fromkeys(element for each in dimensions for element in each.missing_elements)
        summary = replace(summary, missing=tuple(missing))
        comments = render_comments(artifacts.verdicts(layout.iteration(len(decisions)))[plan.case_id])
    return Result(
        summary,
        _explanation(plan, last),
        comments,
        delivered_graph(layout, summary) if last.best.iter else None,
        tuple(layout.iteration(each.latest.iter).ckg for each in decisions),
        _escalation(plan, summary) if last.decision == "ESCALATE" else None,
        _change(last.first, last.practised or last.latest) if last.trend else "",
    )


def dump_best(plan: Plan, summary: Summary, root: Path) -> bytes:
    """Return the content of best.json. `root` is the absolute path of the run's folder."""
    files = plan.layout.iteration(summary.best_iter)
    row = next((row for row in summary.scores if row.iter == summary.best_iter), None)
    paths = {
        "ckg": delivered_graph(plan.layout, summary),
        "ckg_diff": files.diff,
        "fix_db": files.fix_db,
        "judge": files.verdict,
        "feedback": files.feedback,
        "agent_report": files.agent_report,
    }
    return dump_json(
        {
            "case": plan.layout.subject,
            "best_iter": summary.best_iter,
            "ranking": _ranking(row) if row else None,
            "paths": {name: str(root / path.relative_to(plan.layout.root)) for name, path in paths.items()},
        }
    )


def has_only_moved(plan: Plan, summary: Summary, best: bytes) -> bool:
    """Return whether `best` is this result's best.json from before the run's folder was moved."""
    try:
        graph = Path(msgspec.json.decode(best)["paths"]["ckg"])
        depth = len(delivered_graph(plan.layout, summary).relative_to(plan.layout.root).parts)
        return best == dump_best(plan, summary, graph.parents[depth - 1])
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.DecodeError):
        return False


def _row(standing: Standing) -> ScoreRow | None:
    if standing.scores is None:
        return None
    row, tally = ScoreRow(standing.iter, *astuple(standing.scores)), standing.tally
    row = replace(row, validation=float(standing.validation.share)) if standing.validation else row
    return replace(row, passed=tally.passed, judged=tally.judged, share=float(tally.share)) if tally else row


def _change(first: Standing, latest: Standing) -> str:
    if measure := trend_measure(first, latest):
        name, before, after = measure
        return f"{before.percent} to {after.percent} {name}"
    return (
        f"composite {first.scores.overall:g} to {latest.scores.overall:g}"
        if first.scores and latest.scores
        else ""
    )


def _ranking(row: ScoreRow) -> dict[str, float | None]:
    scores = {"accuracy": row.accuracy, "overall": row.overall, "causal_chain_completeness": row.chain}
    return scores if row.share is None else {"share": row.share, **scores}


def _failures(plan: Plan, artifacts: Artifacts, best: Standing) -> tuple[Failure, ...]:
    """Return the cases that miss a threshold, the worst first."""
    from caseloop.stages.feedback import passes

    files, goal = plan.layout.iteration(best.iter), thresholds(plan.settings.loop)
    failed = {case: each for case, each in artifacts.verdicts(files).items() if not passes(each, goal)}
    lessons = read_feedback(files.feedback).per_case if failed else {}
    failures = (
        Failure(
            case, each.accuracy, each.composite_score, lessons[case].missed, lessons[case].wrongly_claimed
        )
        for case, each in failed.items()
    )
    return tuple(sorted(failures, key=lambda failure: (failure.accuracy, failure.overall)))


def _explanation(plan: Plan, last: Decision) -> str:
    loop, scores, tally = plan.settings.loop, last.best.scores, last.best.tally
    if last.reason == "unjudged":
        return "there was no query to test the graph with (unjudged)"
    if last.reason == "unrelated":
        return "the query is not about the incident that the report tells (unrelated)"
    if last.reason == "practised":
        return "every practice question has now been taught (practised)"
    if last.reason == "accepted" and last.latest.practice and not tally:
        return f"{last.latest.practice} unseen questions are right (needs {loop.stop_pass_rate * 100:g}%)"
    if last.reason == "accepted" and tally and last.best.derived:
        return f"{tally} write-ups are found from their own words, which shows only that they were read"
    if last.reason == "accepted" and tally:
        return f"{tally} pass at iteration {last.best.iter} (needs {loop.stop_pass_rate * 100:g}%)"
    if last.reason == "accepted" and scores:
        return (
            f"iteration {last.latest.iter} reached accuracy {scores.accuracy:g} "
            f"(needs {loop.stop_accuracy:g}) and composite {scores.overall:g} (needs {loop.stop_overall:g})"
        )
    if last.reason == "plateau" and not last.stalled:
        return "no case has a query for feedback to teach, so one iteration is enough (plateau)"
    if last.reason == "plateau":
        stalled = f"{last.stalled} iterations in a row each" if last.stalled > 1 else "the last iteration"
        small = f"{SMALL_SHARE:.1%} of the cases" if tally else f"{loop.min_improvement:g}"
        small = f"{SMALL_SHARE:.1%} on unseen questions" if last.latest.practice else small
        return f"{stalled} gained less than {small} (plateau)"
    if last.spend and last.reason == "budget":
        return f"{' and '.join(spent_limits(last.spend, loop))} ran out (budget)"
    return f"iteration {last.latest.iter} was the last allowed (max_iters)"


def _may_be_out_of_one(plan: Plan, summary: Summary) -> bool:
    is_undeclared = plan.settings.engine("judge") == "command" and not plan.settings.stage("judge").scale
    return is_undeclared and all(max(r.accuracy, r.overall, r.chain or 0) <= 1 for r in summary.scores)


def _escalation(plan: Plan, summary: Summary) -> Escalation:
    if not summary.scores:
        question = "raise the budget and continue?"
    elif summary.reason == "unrelated":
        question = "correct the query, or link its words to the report's in the glossary?"
    elif _may_be_out_of_one(plan, summary):
        question = 'no score is above 1: does the judge score from 0 to 1, and so need "scale: 1"?'
    elif summary.reason == "plateau" or summary.trend in ("flat", "declining"):
        question = "more iterations are unlikely to help: revise the case, the glossary or an engine?"
    else:
        limit = "max_iters" if summary.reason == "max_iters" else "the budget"
        question = f"raise {limit} and continue, or revise the case first?"
    return Escalation(
        task=plan.case_id,
        lane="loop",
        checkpoint=f"stop_check ({summary.reason}, iteration {summary.iterations})",
        evidence=plan.layout.root,
        unmet=(f"{THRESHOLDS_CRITERION} ({'; '.join(summary.caveats)})",),
        question=question,
    )
