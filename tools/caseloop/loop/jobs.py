"""Per-case work as plain values, which can be pickled and started anywhere."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

import msgspec

from caseloop.formats.case import Case, Query
from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.loop.engines import Engines
from caseloop.loop.settings import Settings
from caseloop.services.call import Call
from caseloop.stages.agent.result import Answer
from caseloop.stages.judge.result import Judged

if TYPE_CHECKING:
    from caseloop.services.llm.model import Model

_Item = TypeVar("_Item", contravariant=True)
_Result = TypeVar("_Result", covariant=True)


class Job(Protocol[_Item, _Result]):
    """A worker starts it once, with a `Call` of its own, and applies the function to any number of cases."""

    @property
    def returns(self) -> type[_Result]: ...

    def start(self, call: Call) -> Callable[[_Item], _Result]: ...


class AgentJob(msgspec.Struct, frozen=True):
    """`fix_db` is the file that `fixes` came from."""

    returns: ClassVar[type[Answer]] = Answer

    settings: Settings
    glossary: Glossary
    graph: Graph
    fixes: tuple[Fix, ...] = ()
    fix_db: bytes = b""
    model: "Model | None" = None

    def start(self, call: Call) -> Callable[[Query], Answer]:
        call.fix_db = self.fix_db
        engines = Engines(self.settings, self.glossary, {"agent": self.model})
        return engines.agent(self.graph, self.fixes, call=call)


def diagnose_all(
    settings: Settings, graph: Graph, queries: Sequence[Query], fixes: Sequence[Fix], call: Call
) -> Iterator[Answer]:
    """Outside any run. The answers come in the order of the queries, whose ids may repeat."""
    engines = Engines(settings)
    job = AgentJob(settings, engines.glossary, graph, tuple(fixes), call.fix_db, engines.model("agent"))
    named = {f"{query.id} (query {number})": query for number, query in enumerate(queries, 1)}
    return (answer for _, answer in engines.calls("agent", call).stream(job, named))


class JudgeJob(msgspec.Struct, frozen=True):
    """Its items are a case and the agent's report on it."""

    returns: ClassVar[type[Judged]] = Judged

    settings: Settings
    glossary: Glossary
    model: "Model | None" = None

    def start(self, call: Call) -> Callable[[tuple[Case, str]], Judged]:
        engines = Engines(self.settings, self.glossary, {"judge": self.model})
        return lambda item: engines.judge(*item, call=call)
