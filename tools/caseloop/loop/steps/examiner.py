"""The step that writes the practice questions that an iteration lacks, and adds them to the team's file."""

from pathlib import Path
from typing import TYPE_CHECKING

from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.errors import StageError
from caseloop.formats.feedback import read_feedback
from caseloop.formats.questions import dump_questions
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call
from caseloop.text.messages import counted

if TYPE_CHECKING:
    from caseloop.stages.examiner.briefs import Brief


class ExaminerStep(Step):
    """What it has written stays in the file, so another model or prompt does not make it stale."""

    stage = "examiner"
    purpose = "write fresh practice questions"
    changes_own_input = True

    def reads(self) -> tuple[Path, ...]:
        return self._plan.layout.human_report, *([self._previous.feedback] if self._previous else [])

    def writes(self) -> tuple[Path, ...]:
        return (self.files.questions,)

    def fingerprint(self) -> Fingerprint:
        return {
            "what needs questions": digest_value(self._briefs()),
            "whether the examiner can be reached": str(not self._engines.examiner_lacks),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.engines.jobs import Job
        from caseloop.loop.privacy import sources_of
        from caseloop.loop.questions import append_questions
        from caseloop.stages.examiner.briefs import Written, questions_from

        briefs, file = self._briefs(), self._plan.questions
        if not briefs or not file:
            return Product({self.files.questions: b""}, "no case needs new questions")
        if lack := self._engines.examiner_lacks:
            note = f"Only the questions that there are will be asked. {lack}"
            return Product({self.files.questions: b""}, "skipped", (note,) * (self.iteration == 1))
        engine, calls = self._engines[self.stage], self._calls(call, self._engine())
        named = {f"{each.case or 'other incidents'}{' (extra)' * each.extra}": each for each in briefs}
        written = calls.map(Job(engine, type(engine).examiner, Written), named)
        fresh = self._inputs.practice.rounds.unknown(
            each for name in named for each in questions_from(named[name], written[name], self.iteration)
        )
        if fresh:
            append_questions(file, fresh, sources_of(self._plan, self._inputs))
            self._inputs.practice.rounds.add(fresh)
        elif not self._inputs.practice.rounds.all:
            calls.forget()
            raise StageError(
                "it wrote no question that is not blank or copied from a write-up. Choose another engine."
            )
        cases = len({each.case for each in fresh} - {None})
        headline = f"{len(fresh):,} new for {counted(cases, 'case')}, in {file}"
        return Product({self.files.questions: dump_questions(fresh)}, headline if fresh else "nothing new")

    def _briefs(self) -> "list[Brief]":
        from caseloop.stages.examiner.briefs import briefs_for

        rounds = self._inputs.practice.rounds
        last = read_feedback(self._previous.feedback).practice if self._previous else ()
        known = [*self._inputs.practice.seen, *rounds.all]
        return briefs_for(self._inputs.cases, rounds.of(self.iteration), known, last, rounds.size)
