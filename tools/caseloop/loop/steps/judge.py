"""The step that scores each diagnosis."""

from pathlib import Path

from caseloop.build.receipts import Fingerprint
from caseloop.errors import InputError
from caseloop.loop import digests
from caseloop.loop.decision import mean_scores
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call


class Judge(Step):
    stage = "judge"
    purpose = "score the diagnosis against the report"

    def reads(self) -> tuple[Path, ...]:
        layout = self._plan.layout
        return *dict.fromkeys((layout.human_report, layout.prompt)), self.files.agent_report

    def writes(self) -> tuple[Path, ...]:
        return (self.files.verdict,)

    def fingerprint(self) -> Fingerprint:
        found = self._engine()
        if self._inputs.corrections:  # the graph gives the label of a case that is the same as another
            found = found | {"the corrected graph": digests.of_file(self.files.ckg, digests.graph)}
        return found | {
            self._each("query"): self._inputs.queries,
            self._each("report"): self._inputs.reports,
            self._each("diagnosis"): digests.of_file(self.files.agent_report),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.loop.dispatch.jobs import judge_job

        reports = self._artifacts.reports(self.files)
        cases = self._inputs.tested(self._artifacts.derived_queries(self.files))
        if self._inputs.corrections:
            from caseloop.stages.augment.corrections import corrected_cases

            cases = corrected_cases(cases, self._artifacts.graph(self.files))
        if absent := [case.id for case in cases if case.id not in reports]:
            raise InputError(f"{self.files.agent_report}: no report on {absent[0]}. Run the agent first.")
        work = {case.id: (case, reports[case.id]) for case in cases}
        judged = self._calls(call, self._engine()).map(judge_job(self._engines), work)
        headline = "nothing to judge"
        if scores := mean_scores([each.verdict for each in judged.values()]):
            headline = (
                f"{'mean ' * self._is_corpus}accuracy {scores.accuracy:g}, composite {scores.overall:g}"
            )
        return Product(self._artifacts.dump_verdicts(self.files, judged), headline)
