"""The step that decides whether there is another iteration."""

from pathlib import Path

from msgspec.structs import replace

from caseloop.build.code import version_of
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.config.settings import ENGINE_STAGES
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import read_feedback
from caseloop.loop import digests
from caseloop.loop.decision import (
    Standing,
    Tally,
    has_budget,
    mean_scores,
    read_decision,
    stop_check,
    thresholds,
)
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call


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
            "the stage's version": version_of(__file__, "caseloop.loop.decision", "caseloop.stages.feedback"),
            # Only whether this is the last iteration counts, so raising the cap redoes one check.
            "max_iters": "reached" if self.iteration >= loop.max_iters else "not reached",
            "a stopping rule": digest_value(replace(loop, max_iters=1)),
            self._each("verdict"): digests.of_file(self.files.verdict, digests.verdicts),
            "the engines' cost": str(self._is_free()),
            "the feedback": digests.of_file(self.files.feedback, digests.feedback),
        }
        if self._previous:
            found["the previous decision"] = digests.of_file(self._previous.decision)
        return found | {"the spend": digest_value(self._spend())} if has_budget(loop) else found

    def produce(self, call: Call) -> Product:
        loop, latest = self._plan.settings.loop, self._standing()
        tally = latest.tally
        previous = read_decision(self._previous.decision) if self._previous else None
        decision = stop_check(previous, latest, self._spend(), loop)
        why = f" ({decision.reason})" if decision.reason not in (None, "accepted") else ""
        headline = decision.decision + why + (f", {tally} pass" if tally else "")
        headline += f", {latest.validation.percent} held out" if latest.validation else ""
        return Product({self.files.decision: dump_json(decision)}, headline, goes_on=not decision.stops)

    def _standing(self) -> Standing:
        """Derived queries are counted only where no case has its own."""
        from caseloop.stages.feedback import passes

        feedback, verdicts = read_feedback(self.files.feedback), self._artifacts.verdicts(self.files)
        derived = {case for case, lesson in feedback.per_case.items() if lesson.derived}
        counted = {case: each for case, each in verdicts.items() if case not in derived} or verdicts
        goal, held_out = thresholds(self._plan.settings.loop), feedback.validation
        passed = {case for case, each in counted.items() if passes(each, goal)}.difference(feedback.unrelated)
        is_corpus = self._is_corpus and bool(counted)
        return Standing(
            self.iteration,
            mean_scores(list(counted.values())),
            tuple(each.id for each in feedback.regressions),
            Tally(len(passed), len(counted)) if is_corpus else None,
            Tally(held_out.cases - len(held_out.misses), held_out.cases) if is_corpus and held_out else None,
            unrelated=feedback.unrelated,
            derived=bool(derived) and len(derived) == len(verdicts),
            untaught=feedback.untaught > 0,
            is_free=self._is_free(),
        )

    def _is_free(self) -> bool:
        return all(map(self._engines.is_free, ENGINE_STAGES))
