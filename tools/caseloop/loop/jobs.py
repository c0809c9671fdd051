"""Per-case work as plain values, which can be pickled and started anywhere."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import LOCAL, Settings
from caseloop.formats.case import Case, Query
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.formats.reading import Reading
from caseloop.loop.engines import Engines
from caseloop.services.call import Call
from caseloop.stages.agent.result import Answer
from caseloop.stages.augment.result import Augmented
from caseloop.stages.judge.result import Judged

if TYPE_CHECKING:
    from caseloop.loop.calls import Calls
    from caseloop.services.llm.model import Model
    from caseloop.stages.augment.offline import Reader

_Item = TypeVar("_Item", contravariant=True)
_Result = TypeVar("_Result", covariant=True)


class Job(Protocol[_Item, _Result]):
    """A worker starts it once, with a `Call` of its own, and applies the function to any number of cases."""

    @property
    def returns(self) -> type[_Result]: ...

    def moved(self, settings: Settings) -> "Job[_Item, _Result]":
        """The same job, with the settings of the place where it is to run."""

    def start(self, call: Call) -> Callable[[_Item], _Result]: ...


def moved_model(model: "Model", settings: Settings, stage: str) -> "Model":
    """It keeps the prompts that were first read, and takes its key from the new place."""
    return replace(model, folder=settings.home or settings.folder, base_url=settings.stage(stage).base_url)


class LearnJob(msgspec.Struct, frozen=True):
    """The user's augment command. Its items are what was learnt so far and the next case."""

    returns: ClassVar[type[Augmented]] = Augmented

    settings: Settings
    feedback: Feedback | None

    def moved(self, settings: Settings) -> "LearnJob":
        return replace(self, settings=settings)

    def start(self, call: Call) -> Callable[[tuple[Augmented, Case]], Augmented]:
        from caseloop.stages.augment.command import learner

        learn = learner(Engines(self.settings).command("augment"), self.feedback, call)
        return lambda item: learn(*item)


class WriteUpJob(msgspec.Struct, frozen=True):
    """The offline reading of cases. Merging them is left to the caller, as it depends on their order."""

    glossary: Glossary

    @property
    def returns(self) -> type[Reading]:
        return Reading

    def moved(self, settings: Settings) -> "WriteUpJob":
        return self

    def start(self, call: Call) -> Callable[[Case], Reading]:
        from caseloop.stages.augment.offline import read_offline
        from caseloop.text.terms import Vocabulary

        vocabulary = Vocabulary(self.glossary.groups)
        return lambda case: read_offline(case, vocabulary)


def read_ahead(cases: Sequence[Case], glossary: Glossary, calls: "Calls") -> "Reader":
    """A reader that must be asked for these cases, once each and in this order."""
    read = calls.stream(WriteUpJob(glossary), {case.id: case for case in cases})

    def reader(case: Case, _: object) -> Reading:
        name, reading = next(read)
        assert name == case.id
        if case is cases[-1]:
            next(read, None)  # ends the pass, so that its workers are freed before the fit
        return reading

    return reader


class AgentJob(msgspec.Struct, frozen=True):
    """`fix_db` is the file that `fixes` came from."""

    returns: ClassVar[type[Answer]] = Answer

    settings: Settings
    glossary: Glossary
    graph: Graph
    fixes: tuple[Fix, ...] = ()
    fix_db: bytes = b""
    model: "Model | None" = None

    def moved(self, settings: Settings) -> "AgentJob":
        return replace(
            self, settings=settings, model=self.model and moved_model(self.model, settings, "agent")
        )

    def start(self, call: Call) -> Callable[[Query], Answer]:
        call.fix_db = self.fix_db
        engines = Engines(self.settings, self.glossary, {"agent": self.model})
        return engines.agent(self.graph, self.fixes, call=call)


def diagnose_all(
    settings: Settings, graph: Graph, queries: Sequence[Query], fixes: Sequence[Fix], call: Call
) -> Iterator[Answer]:
    """Outside any run. The answers come in the order of the queries, whose ids may repeat."""
    if len(queries) < 2 and settings.stage("agent").engine == "offline":
        settings = replace(settings, executor=LOCAL)  # it is answered sooner than Dask is loaded
    engines, graph = Engines(settings), replace(graph, cases=None)
    job = AgentJob(settings, engines.glossary, graph, tuple(fixes), call.fix_db, engines.model("agent"))
    named = {f"{query.id} (query {number})": query for number, query in enumerate(queries, 1)}
    return (answer for _, answer in engines.calls("agent", call).stream(job, named))


class JudgeJob(msgspec.Struct, frozen=True):
    """Its items are a case and the agent's report on it."""

    returns: ClassVar[type[Judged]] = Judged

    settings: Settings
    glossary: Glossary
    model: "Model | None" = None

    def moved(self, settings: Settings) -> "JudgeJob":
        return replace(
            self, settings=settings, model=self.model and moved_model(self.model, settings, "judge")
        )

    def start(self, call: Call) -> Callable[[tuple[Case, str]], Judged]:
        engines = Engines(self.settings, self.glossary, {"judge": self.model})
        return lambda item: engines.judge(*item, call=call)
