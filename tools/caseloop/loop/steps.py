"""The five steps of an iteration: what each reads and writes, and how files become a stage's arguments."""

from abc import ABC, abstractmethod
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from caseloop.build.receipts import Fingerprint, Spend, digest_value, read_receipt
from caseloop.formats.case import Query
from caseloop.formats.diagnosis import read_diagnosis
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import Regression, Thresholds, read_feedback
from caseloop.formats.fixes import dump_fixes, parse_fixes
from caseloop.formats.verdict import read_verdict
from caseloop.loop import digests
from caseloop.loop.decision import Standing, has_budget, read_decision, stop_check
from caseloop.loop.engines import Engines
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import iteration_name
from caseloop.loop.plan import Plan
from caseloop.loop.settings import ENGINE_STAGES, Scores
from caseloop.services.call import Call
from caseloop.stages import agent
from caseloop.text.decoding import read_bytes, read_text

_VERSION = "1"  # of the feedback and stop_check steps: raise it when the same inputs would give other output


class Product(msgspec.Struct, frozen=True):
    """A step's outputs, and what the terminal says of them. `goes_on` asks for another iteration."""

    files: dict[Path, bytes]
    headline: str
    notes: tuple[str, ...] = ()
    goes_on: bool = False


class Step(ABC):
    """One stage of one iteration."""

    stage: ClassVar[str]
    purpose: ClassVar[str]

    def __init__(self, plan: Plan, inputs: Inputs, engines: Engines, iteration: int) -> None:
        self.iteration = iteration
        self.name = step_name(plan.case_id, iteration, self.stage)
        self.files = plan.layout.iteration(iteration)
        self._previous = plan.layout.iteration(iteration - 1) if iteration > 1 else None
        self._plan = plan
        self._inputs = inputs
        self._engines = engines

    @abstractmethod
    def reads(self) -> tuple[Path, ...]: ...

    @abstractmethod
    def writes(self) -> tuple[Path, ...]: ...

    @abstractmethod
    def fingerprint(self) -> Fingerprint:
        """Everything that can change what `produce` returns."""

    @abstractmethod
    def produce(self, call: Call) -> Product: ...

    def _engine_and_query(self) -> dict[str, str | None]:
        query = digest_value((self._inputs.case.id, self._inputs.case.query))
        return {**self._engines.fingerprint(self.stage, self.iteration), "the query": query}


