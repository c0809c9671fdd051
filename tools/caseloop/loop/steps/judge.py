"""The step that scores each diagnosis."""

from pathlib import Path

from caseloop.build.receipts import Fingerprint
from caseloop.errors import InputError
from caseloop.loop import digests
from caseloop.loop.standing import mean_scores
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call


class JudgeStep(Step):
    stage = "judge"
    purpose = "score the diagnosis against the report"

    def reads(self) -> tuple[Path, ...]:
        layout = self._plan.layout
        more = (self.files.ckg, self.files.diagnosis) if self._by_graph else ()
        return *dict.fromkeys((layout.human_report, layout.prompt)), self.files.agent_report, *more

    def writes(self) -> tuple[Path, ...]:
        return (self.files.verdict,)

    def fingerprint(self) -> Fingerprint:
        found = self._engine()
        if self._by_graph:
            found = found | {
                "the graph": digests.of_file(self.files.ckg, digests.graph),
                self._each("structured diagnosis"): digests.of_file(self.files.diagnosis),
            }
        elif self._inputs.corrections:  # the graph gives the label of a case that is the same as another
            found = found | {"the corrected graph": digests.of_file(self.files.ckg, digests.graph)}
        return found | {
            self._each("query"): self._inputs.queries,
            self._each("report"): self._inputs.reports,
            self._each("diagnosis"): digests.of_file(self.files.agent_report),
        }

    def produce(self, call: Call) -> Product:
        from caseloop.loop.dispatch.jobs import judge_job
        from caseloop.stages.judge.findings import from_graph
        from caseloop.stages.judge.submission import Submission

        reports = self._artifacts.reports(self.files)
        cases = self._inputs.tested(self._artifacts.derived_queries(self.files))
        if self._inputs.corrections:
            from caseloop.stages.augment.correcting.corrections import corrected_cases

            cases = corrected_cases(cases, self._artifacts.graph(self.files))
        if absent := [case.id for case in cases if case.id not in reports]:
            raise InputError(f"{self.files.agent_report}: no report on {absent[0]}. Run the agent first.")
        learnt = from_graph(self._artifacts.graph(self.files), reports) if self._by_graph else {}
        diagnoses = self._artifacts.diagnoses(self.files) if self._by_graph else {}
        work = {
            case.id: Submission(case, reports[case.id], learnt.get(case.id), diagnoses.get(case.id))
            for case in cases
        }
        judged = self._calls(call, self._engine()).map(judge_job(self._engines), work)
        headline = "nothing to judge"
        if judged and not self._inputs.judged:
            headline = "nothing independent to judge"
        elif scores := mean_scores([each.verdict for each in judged.values()]):
            headline = (
                f"{'mean ' * self._is_corpus}accuracy {scores.accuracy:g}, composite {scores.overall:g}"
            )
        return Product(self._artifacts.dump_verdicts(self.files, judged), headline)

    @property
    def _by_graph(self) -> bool:
        return self._engines[self.stage].judges_by_graph
