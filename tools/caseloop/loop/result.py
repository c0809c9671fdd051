"""What a finished run amounts to. It follows from the decisions, never from which folders exist."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from caseloop.formats.document import dump_json
from caseloop.formats.verdict import read_verdict, render_comments
from caseloop.loop.decision import Decision, shortfalls, spent_limits
from caseloop.loop.escalation import Escalation
from caseloop.loop.plan import Plan
from caseloop.loop.summary import ScoreRow, Summary

ESCALATED_STATUS = 4


class Result(msgspec.Struct, frozen=True):
    """`explanation` is why the loop stopped, and `comments` is the last verdict in full."""

    summary: Summary
    explanation: str
    comments: str
    graph: Path
    escalation: Escalation | None

    @property
    def status(self) -> int:
        return ESCALATED_STATUS if self.escalation else 0


def conclude(plan: Plan, decisions: Sequence[Decision]) -> Result:
    last = decisions[-1]
    best = plan.layout.iteration(last.best.iter)
    dimensions = () if last.decision == "ACCEPT" else read_verdict(best.verdict).dimensions
    summary = Summary(
        case=plan.case_id,
        run_id=plan.run_id,
        decision=last.decision,
        reason=last.reason,
        iterations=len(decisions),
        best_iter=last.best.iter,
        scores=tuple(ScoreRow(each.latest.iter, *astuple(each.latest.scores)) for each in decisions),
        dry_run=plan.settings.dry_run is not None,
        trend=last.trend,
        caveats=tuple(shortfalls(last.best, plan.settings.loop)),
        missing=tuple(dict.fromkeys(element for each in dimensions for element in each.missing_elements)),
    )
    comments = render_comments(read_verdict(plan.layout.iteration(len(decisions)).verdict))
    escalation = _escalation(plan, summary) if last.decision == "ESCALATE" else None
    return Result(summary, _explanation(plan, last), comments, best.ckg, escalation)


def dump_best(plan: Plan, summary: Summary, root: Path) -> bytes:
    """`root` is the absolute path of the run's folder."""
    files, row = plan.layout.iteration(summary.best_iter), summary.scores[summary.best_iter - 1]
    paths = {
        "ckg": files.ckg,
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
            "ranking": {
                "accuracy": row.accuracy,
                "overall": row.overall,
                "causal_chain_completeness": row.chain,
            },
            "paths": {name: str(root / path.relative_to(plan.layout.root)) for name, path in paths.items()},
        }
    )


def has_only_moved(plan: Plan, summary: Summary, best: bytes) -> bool:
    """Whether `best` is this result's best.json as written in another place, and so not worth keeping."""
    try:
        graph = Path(msgspec.json.decode(best)["paths"]["ckg"])
        depth = len(plan.layout.iteration(1).ckg.relative_to(plan.layout.root).parts)
        return best == dump_best(plan, summary, graph.parents[depth - 1])
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.DecodeError):
        return False


def _explanation(plan: Plan, last: Decision) -> str:
    loop, scores = plan.settings.loop, last.latest.scores
    if last.reason == "accepted":
        return (
            f"iteration {last.latest.iter} reached accuracy {scores.accuracy:g} "
            f"(needs {loop.stop_accuracy:g}) and composite {scores.overall:g} (needs {loop.stop_overall:g})"
        )
    if last.reason == "plateau":
        stalled = f"{last.stalled} iterations in a row each" if last.stalled > 1 else "the last iteration"
        return f"{stalled} gained less than {loop.min_improvement:g} (plateau)"
    if last.spend and last.reason == "budget":
        return f"{' and '.join(spent_limits(last.spend, loop))} ran out (budget)"
    return f"iteration {last.latest.iter} was the last allowed (max_iters)"


def _escalation(plan: Plan, summary: Summary) -> Escalation:
    if summary.reason == "plateau" or summary.trend in ("flat", "declining"):
        question = "more iterations are unlikely to help: revise the case, the glossary or an engine?"
    else:
        limit = "max_iters" if summary.reason == "max_iters" else "the budget"
        question = f"raise {limit} and continue, or revise the case first?"
    return Escalation(
        task=plan.case_id,
        position=f"Stopped by: {summary.reason} | Last iteration: {summary.iterations}",
        evidence=plan.layout.root,
        unmet_label="Open criteria",
        unmet=summary.caveats,
        question=question,
    )
