"""The step that diagnoses each query."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from caseloop.build.code import digest_code
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.formats.case import Query
from caseloop.formats.document import dump_json_lines
from caseloop.formats.fixes import Fix, parse_fixes
from caseloop.formats.questions import Attempt
from caseloop.loop import digests
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call
from caseloop.text.decoding import read_bytes

if TYPE_CHECKING:
    from caseloop.loop.dispatch.calls import Calls

_MOST_DERIVED = 50


class AgentStep(Step):
    stage = "agent"
    purpose = "diagnose the query from the graph"

    def reads(self) -> tuple[Path, ...]:
        return self._plan.layout.prompt, self.files.ckg, self.files.fix_db

    def writes(self) -> tuple[Path, ...]:
        return self.files.agent_report, self.files.diagnosis, *[self.files.attempts] * self._is_corpus

    def fingerprint(self) -> Fingerprint:
        found = self._shared() | {self._each("query"): self._inputs.queries}
        if questions := self._questions():
            found["a practice question"] = digest_value(
                (questions, self._inputs.practice.unasked(self.iteration))
            )
            found["the case bank"] = digests.of_file(self.files.ckg, digests.bank)
            found["the marking's version"] = digest_code("caseloop.stages.feedback")
        if unasked := self._without_queries:
            found["a derived query"] = digest_value((unasked, digest_code("caseloop.reader.observed")))
        return found

    def produce(self, call: Call) -> Product:
        from caseloop.loop.dispatch.jobs import agent_job

        call.fix_db = read_bytes(self.files.fix_db)
        fixes = parse_fixes(call.fix_db, str(self.files.fix_db))
        job = agent_job(self._engines, self._artifacts.graph(self.files), fixes)
        derived = self._derived_queries()
        queries = {case.id: Query(case.id, case.query) for case in self._inputs.tested(derived)}
        calls = self._calls(call, self._shared())
        answers = calls.map(job, queries) if queries else {}
        attempts = self._attempts(calls, fixes)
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
        files |= {self.files.attempts: dump_json_lines(attempts)} if self._is_corpus else {}
        parts = [headline] if found else []
        if scored := [each.right for each in attempts if not each.question.extra]:
            parts.insert(0, f"{sum(scored):,} of {len(scored):,} unseen questions right")
        return Product(files, "; ".join(parts) or "no queries", tuple(notes))

    def _attempts(self, calls: "Calls", fixes: Sequence[Fix]) -> list[Attempt]:
        """Ask this iteration's questions. A confirmation is hidden from the graph until it has been asked."""
        if not (questions := self._questions()):
            return []
        from caseloop.loop.dispatch.jobs import agent_job
        from caseloop.stages.augment.practice import causes_asked_for, unconfirmed
        from caseloop.stages.feedback import attempt_at

        graph = unconfirmed(self._artifacts.graph(self.files), self._inputs.practice.unasked(self.iteration))
        causes = causes_asked_for(graph)
        # An engine is told a query's id, which must not give the case away.
        named = {f"question-{digest_value(x.key)[:12]}": x for x in questions if x.case in causes}
        queries = {name: Query(name, each.query) for name, each in named.items()}
        answers = calls.map(agent_job(self._engines, graph, fixes), queries)
        return [attempt_at(each, answers[name].diagnosis, causes[each.case]) for name, each in named.items()]

    @property
    def _without_queries(self) -> tuple[str, ...]:
        """The cases that get a derived query. Practice questions are a better test, and take their place."""
        return () if self._inputs.practice.is_given else self._inputs.unasked

    def _derived_queries(self) -> dict[str, str]:
        """Return a query made of each case's own observations, which the graph's records hold.

        They show only that a write-up can be found, so of a large corpus a fixed sample is enough.
        """
        from caseloop.formats.record import records_in
        from caseloop.reader.observed import derived_query

        records = records_in(self._artifacts.graph(self.files).entities) if self._without_queries else {}
        sample = sorted(records.keys() & self._inputs.unasked, key=digest_value)[:_MOST_DERIVED]
        queries = {case: derived_query(records[case].sentences) for case in sample}
        return {case: query for case, query in queries.items() if query}

    def _shared(self) -> dict[str, str | None]:
        return self._engine() | {
            "the graph": digests.of_file(self.files.ckg, digests.knowledge),
            "the fix DB": digests.of_file(self.files.fix_db, digests.fixes),
        }
