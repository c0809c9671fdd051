"""Chooses each stage's engine from the settings. An engine's code loads only when it is called."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, reduce
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import astuple, replace

from caseloop.build.receipts import Fingerprint, digest_path, digest_value
from caseloop.errors import InputError
from caseloop.formats.glossary import Glossary, read_glossary
from caseloop.loop.settings import ENGINE_STAGES, FILE_NAME, Settings
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.formats.case import Case, Query
    from caseloop.formats.feedback import Feedback
    from caseloop.formats.fixes import Fix
    from caseloop.formats.graph import Graph
    from caseloop.services.command import Command
    from caseloop.stages.agent.result import Answer
    from caseloop.stages.augment.result import Augmented
    from caseloop.stages.judge.result import Judged

    Fold = Callable[[Callable[[Augmented, Case], Augmented], Sequence[Case], Augmented], Augmented]

_DRY_VERSION = 1
_COMMAND_VERSION = 1


class Engines:
    """`Engines(load_settings(folder))` gives the three stages as functions of typed values."""

    def __init__(self, settings: Settings, glossary: Glossary | None = None) -> None:
        self._settings = settings
        self._given_glossary = glossary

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

    def check(self, stages: Sequence[str] = ENGINE_STAGES) -> None:
        """Refuse now what would fail once work has begun."""
        _ = self.glossary
        for stage in stages:
            if self.name(stage) not in ("dry", "offline", "command"):
                raise InputError(
                    f'{stage}: this version has no "{self.name(stage)}" engine. Use "offline" or a command.'
                )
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
        fold: "Fold" = reduce,
    ) -> "Augmented":
        """`fold` applies a command to one case after another. Retracting and refitting are done offline."""
        call, name = call or Call(), self._checked_name("augment")
        if name == "dry":
            from caseloop.stages.augment import dry

            return dry.augment(cases, base, fixes, call.iteration)
        if name == "command" and cases:
            return self._augment_by_command(cases, base, fixes, feedback, retract, call, fold)
        from caseloop.stages.augment import offline

        return offline.augment(
            cases,
            base,
            fixes=fixes,
            feedback=feedback,
            glossary=self.glossary,
            retract=retract,
            progress=call.progress,
        )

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

                return command.agent(self._command("agent"), graph, fixes, call or Call())
        from caseloop.formats.agent_report import render_report
        from caseloop.stages.agent import offline
        from caseloop.stages.agent.result import Answer

        agent = offline.Agent(graph, fixes, self.glossary)

        def diagnose(query: "Query") -> Answer:
            diagnosis = agent.diagnose(query)
            return Answer(diagnosis, render_report(diagnosis))

        return diagnose

    def judge(self, case: "Case", agent_report: str, *, call: Call | None = None) -> "Judged":
        call = call or Call()
        if dry_run := self._settings.dry_run:
            from caseloop.stages.judge import dry

            return dry.judge(*astuple(dry_run.scores_at(call.iteration, self._settings.loop)))
        if self._checked_name("judge") == "command":
            from caseloop.stages.judge import command

            return command.judge(self._command("judge"), case, agent_report, call)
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
        fold: "Fold",
    ) -> "Augmented":
        from caseloop.formats.fixes import dump_fixes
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
        return fold(command.learner(self._command("augment"), feedback, call), cases, start)

    def _checked_name(self, stage: str) -> str:
        self.check([stage])
        return self.name(stage)

    def _deps(self, stage: str) -> tuple[str, ...]:
        return () if self._settings.dry_run else self._settings.stage(stage).deps

    def _command(self, stage: str) -> "Command":
        from caseloop.services.command import Command

        own = self._settings.stage(stage)
        return Command(own.command, self._settings.folder, own.timeout)
