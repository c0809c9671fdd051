"""The step that diagnoses each query."""

from pathlib import Path

from caseloop.build.code import digest_code
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.formats.case import Query
from caseloop.formats.fixes import parse_fixes
from caseloop.loop import digests
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call
from caseloop.text.decoding import read_bytes

_MOST_DERIVED = 200


class Agent(Step):
    stage = "agent"
    purpose = "diagnose the query from the graph"

    def reads(self) -> tuple[Path, ...]:
        return self._plan.layout.prompt, self.files.ckg, self.files.fix_db

    def writes(self) -> tuple[Path, ...]:
        return self.files.agent_report, self.files.diagnosis

    def fingerprint(self) -> Fingerprint:
        found = self._shared() | {self._each("query"): self._inputs.queries}
        if unasked := self._inputs.unasked:
            found["a derived query"] = digest_value((unasked, digest_code("caseloop.reader.observed")))
        return found

    def produce(self, call: Call) -> Product:
        from caseloop.loop.dispatch.jobs import agent_job

        call.fix_db = read_bytes(self.files.fix_db)
        fixes = parse_fixes(call.fix_db, str(self.files.fix_db))
        job = agent_job(self._engines, self._artifacts.graph(self.files), fixes)
        derived = self._derived_queries()
        queries = {case.id: Query(case.id, case.query) for case in self._inputs.tested(derived)}
        answers = self._calls(call, self._shared()).map(job, queries)
        found = [answer.diagnosis for answer in answers.values()]
        if self._is_corpus:
            abstained = sum(diagnosis.abstained for diagnosis in found)
            headline = f"{len(found) - abstained:,} diagnosed, {abstained:,} abstained"
            headline += f" ({len(derived):,} on derived queries)" if derived else ""
        elif found[0].abstained:
            headline = "abstained"
        else:
            headline = "; ".join(cause.label for cause in found[0].claimed) or "named no cause"
        notes = []
        if dropped := sum(len(diagnosis.ungrounded or ()) for diagnosis in found):
            notes.append(
                f'dropped {dropped:,} of the model\'s statements: see "ungrounded" in {self.files.diagnosis}'
            )
        files = self._artifacts.dump_answers(self.files, answers, derived)
        return Product(files, headline if found else "no queries", tuple(notes))

    def _derived_queries(self) -> dict[str, str]:
        """Taken from the graph's records, where the corpus's template is already set aside.

        Validation tests every write-up, so of a large corpus the agent and the judge get only a sample.
        """
        from caseloop.formats.record import records_in
        from caseloop.reader.observed import derived_query

        records = records_in(self._artifacts.graph(self.files).entities) if self._inputs.unasked else {}
        sample = sorted(records.keys() & self._inputs.unasked, key=digest_value)[:_MOST_DERIVED]
        queries = {case: derived_query(records[case].sentences) for case in sample}
        return {case: query for case, query in queries.items() if query}

    def _shared(self) -> dict[str, str | None]:
        return self._engine() | {
            "the graph": digests.of_file(self.files.ckg, digests.knowledge),
            "the fix DB": digests.of_file(self.files.fix_db, digests.fixes),
        }
