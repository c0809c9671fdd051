"""One run of the loop. Every door drives it through this class."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final

from caseloop.build.files import hide_from_git, read_if_present
from caseloop.build.receipts import NEVER_RAN, Fingerprint, Spend, mark_failed, read_receipt, why_stale
from caseloop.build.workspace import Workspace
from caseloop.config.settings import ENGINE_STAGES
from caseloop.config.variables import RememberedRun
from caseloop.engines.chosen import Engines
from caseloop.errors import CaseloopError, InputError, StageError
from caseloop.formats.document import dump_json
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.budget import BudgetSpent, spent_limits
from caseloop.loop.decision import Decision, cut_short, read_decision
from caseloop.loop.inputs import Inputs
from caseloop.loop.outputs.page import Failed, Finished, Page, refresh_page, show_failure
from caseloop.loop.outputs.publishing import due_publication, publish
from caseloop.loop.outputs.result import Result, conclude, dump_best, has_only_moved
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan
from caseloop.loop.privacy import sources_of
from caseloop.loop.steps import STEPS, Step, steps_of
from caseloop.loop.summary import NoResult, has_result
from caseloop.loop.ties import with_tie_broken
from caseloop.services.call import Call
from caseloop.text.inert import printable

# The flag says that the step was forced: its old outputs are still current, so it must be forced again.
Retry = Callable[[Plan, Step, bool], str]
# Copies the best graph out while the run is still locked, and says where to.
Deliver = Callable[[Result], Path | None]

_HISTORY_SHARE = 0.75  # of the size of a run's current files, which is what `learn` keeps of older ones


class Run:
    """Nothing is written until `open`. `retry` gives the command that runs a failed step again.

    `halt` is the step that the budget stopped, with what was spent by then. No step runs after it.
    A `fresh` run takes no reply from the cache.
    """

    def __init__(
        self,
        plan: Plan,
        terminal: Terminal,
        retry: Retry,
        inputs: Inputs | None = None,
        page: Page | None = None,
        fresh: bool = False,
    ) -> None:
        self.plan = plan
        self._page = page
        self._fresh = fresh
        self._unfinished = Spend()  # by the step that the budget stopped
        self.result: Result | None = None
        self.executed = 0
        self.halt: tuple[Step, Spend] | None = None
        self._terminal = terminal
        self._retry = retry
        self._inputs = inputs or Inputs(plan)
        self._artifacts = Artifacts(plan)
        self._engines = Engines(plan.settings)
        self._workspace: Workspace | None = None

    def steps(self, iteration: int) -> list[Step]:
        return [
            kind(self.plan, self._inputs, self._engines, self._artifacts, iteration)
            for kind in steps_of(self.plan)
        ]

    def check(self) -> None:
        """Refuse bad input, before any folder is made."""
        self._inputs.check()
        self._engines.check()
        if self.plan.examines and not self.plan.base and self._engines.examiner_lacks:
            practice = self._inputs.practice
            if not (practice.rounds.all or practice.seen):
                raise InputError(self._engines.examiner_lacks)

    def open(self) -> Workspace:
        """Lock the run's folder, and record what the run was given."""
        if self._workspace is None:
            plan, snapshot = self.plan, self._inputs.snapshot()
            self._workspace = Workspace(plan.layout.root, sources_of(plan, self._inputs))
            hide_from_git(plan.layout.root)
            self._terminal.run_opened(plan, self._inputs)
            memory = dump_json(RememberedRun(plan.case_id, plan.variables))
            self._workspace.publish({plan.layout.memory: memory} | snapshot)
            self._inputs.keep_documents()
            if plan.layout.base_fix_db not in snapshot:
                self._workspace.retire(plan.layout.base_fix_db)
        return self._workspace

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()
            self._workspace = None

    def complete(self, deliver: Deliver | None = None) -> Result:
        """Run whatever is stale, in order, until the stop check stops."""
        self.check()
        try:
            self.open()
            for iteration in range(1, self.plan.settings.loop.max_iters + 1):
                for step in self.steps(iteration):
                    if self.why_stale(step):
                        self.execute(step)
                if not self.continues_after(iteration):
                    break
            return self.finish(deliver)
        finally:
            self.close()

    def decision(self, iteration: int) -> Decision | None:
        """Return the decision on disk.

        One that is missing or damaged is None, and its stop check is stale.
        """
        if self.halt and iteration >= self.halt[0].iteration:
            return None
        try:
            return read_decision(self.plan.layout.iteration(iteration).decision)
        except InputError:
            return None

    def continues_after(self, iteration: int) -> bool:
        decision = self.decision(iteration)
        return decision is not None and not decision.stops

    def decisions(self) -> list[Decision]:
        """Return the decisions on disk, from the first up to one that stops or is missing."""
        found: list[Decision] = []
        while len(found) < self.plan.settings.loop.max_iters and (latest := self.decision(len(found) + 1)):
            found.append(latest)
            if latest.stops:
                break
        return found

    def why_stale(self, step: Step) -> list[str]:
        if self.halt:
            return []
        if blocked := self._why_blocked(step):
            return [blocked]
        receipt = read_receipt(step.files.receipt(step.stage))
        try:
            return why_stale(receipt, step.fingerprint(), step.writes()) if receipt else [NEVER_RAN]
        except (InputError, OSError) as error:
            return [str(error)]

    def execute(self, step: Step) -> None:
        if self.halt:
            return
        if blocked := self._why_blocked(step):
            raise InputError(f"{step.name} cannot run: {blocked}.")
        workspace, log = self.open(), step.files.log(step.stage)
        self._terminal.step_started(step.name)
        try:
            if not self.executed:
                self._withdraw_result()
            self._execute(step, workspace, log)
        except BudgetSpent as spent:
            self.halt = step, spent.spend
            limits = " and ".join(spent_limits(spent.spend, self.plan.settings.loop))
            kept = f" after {spent.done:,} of {spent.total:,} cases, which are kept" if spent.done else ""
            self._terminal.step_ended(step.name, f"stopped: {limits} ran out{kept}. Raise it to go on.")
            return
        except Exception as error:
            mark_failed(step.files.receipt(step.stage))
            self._terminal.step_ended(step.name, "failed")
            failure = self._failure(step, error, log)
            self._record_failure(failure)
            raise failure from error
        self.executed += 1

    def finish(self, deliver: Deliver | None = None) -> Result:
        """Write and show the result, once a stop check has stopped the loop."""
        workspace, layout, decisions = self.open(), self.plan.layout, self.decisions()
        last = decisions[-1] if decisions else None
        if self.halt:
            step, spend = self.halt
            last = cut_short(last, step.stage != STEPS[0].stage, spend, self.plan.settings.loop)
        if last is None or not last.stops:
            raise CaseloopError(f"{layout.root}: the loop has not ended, so there is no result yet.")
        last = with_tie_broken(last, decisions, self.plan)
        practice = self._inputs.practice
        questions = practice.teachable(practice.rounds.all)
        count = len(questions) + len(practice.seen) if questions else 0
        result = conclude(self.plan, self._artifacts, decisions, last, self._spend(len(decisions)), count)
        if result.summary.questions:
            from caseloop.loop.outputs.practised import refresh_practised

            refresh_practised(layout, last.best.iter, questions, self._artifacts, workspace)
        else:
            workspace.retire(layout.practised)
        for folder in layout.iterations_after(len(decisions) + bool(self.halt)):
            workspace.retire(folder)
        files = {layout.comments: result.comments.encode()}
        if result.escalation:
            files[layout.escalation] = result.escalation.render().encode()
        else:
            workspace.retire(layout.escalation)
        if self.plan.select_best and decisions:
            best, old = (
                dump_best(self.plan, result.summary, layout.root.resolve()),
                read_if_present(layout.best),
            )
            if old != best:
                moved = has_only_moved(self.plan, result.summary, old or b"")
                workspace.publish({layout.best: best}, keep_old=not moved)
        else:
            workspace.retire(layout.best)
        # A process killed after its last stage has left a result that nobody has seen.
        is_news = workspace.publish(files) + self._write_summary(dump_json(result.summary))
        try:
            graph = deliver(result) if deliver else result.graph
        except CaseloopError as error:
            self._record_failure(error)
            raise
        if self._page:
            refresh_page(Finished(self.plan, self._inputs, self._artifacts, result), self._page, workspace)
        if not self.plan.run_id and workspace.shelf:  # nobody looks into the hidden folder of `learn`
            workspace.history.trim(int(_HISTORY_SHARE * workspace.current_bytes()))
        due = due_publication(self.plan, result, graph)
        if is_news or self.executed or self.halt or due:
            self._terminal.run_finished(result, graph, layout, workspace.shelf)
        else:
            self._terminal.run_was_current(result, graph, layout, workspace.shelf)
        if due:
            publish(due, self.plan, result, self._terminal.say)
        self.result = result
        return result

    def _write_summary(self, summary: bytes) -> list[Path]:
        path = self.plan.layout.summary
        return self.open().publish({path: summary}, keep_old=has_result(path))

    def _withdraw_result(self, error: str = "") -> None:
        """Move an earlier result to history. This comes before any step, so that a kill leaves none."""
        plan, layout = self.plan, self.plan.layout
        if layout.summary.exists():
            state: Final = "FAILED" if error else "UNFINISHED"
            summary = NoResult(case=plan.case_id, run_id=plan.run_id, decision=state, error=error)
            self._write_summary(dump_json(summary))
            for path in (layout.best, layout.practised, layout.comments, layout.escalation, layout.page):
                self.open().retire(path)

    def _record_failure(self, failure: CaseloopError) -> None:
        with suppress(CaseloopError, OSError):  # a full disk may be the very failure
            self._withdraw_result(printable(str(failure).partition("\n")[0]))
        if self._page:
            show_failure(Failed(self.plan, str(failure)), self._page, self.open())

    def _spend(self, iterations: int) -> dict[str, Spend]:
        """Return what each stage that uses tokens spent, in these iterations and one that was cut short."""
        stages = self.plan.engine_stages
        spend = {stage: Spend() for stage in stages if self._engines.cost(stage) == "tokens"}
        halted = self.halt[0] if self.halt else None
        for iteration in range(1, iterations + bool(halted) + 1) if spend else ():
            for stage in stages:
                if halted and (halted.iteration, halted.stage) == (iteration, stage):
                    return spend | ({stage: spend[stage] + self._unfinished} if stage in spend else {})
                receipt = read_receipt(self.plan.layout.iteration(iteration).receipt(stage))
                if receipt and stage in spend:
                    spend[stage] += receipt.spend
        return spend

    def _why_blocked(self, step: Step) -> str | None:
        """Return why the step's iteration may not run.

        Without this, naming a step could run it past the stop.
        """
        if step.iteration == 1:
            return None
        decision = self.decision(step.iteration - 1)
        if decision is None:
            return f"iteration {step.iteration - 1} has no decision yet"
        if decision.stops:
            return f"the loop ended in {decision.decision} at iteration {step.iteration - 1}"
        return None

    def _execute(self, step: Step, workspace: Workspace, log: Path) -> None:
        # Taken first: were an input edited while the stage runs, its output must not pass for current.
        fingerprint = step.fingerprint()
        receipt = read_receipt(step.files.receipt(step.stage))
        reasons = why_stale(receipt, fingerprint, step.writes()) if receipt else []
        if missing := [name for name, digest in fingerprint.items() if digest is None]:
            raise StageError(f"{missing[0]} is missing.")
        workspace.retire(log)
        progress = partial(self._terminal.progress, step.name)
        call = Call(step.iteration, workspace.staging, log, progress=progress, fresh=self._fresh)
        call.readings = self.plan.layout.readings
        started = time.monotonic()
        try:
            product = step.produce(call)
        except BudgetSpent:
            self._unfinished = call.spend + Spend(seconds=time.monotonic() - started)
            raise
        spend = call.spend + Spend(seconds=time.monotonic() - started)
        if product.goes_on:
            # An earlier stop may have shelved the next iteration. Its receipts say how much still holds.
            following = self.plan.layout.iteration(step.iteration + 1)
            workspace.restore(following.folder, following.receipt(STEPS[0].stage))
        fingerprint = step.fingerprint() if step.changes_own_input else fingerprint
        edited = self._edited_meanwhile(step, fingerprint)
        # Either version may have been read, so the receipt vouches for neither.
        vouched = {**fingerprint, **dict.fromkeys(edited)}
        workspace.commit(step.files.receipt(step.stage), vouched, product.files, spend)
        if step.has_journal:
            step.files.journal(step.stage).unlink(missing_ok=True)
        notes = [f"{name} changed while this stage ran, so the next run will redo it." for name in edited]
        whole = step.files.notes if step.files.notes in product.files else None
        self._terminal.step_ended(
            step.name, product.headline, spend, reasons, [*notes, *product.notes], whole
        )

    def _edited_meanwhile(self, step: Step, before: Fingerprint) -> list[str]:
        """Return the inputs that changed while the step ran, if its engine reads files as it goes."""
        if step.stage not in ENGINE_STAGES or not self._engines[step.stage].reads_deps:
            return []
        now = self._engines[step.stage].fingerprint(step.iteration)
        return [name for name in now if now[name] != before.get(name)]

    def _failure(self, step: Step, error: Exception, log: Path) -> CaseloopError:
        cause = str(error)
        if not isinstance(error, CaseloopError | OSError):
            import traceback

            cause = f"a bug in caseloop: {error!r}. Please report it, with the log."
            with suppress(OSError):
                log.parent.mkdir(parents=True, exist_ok=True)
                log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
        lines = [f"{step.name} failed: {cause}"]
        lines += [f"Log: {log.absolute()}"] if log.exists() else []
        again = self._retry(self.plan, step, not self.why_stale(step))
        lines += [f"Finished stages are kept. To try again: {again}"]
        return StageError("\n".join(lines))
