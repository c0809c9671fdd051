"""The verifiers of a finished loop. Each is a process of its own, and believes only the files on disk."""

import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from caseloop.build.receipts import digest_path, read_receipt
from caseloop.config.settings import LoopSettings, Settings
from caseloop.errors import CaseloopError
from caseloop.formats.case import Case
from caseloop.formats.feedback import read_feedback
from caseloop.formats.fixes import read_fixes
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.layout import IterationFiles, Layout
from caseloop.loop.plan import Plan
from caseloop.loop.standing import caveats, standing_of, thresholds
from caseloop.loop.steps import STEPS
from caseloop.loop.summary import read_summary
from caseloop.text.decoding import read_bytes, read_text

_ESCALATE = 2  # no fix can mend a run
_SHOWN = 3

Finding = tuple[list[str], str]  # the faults, and what to say if there is none


class _Run(msgspec.Struct, frozen=True):
    case: str
    root: str
    subject: str
    goals: LoopSettings


class _Audit:
    def __init__(self, run: _Run) -> None:
        self._run, self._layout = run, Layout(Path(run.root), run.subject)
        self._summary = read_summary(self._layout.summary)
        plan = Plan(case_id=run.case, run_id="", data=None, settings=Settings(), layout=self._layout)
        self._artifacts = Artifacts(plan)

    @property
    def _best(self) -> IterationFiles:
        if not self._summary.best_iter:
            raise CaseloopError("the run has no finished iteration")
        return self._layout.iteration(self._summary.best_iter)

    def thresholds(self) -> Finding:
        goals, feedback = self._run.goals, read_feedback(self._best.feedback)
        verdicts, number = self._artifacts.verdicts(self._best), self._summary.best_iter
        best = standing_of(number, verdicts, feedback, thresholds(goals), is_corpus=self._layout.is_corpus)
        if best.scores is None:
            return ["no case was judged"], ""
        seen = f"accuracy {best.scores.accuracy:g} and composite {best.scores.overall:g}"
        if best.tally:
            seen = f"{best.tally} passing" + " on derived queries" * best.derived
        kind = "synthetic" if self._summary.dry_run else "training"
        return caveats(best, goals), f"iteration {best.iter} has {seen} ({kind} scores)"

    def graph(self) -> Finding:
        graph = self._artifacts.graph(self._best)  # reading it checks types, ids and the ends of relations
        ids = {entity.id for entity in graph.entities}
        faults = [] if ids else ["the graph is empty"]
        for case in graph.cases or ():
            faults += [
                f"the cause {name} of {case.id} is no entity" for name in case.causes if name not in ids
            ]
        return faults, f"entities: {len(ids):,}, relations: {len(graph.relations):,}, dangling: 0"

    def receipts(self) -> Finding:
        faults, count = [], 0
        for number in range(1, self._summary.iterations + 1):
            files = self._layout.iteration(number)
            on_disk = {path.name: path for path in files.folder.glob("*/*")}
            for step in STEPS:
                if (receipt := read_receipt(files.receipt(step.stage))) is None:
                    faults.append(f"{step.stage} has no receipt in iteration {number}")
                for name, digest in receipt.outputs.items() if receipt else ():
                    count += 1
                    if name not in on_disk:
                        faults.append(f"{name} is missing")
                    elif digest_path(on_disk[name]) != digest:
                        faults.append(f"{name} differs from its receipt")
        return faults, f"{count:,} artifacts match their receipts"

    def sources(self) -> Finding:
        from caseloop.verify.audit.sources import Tracer

        best = self._best
        reports, diagnoses = self._artifacts.reports(best), self._artifacts.diagnoses(best)
        queries = self._queries()
        tracer = Tracer(self._artifacts.graph(best), read_fixes(best.fix_db))
        faults = [
            f"{case}: {fault}"
            for case, report in reports.items()
            for fault in tracer.untraced(report, diagnoses.get(case), queries.get(case, ""))
        ]
        return faults, f"quotes traced: {tracer.quotes:,}, numbers traced: {tracer.numbers:,}"

    def _queries(self) -> dict[str, str]:
        if not self._layout.is_corpus:
            return {self._run.case: read_text(self._layout.prompt)}
        cases = msgspec.json.Decoder(Case).decode_lines(read_bytes(self._layout.prompt))
        return {case.id: case.query for case in cases} | self._artifacts.derived_queries(self._best)


def main(check: str, run: str) -> int:
    try:
        find: Callable[[], Finding] = getattr(_Audit(msgspec.json.decode(run, type=_Run)), check)
        faults, seen = find()
    except (CaseloopError, msgspec.DecodeError) as error:
        faults, seen = [" ".join(str(error).split())], ""
    more = f"; and {len(faults) - _SHOWN:,} more" if faults[_SHOWN:] else ""
    lines = [*(faults if more else ()), "; ".join(faults[:_SHOWN]) + more or seen]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
    return _ESCALATE if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