class Augment(Step):
    stage = "augment"
    purpose = "learn a candidate graph"

    def reads(self) -> tuple[Path, ...]:
        layout, last = self._plan.layout, self._previous
        base = (last.ckg, last.fix_db, last.feedback) if last else (layout.base_ckg,)
        return layout.human_report, layout.prompt, *base

    def writes(self) -> tuple[Path, ...]:
        return self.files.ckg, self.files.diff, self.files.fix_db

    def fingerprint(self) -> Fingerprint:
        found = self._engine_and_query() | {"the report": digest_value(self._inputs.case.report)}
        if last := self._previous:
            return found | {
                "the previous graph": digests.of_file(last.ckg, digests.graph),
                "the previous fix DB": digests.of_file(last.fix_db, digests.fixes),
                "the previous feedback": digests.of_file(last.feedback, digests.feedback),
            }
        return found | {
            "the base graph": digests.of_bytes(self._inputs.base_ckg, digests.graph),
            "the base fix DB": digests.of_bytes(self._inputs.base_fix_db, digests.fixes),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.formats.diff import diff_graphs
        from caseloop.formats.graph import dump_graph, read_graph

        last = self._previous
        base = read_graph(last.ckg) if last else self._inputs.base_graph
        call.fix_db = read_bytes(last.fix_db) if last else self._inputs.base_fix_db
        learnt = self._engines.augment(
            [self._inputs.case],
            base,
            fixes=parse_fixes(call.fix_db, str(last.fix_db if last else "")) if call.fix_db else (),
            feedback=read_feedback(last.feedback) if last else None,
            call=call,
        )
        diff = diff_graphs(base, learnt.graph, learnt.conflicts)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        files = {
            self.files.ckg: dump_graph(learnt.graph),
            self.files.diff: dump_json(diff),
            self.files.fix_db: learnt.fix_db or dump_fixes(learnt.fixes, now, call.fix_db),
        }
        headline = (
            f"entities {len(learnt.graph.entities)} (+{len(diff.added_entities)}), "
            f"relations {len(learnt.graph.relations)} (+{len(diff.added_relations)})"
        )
        return Product(files, headline, (*learnt.notes, *(f"conflict: {text}" for text in learnt.conflicts)))


class Agent(Step):
    stage = "agent"
    purpose = "diagnose the query from the graph"

    def reads(self) -> tuple[Path, ...]:
        return self._plan.layout.prompt, self.files.ckg, self.files.fix_db

    def writes(self) -> tuple[Path, ...]:
        return self.files.agent_report, self.files.diagnosis

    def fingerprint(self) -> Fingerprint:
        return self._engine_and_query() | {
            "the graph": digests.of_file(self.files.ckg, digests.knowledge),
            "the fix DB": digests.of_file(self.files.fix_db, digests.fixes),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.formats.graph import read_graph

        call.fix_db = read_bytes(self.files.fix_db)
        fixes = parse_fixes(call.fix_db, str(self.files.fix_db))
        diagnose = self._engines.agent(read_graph(self.files.ckg), fixes, call=call)
        answer = diagnose(Query(self._inputs.case.id, self._inputs.case.query))
        claimed = "; ".join(cause.label for cause in answer.diagnosis.claimed)
        return Product(
            {
                self.files.agent_report: answer.report.encode(),
                self.files.diagnosis: dump_json(answer.diagnosis),
            },
            "abstained" if answer.diagnosis.abstained else claimed or "named no cause",
        )


class Judge(Step):
    stage = "judge"
    purpose = "score the diagnosis against the report"

    def reads(self) -> tuple[Path, ...]:
        return self._plan.layout.human_report, self._plan.layout.prompt, self.files.agent_report

    def writes(self) -> tuple[Path, ...]:
        return (self.files.verdict,)

    def fingerprint(self) -> Fingerprint:
        return self._engine_and_query() | {
            "the report": digest_value(self._inputs.case.report),
            "the diagnosis": digests.of_file(self.files.agent_report),
        }

    def produce(self, call: Call) -> Product:
        case = self._inputs.case
        judged = self._engines.judge(case, read_text(self.files.agent_report), call=call)
        document = judged.dump(case.id, str(self._plan.layout.human_report), str(self.files.agent_report))
        headline = f"accuracy {judged.verdict.accuracy:g}, composite {judged.verdict.composite_score:g}"
        return Product({self.files.verdict: document}, headline)


class Feedback(Step):
    stage = "feedback"
    purpose = "tell the next augment what went wrong"

    def reads(self) -> tuple[Path, ...]:
        return self.files.verdict, self.files.diagnosis, self.files.ckg

    def writes(self) -> tuple[Path, ...]:
        return (self.files.feedback,)

    def fingerprint(self) -> Fingerprint:
        found = {
            "the stage's version": _VERSION,
            "a threshold": digest_value(self._thresholds()),
            "the glossary": digest_value(self._engines.glossary),
            "the verdict": digests.of_file(self.files.verdict, digests.verdict),
            "the diagnosis": digests.of_file(self.files.diagnosis),
        }
        if not self._may_regress():
            return found
        return found | {
            "the regression check's version": str(agent.OFFLINE_VERSION),
            "the base graph": digests.of_bytes(self._inputs.base_ckg, digests.graph),
            "the graph": digests.of_file(self.files.ckg, digests.graph),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.stages.feedback import make_feedback

        case = self._plan.case_id
        regressions, notes = self._regressions()
        feedback = make_feedback(
            {case: read_verdict(self.files.verdict)},
            {case: read_diagnosis(self.files.diagnosis)},
            run_id=self._plan.run_id,
            iteration=self.iteration,
            thresholds=self._thresholds(),
            glossary=self._engines.glossary,
            regressions=regressions,
        )
        lesson = feedback.per_case[case]
        counts = {
            "missed": len(lesson.missed),
            "wrongly claimed": len(lesson.wrongly_claimed),
            "unexplained": len(lesson.unexplained),
            "regressed": len(regressions),
        }
        headline = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
        return Product({self.files.feedback: dump_json(feedback)}, headline or "no misses listed", notes)

    def _thresholds(self) -> Thresholds:
        loop = self._plan.settings.loop
        return Thresholds(loop.stop_accuracy, loop.stop_overall, loop.stop_chain)

    def _may_regress(self) -> bool:
        return bool(self._plan.base or self._plan.base_ckg) and not self._plan.settings.dry_run

    def _regressions(self) -> tuple[tuple[Regression, ...], tuple[str, ...]]:
        if not self._may_regress():
            return (), ()
        base = self._inputs.base_graph
        if not base.cases:
            note = "The base graph has no case bank, so regressions cannot be checked."
            return (), (note,) if base.entities and self.iteration == 1 else ()
        from caseloop.formats.graph import read_graph
        from caseloop.stages.agent.regressions import find_regressions

        candidate = read_graph(self.files.ckg)
        if candidate.cases is None:  # a command that knows nothing of the bank has retracted no case
            candidate = replace(candidate, cases=base.cases)
        return find_regressions(base, candidate, self._engines.glossary), ()


class StopCheck(Step):
    stage = "stop_check"
    purpose = "decide whether to go on"

    def reads(self) -> tuple[Path, ...]:
        return self.files.verdict, self.files.feedback, *([self._previous.decision] if self._previous else [])

    def writes(self) -> tuple[Path, ...]:
        return (self.files.decision,)

    def fingerprint(self) -> Fingerprint:
        loop = self._plan.settings.loop
        found = {
            "the stage's version": _VERSION,
            # Only whether this is the last iteration counts, so raising the cap redoes one check.
            "max_iters": "reached" if self.iteration >= loop.max_iters else "not reached",
            "a stopping rule": digest_value(replace(loop, max_iters=1)),
            "the verdict": digests.of_file(self.files.verdict, digests.verdict),
            "the feedback": digests.of_file(self.files.feedback, digests.feedback),
        }
        if self._previous:
            found["the previous decision"] = digests.of_file(self._previous.decision)
        return found | {"the spend": digest_value(self._spend())} if has_budget(loop) else found

    def produce(self, call: Call) -> Product:
        verdict = read_verdict(self.files.verdict)
        regressed = tuple(each.id for each in read_feedback(self.files.feedback).regressions)
        latest = Standing(
            self.iteration, Scores(verdict.accuracy, verdict.composite_score, verdict.chain), regressed
        )
        previous = read_decision(self._previous.decision) if self._previous else None
        decision = stop_check(previous, latest, self._spend(), self._plan.settings.loop)
        why = f" ({decision.reason})" if decision.reason not in (None, "accepted") else ""
        files = {self.files.decision: dump_json(decision)}
        return Product(files, decision.decision + why, goes_on=not decision.stops)

    def _spend(self) -> Spend:
        receipts = (read_receipt(self.files.receipt(stage)) for stage in ENGINE_STAGES)
        return sum((receipt.spend for receipt in receipts if receipt), Spend())


STEPS: tuple[type[Step], ...] = (Augment, Agent, Judge, Feedback, StopCheck)


def step_name(case_id: str, iteration: int, stage: str) -> str:
    return f"{case_id}.{iteration_name(iteration)}.{stage}"
