"""The public Python API. Like the commands, it follows the project's `loopconf.yaml`, but prints nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import overload

from caseloop.build.receipts import Spend as Spend
from caseloop.config.loopconf import load_settings
from caseloop.config.settings import Settings
from caseloop.engines.base import Engine as Engine
from caseloop.errors import InputError
from caseloop.formats.actions import CaseAction as CaseAction
from caseloop.formats.case import Case as Case
from caseloop.formats.case import Query
from caseloop.formats.corrections import Correction
from caseloop.formats.diagnosis import Diagnosis as Diagnosis
from caseloop.formats.graph import Graph as Graph
from caseloop.formats.graph import read_graph
from caseloop.formats.recurrence import Group as Group
from caseloop.html import run_page
from caseloop.loop.dispatch.jobs import diagnose_all
from caseloop.loop.learning import learn_into
from caseloop.loop.outputs.result import Result
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan, plan_runs
from caseloop.loop.run import Run
from caseloop.memory import actions
from caseloop.memory.drafting import draft_query, write_draft
from caseloop.reader.corrections import checked
from caseloop.reader.query import parse_query
from caseloop.review import groups
from caseloop.review.cases import CaseDetail as CaseDetail
from caseloop.review.cases import CaseSummary as CaseSummary
from caseloop.review.cases import detail, summaries
from caseloop.review.recording import Recorded as Recorded
from caseloop.review.recording import record
from caseloop.review.undoing import Undone as Undone
from caseloop.review.undoing import undo as take_back
from caseloop.services.call import Call as Call

_Path = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a loop ended. `graph` is the best graph's file, and None if the budget ran out before any."""

    decision: str
    reason: str
    iterations: int
    best_iter: int
    graph: Path | None
    folder: Path


def load_graph(path: _Path) -> Graph:
    """Read a graph's file, and check it."""
    return read_graph(Path(path))


def learn(
    cases: _Path | None,
    out: _Path,
    *,
    base_ckg: _Path | None = None,
    questions: _Path | None = None,
    max_iters: int | None = None,
    retract: str | Iterable[str] = (),
    replace: bool = False,
    project: _Path = ".",
) -> Outcome:
    """Learn from a case file, a folder or a .jsonl file, and write the best graph to `out`.

    If `out` holds other cases, give it as `base_ckg` to add to them, or `replace` to drop them.
    """
    if cases is None and base_ckg is None:
        raise InputError("Give cases to learn from, base_ckg to correct, or both.")
    plan, result = learn_into(
        Path(out),
        None if cases is None else Path(cases),
        _settings(project),
        Terminal(),
        run_page,
        base_ckg=None if base_ckg is None else Path(base_ckg),
        max_iters=max_iters,
        retract=[retract] if isinstance(retract, str) else list(retract),
        replaces=replace,
        questions=None if questions is None else Path(questions),
    )
    return _outcome(plan, result, result.graph and Path(out))


@overload
def diagnose(graph: Graph | _Path, query: str, *, project: _Path = ".") -> Diagnosis: ...  # type: ignore[overload-overlap]
@overload
def diagnose(graph: Graph | _Path, query: Iterable[str], *, project: _Path = ".") -> list[Diagnosis]: ...
def diagnose(
    graph: Graph | _Path, query: str | Iterable[str], *, project: _Path = "."
) -> Diagnosis | list[Diagnosis]:
    """Find the cause of what was observed, or abstain. Several queries give a list, with ids from "1"."""
    texts = enumerate([query] if isinstance(query, str) else query, 1)
    queries = [Query(str(number), parse_query(text, f"query {number}")) for number, text in texts]
    graph = _loaded(graph)
    diagnoses = [answer.diagnosis for answer in diagnose_all(_settings(project), graph, queries, (), Call())]
    return diagnoses[0] if isinstance(query, str) else diagnoses


def list_cases(graph: Graph | _Path, *, doubtful: bool = False) -> list[CaseSummary]:
    """Return the graph's cases and their causes, by id.

    With `doubtful`, only those whose cause is a guess.
    """
    cases = summaries(_loaded(graph))
    return [case for case in cases if case.doubtful or not doubtful]


