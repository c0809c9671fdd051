"""The default engine, which needs no key, network or model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from caseloop.build.code import version_of
from caseloop.build.receipts import digest_value
from caseloop.config.settings import QA_READER
from caseloop.engines import encoding
from caseloop.engines.base import Agent, Engine, Judge, Material
from caseloop.engines.jobs import Job, Runner
from caseloop.formats.case import Case, Query
from caseloop.formats.fixes import Fix
from caseloop.services import question_answering
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.formats.diagnosis import Diagnosis
    from caseloop.formats.graph import Graph
    from caseloop.formats.reading import Reading
    from caseloop.stages.agent.result import Answer
    from caseloop.stages.augment.merging.texts import WholeReading
    from caseloop.stages.augment.offline import Reader
    from caseloop.stages.augment.result import Augmented
    from caseloop.text.terms import Vocabulary

_LONG_CHARACTERS = 3_000_000  # of reports, which take some seconds to read


class OfflineEngine(Engine):
    cost = "cpu"
    reads_deps = False
    judges_by_graph = True

    def fingerprint(self, iteration: int) -> dict[str, str | None]:
        found = super().fingerprint(iteration) | {"the glossary": digest_value(self._glossary)}
        found |= {"the reader": question_answering.MODEL} if self._asks_a_model else {}
        files = encoding.installed(self._settings) if self.stage != "judge" else None
        return found | ({"the encoder": f"{files.name} {files.digest}"} if files else {})

    def check(self) -> None:
        super().check()
        if self._asks_a_model:
            question_answering.check_installed()
        if self.stage == "augment":
            encoding.fetch(self._settings)

    def reader(
        self, cases: Sequence[Case], runner: Runner, base: "Graph"
    ) -> "tuple[Reader, tuple[str, ...]]":
        return self._read_report, ()

    def augment(self, material: Material, call: Call, runner: Runner) -> "Augmented":
        from caseloop.engines.reading_cache import ReadingCache

        cache = ReadingCache(call.readings, self._glossary, self._settings.reader)
        runbooks = cache.runbooks(material.cases)
        if unread := [case for case in fresh_in(material) if case.id not in runbooks and not cache.has(case)]:
            cache.add(self._read_all(unread, call, runner), material.cases)
        learnt = self._merge(
            material, lambda case, _: cache.reading(case), call.progress, lambda case: case.id in runbooks
        )
        return replace(learnt, graph=encoding.recorded(learnt.graph, self._settings))

    def agent(self, graph: "Graph", fixes: Sequence[Fix], call: Call) -> Agent:
        from caseloop.memory.recall import Recall
        from caseloop.stages.agent import offline

        encoder = encoding.encoder_of(graph, self._settings)
        agent = offline.Agent(graph, fixes, self._glossary, encoder, call.progress)
        return with_report(Recall(graph, self._glossary).added_to(agent.diagnose))

    def judge(self, call: Call) -> Judge:
        from caseloop.stages.judge.offline import judge
        from caseloop.stages.judge.result import Judged

        return lambda item: Judged(judge(item.case, item.report, self._glossary, item.learnt, item.diagnosis))

    def _read_all(self, cases: Sequence[Case], call: Call, runner: Runner) -> "dict[str, WholeReading]":
        from caseloop.stages.augment.merging.texts import WholeReading

        # The model already uses every core, and each process would hold a copy of it.
        if not self._asks_a_model and sum(len(case.report) for case in cases) >= _LONG_CHARACTERS:
            return runner.map(Job(self, OfflineEngine._read, WholeReading), {case.id: case for case in cases})
        read, readings = self._read(call), {}
        for done, case in enumerate(cases):
            call.progress(done, len(cases))
            readings[case.id] = read(case)
        return readings

    def _read(self, call: Call) -> "Callable[[Case], WholeReading]":
        from caseloop.stages.augment.merging.texts import completed
        from caseloop.text.terms import Vocabulary

        vocabulary = Vocabulary(self._glossary.groups)
        return lambda case: completed(self._read_report(case, vocabulary), case.report)

    def _read_report(self, case: Case, vocabulary: "Vocabulary") -> "Reading":
        from caseloop.stages.augment.offline import read_offline

        answerer = question_answering.answer_strengths if self._asks_a_model else None
        return read_offline(case, vocabulary, answerer)

    @property
    def _asks_a_model(self) -> bool:
        return self.stage == "augment" and self._settings.reader == QA_READER

    def _version(self) -> str:
        return version_of(__file__, *code_behind(self.stage, "offline"), question_answering.__name__)


def code_behind(stage: str, module: str) -> tuple[str, ...]:
    answering = "caseloop.formats.agent_report", "caseloop.memory.recall"
    return f"caseloop.stages.{stage}.{module}", *answering * (stage == "agent")


def fresh_in(material: Material) -> list[Case]:
    from caseloop.stages.augment.offline import fresh_cases

    return fresh_cases(material.cases, material.base, material.feedback, material.withhold)


def with_report(diagnose: "Callable[[Query], Diagnosis]") -> Agent:
    from caseloop.formats.agent_report import render_report
    from caseloop.stages.agent.result import Answer

    def answer(query: Query) -> "Answer":
        diagnosis = diagnose(query)
        return Answer(diagnosis, render_report(diagnosis))

    return answer
