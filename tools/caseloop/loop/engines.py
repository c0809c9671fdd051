"""Chooses each stage's engine from the settings. An engine's code loads only when it is called."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import astuple, replace

from caseloop.build.receipts import Fingerprint, digest_path, digest_value
from caseloop.config.settings import ENGINE_STAGES, FILE_NAME, MODEL_ENGINES, Settings
from caseloop.errors import InputError
from caseloop.formats.glossary import Glossary, read_glossary
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.formats.case import Case, Query
    from caseloop.formats.feedback import Feedback
    from caseloop.formats.fixes import Fix
    from caseloop.formats.graph import Graph
    from caseloop.loop.calls import Calls
    from caseloop.loop.placement import Placement
    from caseloop.services.command import Command
    from caseloop.services.llm.client import Client
    from caseloop.services.llm.model import Model
    from caseloop.stages.agent.result import Answer
    from caseloop.stages.augment.offline import Reader
    from caseloop.stages.augment.result import Augmented
    from caseloop.stages.judge.result import Judged

_DRY_VERSION = 1
_COMMAND_VERSION = 1
_MODEL_VERSION = 1  # raise it when the same replies would give other output, or other requests would be made
_LONG_CHARACTERS = 3_000_000  # of reports, which take some seconds to read offline


class Engines:
    """`Engines(load_settings(folder))` gives the three stages as functions of typed values.

    A worker is given the `glossary` and the `models`, so that it uses their files as they were first read.
    """

    def __init__(
        self,
        settings: Settings,
        glossary: Glossary | None = None,
        models: "Mapping[str, Model | None] | None" = None,
    ) -> None:
        self._settings = settings
        self._given_glossary = glossary
        self._models = dict(models or {})
        self._checked: set[str] = set()

    @cached_property
    def glossary(self) -> Glossary:
        if self._given_glossary is not None:
            return self._given_glossary
        name = self._settings.glossary
        return read_glossary(self._settings.folder / name) if name else Glossary()

    def name(self, stage: str) -> str:
        return "dry" if self._settings.dry_run else self._settings.stage(stage).engine

    def is_free(self, stage: str) -> bool:
        """Whether its calls cost too little to be kept one by one, or held to the budget."""
        return self.name(stage) in ("dry", "offline")

    def model(self, stage: str) -> "Model | None":
        """None unless the stage asks a language model."""
        if self.name(stage) in MODEL_ENGINES and not self._models.get(stage):
            from caseloop.loop.models import model_of

            self._models[stage] = model_of(self._settings, stage)
        return self._models.get(stage)

    def placement(self, stage: str) -> "Placement":
        from caseloop.loop.placement import Placement

        return Placement(self._settings, (stage,))

    def calls(self, stage: str, call: Call) -> "Calls":
        """A pass outside any run, which has no journal and no budget."""
        from caseloop.loop.calls import Calls

        self.check([stage])
        return Calls(call, self.placement(stage))

    def check(self, stages: Sequence[str] = ENGINE_STAGES) -> None:
        """Refuse now what would fail once work has begun."""
        _ = self.glossary
        for stage in stages:
            if model := self.model(stage):
                from caseloop.loop.models import check_model

                check_model(self._settings, stage, model)
            for dep in self._deps(stage):
                if not (self._settings.folder / dep).exists():
                    raise InputError(f"{dep}: no such file. Correct stages: {stage}: deps in {FILE_NAME}.")

    def fingerprint(self, stage: str, iteration: int) -> Fingerprint:
        """All that decides the engine's output, apart from the stage's inputs."""
        name, own, dry = self.name(stage), self._settings.stage(stage), self._settings.dry_run
        found: dict[str, str | None] = {"the engine": name}
        if dry:
            found["the engine's version"] = str(_DRY_VERSION)
            if stage == "judge":
                found["the dry run's score"] = digest_value(dry.scores_at(iteration, self._settings.loop))
        elif name == "command":
            found["the engine's version"] = str(_COMMAND_VERSION)
            found["the command"] = digest_value(own.command)
        else:
            found["the engine's version"] = str(import_module(f"caseloop.stages.{stage}").OFFLINE_VERSION)
            found["the glossary"] = digest_value(self.glossary)
        if model := self.model(stage):  # these build on the offline engines' code
            from caseloop.loop.models import model_fingerprint

            found |= model_fingerprint(model) | {"the model engine's version": str(_MODEL_VERSION)}
        return found | {
            f"the dep {dep}": digest_path(self._settings.folder / dep) for dep in self._deps(stage)
        }

    def augment(
        self,
        cases: "Sequence[Case]",
        base: "Graph",
        *,
        fixes: "Sequence[Fix]" = (),
        feedback: "Feedback | None" = None,
        retract: Collection[str] = (),
        call: Call | None = None,
        calls: "Callable[[], Calls] | None" = None,
    ) -> "Augmented":
        """`calls` begins the pass, if the engine needs one. Retracting and refitting are done offline."""
        call, name = call or Call(), self._checked_name("augment")
        calls = calls or partial(self.calls, "augment", call)
        if name == "dry":
            from caseloop.stages.augment import dry

            return dry.augment(cases, base, fixes, call.iteration)
        if name == "command" and cases:
            return self._augment_by_command(cases, base, fixes, feedback, retract, call, calls())
        from caseloop.stages.augment import offline

        is_long = sum(len(case.report) for case in cases) >= _LONG_CHARACTERS
        fresh = offline.fresh_cases(cases, base, retract) if is_long or self.model("augment") else ()
        notes: tuple[str, ...]
        if fresh and name == "offline":
            from caseloop.loop.jobs import read_ahead

            read, notes = read_ahead(fresh, self.glossary, calls()), ()
        else:
            read, notes = self.reader(fresh, calls)
        learnt = offline.augment(
            cases,
            base,
            fixes=fixes,
            feedback=feedback,
            glossary=self.glossary,
            retract=retract,
            read=read,
            progress=call.progress,
        )
        return replace(learnt, notes=notes + learnt.notes)

    def reader(
        self, cases: "Sequence[Case]", calls: "Callable[[], Calls]"
    ) -> "tuple[Reader, tuple[str, ...]]":
        """How augment reads write-ups, and notes on that. A language model reads these `cases` now."""
        if cases and (model := self.model("augment")):
            from caseloop.loop.reading import ReadJob, read_cases

            return read_cases(cases, ReadJob(self._settings, self.glossary, model), calls())
        from caseloop.stages.augment.offline import read_offline

        return read_offline, ()

    def agent(
        self, graph: "Graph", fixes: "Sequence[Fix]" = (), *, call: Call | None = None
    ) -> "Callable[[Query], Answer]":
        """An agent for any number of queries. It never sees the case bank, which holds the answers."""
        graph = replace(graph, cases=None)
        match self._checked_name("agent"):
            case "dry":
                from caseloop.stages.agent import dry

                return dry.diagnose
            case "command":
                from caseloop.stages.agent import command

                return command.agent(self.command("agent"), graph, fixes, call or Call())
        from caseloop.formats.agent_report import render_report
        from caseloop.stages.agent.result import Answer

        if client := self._client("agent", call or Call()):
            from caseloop.stages.agent import llm

            ask = llm.Agent(client, graph, fixes, self.glossary).diagnose
        else:
            from caseloop.stages.agent import offline

            ask = offline.Agent(graph, fixes, self.glossary).diagnose

        def diagnose(query: "Query") -> Answer:
            diagnosis = ask(query)
            return Answer(diagnosis, render_report(diagnosis))

        return diagnose

    def judge(self, case: "Case", agent_report: str, *, call: Call | None = None) -> "Judged":
        call = call or Call()
        if dry_run := self._settings.dry_run:
            from caseloop.stages.judge import dry

            return dry.judge(*astuple(dry_run.scores_at(call.iteration, self._settings.loop)))
        if self._checked_name("judge") == "command":
            from caseloop.stages.judge import command

            return command.judge(self.command("judge"), case, agent_report, call)
        if client := self._client("judge", call):
            from caseloop.stages.judge import llm

            return llm.judge(client, case, agent_report)
        from caseloop.stages.judge import offline
        from caseloop.stages.judge.result import Judged

        return Judged(offline.judge(case, agent_report, self.glossary))

    def _augment_by_command(
        self,
        cases: "Sequence[Case]",
        base: "Graph",
        fixes: "Sequence[Fix]",
        feedback: "Feedback | None",
        retract: Collection[str],
        call: Call,
        calls: "Calls",
    ) -> "Augmented":
        from caseloop.formats.fixes import dump_fixes
        from caseloop.loop.jobs import LearnJob
        from caseloop.stages.augment import command
        from caseloop.stages.augment.result import Augmented
        from caseloop.stages.augment.retraction import retracted

        start = Augmented(base, tuple(fixes), fix_db=call.fix_db)
        if retract:
            from caseloop.stages.augment import offline

            gone = [case for case in cases if case.id in retract]
            start = offline.augment(gone, base, fixes=fixes, glossary=self.glossary, retract=retract)
            start = replace(start, fix_db=call.fix_db and dump_fixes(start.fixes, "", call.fix_db))
        barred = retracted(start.graph.metadata)
        cases = [case for case in cases if case.id not in barred]
        start = replace(start, conflicts=start.conflicts + command.twins(cases))
        return calls.fold(LearnJob(self._settings, feedback), cases, start)

    def _checked_name(self, stage: str) -> str:
        if stage not in self._checked:
            self.check([stage])
            self._checked.add(stage)
        return self.name(stage)

    def _client(self, stage: str, call: Call) -> "Client | None":
        if not (model := self.model(stage)):
            return None
        from caseloop.services.llm.client import Client

        return Client(model, call)

    def _deps(self, stage: str) -> tuple[str, ...]:
        return () if self._settings.dry_run else self._settings.stage(stage).deps

    def command(self, stage: str) -> "Command":
        from caseloop.services.command import Command

        own = self._settings.stage(stage)
        return Command(own.command, self._settings.folder, own.timeout)
