"""The step that decides whether there is another iteration."""

from pathlib import Path

from msgspec.structs import replace

from caseloop.build.code import version_of
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.config.settings import ENGINE_STAGES
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import read_feedback
from caseloop.loop import digests
from caseloop.loop.budget import has_budget
from caseloop.loop.decision import read_decision, stop_check
from caseloop.loop.standing import Standing, standing_of, thresholds
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call


class StopCheckStep(Step):
    stage = "stop_check"
    purpose = "decide whether to go on"

    def reads(self) -> tuple[Path, ...]:
        return self.files.verdict, self.files.feedback, *([self._previous.decision] if self._previous else [])

    def writes(self) -> tuple[Path, ...]:
        return (self.files.decision,)

    def fingerprint(self) -> Fingerprint:
        loop = self._plan.settings.loop
        found = {
            "the stage's version": version_of(__file__, "caseloop.loop.decision"),
            # Only whether this is the last iteration counts, so raising the cap redoes one check.
            "max_iters": "reached" if self.iteration >= loop.max_iters else "not reached",
            "a stopping rule": digest_value(replace(loop, max_iters=1)),
            self._each("verdict"): digests.of_file(self.files.verdict, digests.verdicts),
            "the engines' cost": str(self._is_free()),
            "the feedback": digests.of_file(self.files.feedback, digests.feedback),
        }
        if self._previous:
            found["the previous decision"] = digests.of_file(self._previous.decision)
        return (
            found | {"the spend": digest_value(self._spend(self._plan.engine_stages))}
            if has_budget(loop)
            else found
        )

    def produce(self, call: Call) -> Product:
        loop, latest = self._plan.settings.loop, self._standing()
        tally = None if latest.derived else latest.tally
        previous = read_decision(self._previous.decision) if self._previous else None
        decision = stop_check(previous, latest, self._spend(self._plan.engine_stages), loop)
        why = f" ({decision.reason})" if decision.reason not in (None, "accepted") else ""
        headline = decision.decision + why + (f", {tally} pass" if tally else "")
        headline += f", {latest.practice.percent} of unseen questions" if latest.practice else ""
        headline += f", {latest.validation.percent} held out" if latest.validation else ""
        return Product({self.files.decision: dump_json(decision)}, headline, goes_on=not decision.stops)

    def _standing(self) -> Standing:
        feedback, verdicts = read_feedback(self.files.feedback), self._artifacts.verdicts(self.files)
        goal = thresholds(self._plan.settings.loop)
        standing = standing_of(self.iteration, verdicts, feedback, goal, is_corpus=self._is_corpus)
        return replace(standing, is_free=self._is_free())

    def _is_free(self) -> bool:
        return all(map(self._engines.is_free, ENGINE_STAGES))
