"""The dry run's engine, whose results are synthetic."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from caseloop.build.code import version_of
from caseloop.build.receipts import digest_value
from caseloop.config.settings import DryRun, Scores
from caseloop.engines.base import Agent, Engine, Judge, Material
from caseloop.engines.jobs import Runner
from caseloop.formats.fixes import Fix
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.stages.augment.result import Augmented


class DryEngine(Engine):
    cost = "nothing"
    reads_deps = False

    @property
    def deps(self) -> tuple[str, ...]:
        return ()

    def fingerprint(self, iteration: int) -> dict[str, str | None]:
        scores = {"the dry run's score": digest_value(self._scores(iteration))}
        return super().fingerprint(iteration) | (scores if self.stage == "judge" else {})

    def augment(self, material: Material, call: Call, runner: Runner) -> "Augmented":
        from caseloop.stages.augment import dry

        return dry.augment(material.cases, material.base, material.fixes, call.iteration)

    def agent(self, graph: "Graph", fixes: Sequence[Fix], call: Call) -> Agent:
        from caseloop.stages.agent import dry

        return dry.diagnose

    def judge(self, call: Call) -> Judge:
        from caseloop.stages.judge import dry

        return lambda _: dry.judge(*astuple(self._scores(call.iteration)))

    def _scores(self, iteration: int) -> Scores:
        return (self._settings.dry_run or DryRun()).scores_at(iteration, self._settings.loop)

    def _version(self) -> str:
        return version_of(__file__, f"caseloop.stages.{self.stage}.dry")
