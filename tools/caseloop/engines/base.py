"""The engine protocol. Making an engine loads no stage: a stage's code loads when it is called."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import msgspec
from msgspec.structs import replace

from caseloop.build.code import digest_code
from caseloop.build.receipts import digest_path, digest_value
from caseloop.config.settings import FILE_NAME, Settings, StageSettings
from caseloop.engines.jobs import Job, Runner
from caseloop.errors import InputError
from caseloop.formats.case import Case, Query
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.services.call import Call, Progress, no_progress

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.stages.agent.result import Answer
    from caseloop.stages.augment.offline import Reader
    from caseloop.stages.augment.result import Augmented
    from caseloop.stages.examiner.briefs import Brief, Written
    from caseloop.stages.judge.result import Judged
    from caseloop.stages.judge.submission import Submission

# What a call uses up. It decides where calls run, and whether each is journalled and held to the budget.
Cost = Literal["nothing", "cpu", "time", "tokens"]
Learner = Callable[[tuple["Augmented", Case]], "Augmented"]
Agent = Callable[[Query], "Answer"]
Judge = Callable[["Submission"], "Judged"]
Examiner = Callable[["Brief"], "Written"]
# Takes a project file's name, and gives the name that it will have on a worker.
SendFile = Callable[[str | None], str | None]


class Material(msgspec.Struct, frozen=True):
    """What augment learns from."""

    cases: Sequence[Case]
    base: "Graph"
    fixes: Sequence[Fix] = ()
    feedback: Feedback | None = None
    withhold: bool = False


class Engine:
    """One stage's engine: a picklable object that gives its cost, its fingerprint and its call.

    Another package overrides any of `cost`, `check`, `fingerprint`, `learn`, `diagnose` and `score`
    (docs/reference/extending.md). The built-in engines override `augment`, `agent` and `judge`,
    which the loop calls.
    """

    cost: ClassVar[Cost] = "time"
    reads_deps: ClassVar[bool] = True  # as it goes, so a worker needs them and an edit may reach a call
    judges_by_graph: ClassVar[bool] = False  # any other judge reads the write-up for itself

    def __init__(self, settings: Settings, stage: str, glossary: Glossary) -> None:
        self.stage = stage
        self._settings = settings
        self._glossary = glossary

    @property
    def folder(self) -> Path:
        return self._settings.folder

    @property
    def options(self) -> Mapping[str, object]:
        return self._own.options

    @property
    def deps(self) -> tuple[str, ...]:
        return self._own.deps

    @property
    def _own(self) -> StageSettings:
        return self._settings.stage(self.stage)

    def check(self) -> None:
        """Refuse now what would fail once work has begun."""
        for dep in self.deps:
            if not (self.folder / dep).exists():
                raise InputError(f"{dep}: no such file. Correct stages: {self.stage}: deps in {FILE_NAME}.")

    def fingerprint(self, iteration: int) -> dict[str, str | None]:
        """Return all that decides the engine's output, apart from the stage's inputs."""
        found = {"the engine": self._settings.engine(self.stage), "the engine's version": self._version()}
        options = {"an option": digest_value(self.options)} if self.options else {}
        return found | options | {f"the dep {dep}": digest_path(self.folder / dep) for dep in self.deps}

    def learn(self, case: Case, graph: "Graph", feedback: Mapping[str, object] | None, call: Call) -> "Graph":
        """Return the graph, with this case learnt."""
        raise NotImplementedError

    def diagnose(self, query: str, graph: "Graph", call: Call) -> str:
        """Return a Markdown report, as an agent command writes it."""
        raise NotImplementedError

    def score(self, case: Case, report: str, call: Call) -> Mapping[str, object]:
        """Return a verdict, as a judge command writes it."""
        raise NotImplementedError

    def augment(self, material: Material, call: Call, runner: Runner) -> "Augmented":
        """Learn the cases one call at a time, each on the last one's graph. With no case, refit offline."""
        from caseloop.stages.augment.command import twins
        from caseloop.stages.augment.result import Augmented

        if not material.cases:
            return self._merge(material, progress=call.progress)
        cases = list(material.cases)
        start = Augmented(material.base, tuple(material.fixes), twins(cases), fix_db=call.fix_db)
        return runner.fold(Job(self, type(self).learner, Augmented, (material.feedback,)), cases, start)

    def learner(self, feedback: Feedback | None, call: Call) -> Learner:
        from caseloop.engines.plugins import learn

        return lambda item: learn(self._own.engine, self.learn, *item, feedback, call)

    def agent(self, graph: "Graph", fixes: Sequence[Fix], call: Call) -> Agent:
        from caseloop.engines.plugins import diagnose

        return lambda query: diagnose(self._own.engine, self.diagnose, query, graph, call)

    def judge(self, call: Call) -> Judge:
        from caseloop.engines.plugins import score

        return lambda item: score(self._own.engine, self.score, item.case, item.report, call)

    def examiner(self, call: Call) -> Examiner:
        raise NotImplementedError

    def reader(
        self, cases: Sequence[Case], runner: Runner, base: "Graph"
    ) -> "tuple[Reader, tuple[str, ...]]":
        """Return how these write-ups are read for adding to `base`, and notes on that."""
        from caseloop.stages.augment.offline import read_offline

        return read_offline, ()

    def moved(self, settings: Settings) -> Self:
        """Return the same engine, with the settings of the place where it is to run."""
        engine = copy(self)
        engine._settings = settings
        return engine

    def for_worker(self, send: SendFile) -> Callable[[], StageSettings]:
        """Return a function that makes the stage's settings on a worker.

        It is pickled, so it holds no key.
        """
        return partial(replace, self._own, base_url=None, prompt=None, excerpt_prompt=None)

    def _version(self) -> str:
        """Return a digest of the engine's code, and of the code that reads what it returns."""
        return digest_code(type(self).__module__, f"caseloop.stages.{self.stage}.command")

    def _merge(
        self,
        material: Material,
        read: "Reader | None" = None,
        progress: Progress = no_progress,
        is_runbook: "Callable[[Case], bool] | None" = None,
    ) -> "Augmented":
        from caseloop.reader import runbooks
        from caseloop.stages.augment import offline

        return offline.augment(
            material.cases,
            material.base,
            fixes=material.fixes,
            feedback=material.feedback,
            glossary=self._glossary,
            withhold=material.withhold,
            read=read or offline.read_offline,
            is_runbook=is_runbook or runbooks.is_runbook,
            progress=progress,
        )
