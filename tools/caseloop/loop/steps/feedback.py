"""The step that gathers what went wrong, and checks that nothing was forgotten."""

from pathlib import Path

from msgspec.structs import replace

from caseloop.build.code import digest_code, version_of
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import Regression, Validation
from caseloop.loop import digests
from caseloop.loop.standing import thresholds
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call


class FeedbackStep(Step):
    stage = "feedback"
    purpose = "tell the next augment what went wrong"

    def reads(self) -> tuple[Path, ...]:
        return self.files.verdict, self.files.diagnosis, self.files.ckg

    def writes(self) -> tuple[Path, ...]:
        return (self.files.feedback,)

    def fingerprint(self) -> Fingerprint:
        found = {
            "the stage's version": version_of(__file__, "caseloop.stages.feedback"),
            "a threshold": digest_value(thresholds(self._plan.settings.loop)),
            "the glossary": digest_value(self._engines.glossary),
            self._each("verdict"): digests.of_file(self.files.verdict, digests.verdicts),
            self._each("diagnosis"): digests.of_file(self.files.diagnosis),
            "the case bank": digests.of_file(self.files.ckg, digests.bank),
        }
        if self._is_corpus:
            found["stop_pass_rate"] = str(self._plan.settings.loop.stop_pass_rate)
            found["an answer to a practice question"] = digests.of_file(self.files.attempts)
            found["whether questions are left"] = str(self._has_more_questions())
        if self._validates:
            found["the validation's version"] = digest_code("caseloop.stages.validation")
            found["the graph"] = digests.of_file(self.files.ckg, digests.graph)
            found["whether there are practice questions"] = str(self._inputs.practice.is_given)
        if not self._may_regress():
            return found
        return found | {
            "the regression check's version": digest_code("caseloop.stages.agent.regressions"),
            "the base graph": self._inputs.base_digest,
            "the graph": digests.of_file(self.files.ckg, digests.graph),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.stages.feedback import make_feedback, with_bank

        loop = self._plan.settings.loop
        regressions, notes = self._regressions(call)
        feedback = make_feedback(
            self._artifacts.verdicts(self.files),
            self._artifacts.diagnoses(self.files),
            run_id=self._plan.run_id,
            iteration=self.iteration,
            thresholds=thresholds(loop),
            pass_rate=loop.stop_pass_rate if self._is_corpus else 1,
            glossary=self._engines.glossary,
            regressions=regressions,
        )
        derived = self._artifacts.derived_queries(self.files)
        feedback = with_bank(feedback, self._artifacts.graph(self.files), derived)
        if attempts := self._artifacts.attempts(self.files) if self._is_corpus else ():
            feedback = replace(feedback, practice=attempts, has_more_questions=self._has_more_questions())
        feedback = replace(feedback, validation=self._validation(call))
        lessons = feedback.per_case.values()
        counts = {
            "to teach": len(attempts),
            "missed": sum(len(lesson.missed) for lesson in lessons),
            "wrongly claimed": sum(len(lesson.wrongly_claimed) for lesson in lessons),
            "unexplained": 0 if self._is_corpus else sum(len(lesson.unexplained) for lesson in lessons),
            "regressed": len(regressions),
            "wrong when held out": len(feedback.validation.misses) if feedback.validation else 0,
        }
        headline = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return Product({self.files.feedback: dump_json(feedback)}, headline or "no misses listed", notes)

    @property
    def _validates(self) -> bool:
        return self._is_corpus and not self._plan.settings.dry_run

    def _validation(self, call: Call) -> Validation | None:
        """Validate a corpus's graph. With practice questions, cases that lack a query are left out."""
        if not self._validates:
            return None
        from caseloop.engines.encoding import encoder_of
        from caseloop.stages.validation import validate

        graph, unasked = self._artifacts.graph(self.files), not self._inputs.practice.is_given
        encoder = encoder_of(graph, self._plan.settings)
        return validate(graph, self._engines.glossary, encoder, unasked=unasked, progress=call.progress)

    def _has_more_questions(self) -> bool:
        """Return whether the next iteration will have questions, from the file or from an examiner."""
        return (self._plan.examines and not self._engines.examiner_lacks) or bool(self._questions(ahead=1))

    def _may_regress(self) -> bool:
        return bool(self._plan.base or self._plan.base_ckg) and not self._plan.settings.dry_run

    def _regressions(self, call: Call) -> tuple[tuple[Regression, ...], tuple[str, ...]]:
        if not self._may_regress():
            return (), ()
        base = self._inputs.base_graph
        if not base.cases:
            note = "The base graph has no case bank, so regressions cannot be checked."
            return (), (note,) if base.entities and self.iteration == 1 else ()
        from caseloop.engines.encoding import encoder_of
        from caseloop.stages.agent.regressions import find_regressions

        candidate = self._artifacts.graph(self.files)
        if candidate.cases is None:  # a command that knows nothing of the bank has dropped no case
            candidate = replace(candidate, cases=base.cases)
        encoder = encoder_of(candidate, self._plan.settings)
        return find_regressions(base, candidate, self._engines.glossary, call.progress, encoder), ()