def show_case(graph: Graph | _Path, case: str) -> CaseDetail:
    """Return what was read from one write-up, and from which sentences."""
    return detail(_loaded(graph), case)


def correct(
    ckg: _Path, case: str, *, cause: str = "", fix: str = "", same_as: str = "", ignore: bool = False
) -> Recorded:
    """Say one thing about a case, in the corrections file beside `ckg`, and bring the graph up to date."""
    return record(Path(ckg), checked(Correction(case, cause, fix, same_as, bool(ignore)), "correct"))


def confirm(ckg: _Path, case: str, query: str) -> Recorded:
    """Say that these observations had the case's cause, so that like ones find it."""
    return record(Path(ckg), checked(Correction(case, confirm=parse_query(query, "the query")), "confirm"))


def reject(ckg: _Path, case: str, query: str) -> Recorded:
    """Say that these observations did not have the case's cause, so that like ones do not get it."""
    return record(Path(ckg), checked(Correction(case, reject=parse_query(query, "the query")), "reject"))


def undo(ckg: _Path, case: str | None = None, *, project: _Path = ".") -> Undone:
    """Take back the last correction, or the last one of a case. An ignored case is learnt again at once."""
    return take_back(Path(ckg), _settings(project), case or "")


def list_recurring(graph: Graph | _Path, *, since: str = "", project: _Path = ".") -> list[Group]:
    """Return the groups of incidents that are one problem. `since` keeps those seen from that date on."""
    return groups.seen_since(groups.groups_of(_loaded(graph), _settings(project)), since)


def accept_group(ckg: _Path, case: str, *, project: _Path = ".") -> Recorded:
    """Say that the group of this case is one problem."""
    return groups.accept(Path(ckg), groups.group_of(Path(ckg), case, _settings(project))[1].cases)


def split_group(ckg: _Path, case: str, *, project: _Path = ".") -> Recorded:
    """Say that this case does not belong in its group."""
    case, group = groups.group_of(Path(ckg), case, _settings(project))
    return groups.split(Path(ckg), case, group.cases)


def list_actions(graph: Graph | _Path, *, case: str = "", only_open: bool = False) -> list[CaseAction]:
    """Return the follow-ups of one case or of all, the latest case first.

    Open ones are not marked as done.
    """
    graph = _loaded(graph)
    return actions.list_actions(graph, only_open=only_open, case=case and detail(graph, case).id)


def draft(graph: Graph | _Path, query: str, *, project: _Path = ".") -> str:
    """Return the start of a write-up for these observations, in Markdown."""
    graph, seen = _loaded(graph), draft_query(query, "the query")
    return write_draft(graph, query, seen, diagnose(graph, seen, project=project), date.today())


def run_loop(case: str, *, project: _Path = ".", **variables: object) -> Outcome:
    """Run or resume one case's loop, as `doit case_loop case=CASE` does with the same variables."""
    if "," in case or not case:
        raise InputError(f"run_loop takes one case's name, not {case!r}.")
    if "verify" in variables:
        raise InputError("verify is a variable of doit alone. Run `doit case_loop verify=on`.")
    given = {name: _as_typed(value) for name, value in variables.items()}
    (plan,) = plan_runs(_settings(project), given | {"case": case})
    result = _complete(plan)
    return _outcome(plan, result, result.graph)


def _loaded(graph: Graph | _Path) -> Graph:
    return graph if isinstance(graph, Graph) else load_graph(graph)


def _settings(project: _Path) -> Settings:
    if not Path(project).is_dir():
        raise InputError(f"{project}: no such folder. Give project the folder that holds loopconf.yaml.")
    return load_settings(Path(project))


def _as_typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _complete(plan: Plan) -> Result:
    if plan.base:
        _complete(plan.base)
    return Run(plan, Terminal(), lambda *_: "call run_loop again", page=run_page).complete()


def _outcome(plan: Plan, result: Result, graph: Path | None) -> Outcome:
    summary = result.summary
    return Outcome(
        decision=summary.decision,
        reason=summary.reason or "",
        iterations=summary.iterations,
        best_iter=summary.best_iter,
        graph=graph,
        folder=plan.layout.root,
    )
