"""Per-case work as plain values, which can be pickled and started anywhere."""

from collections.abc import Callable
from typing import ClassVar, Protocol, TypeVar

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

    def start(self, call: Call) -> Callable[[Query], Answer]:
        call.fix_db = self.fix_db
        return Engines(self.settings, self.glossary).agent(self.graph, self.fixes, call=call)


class JudgeJob(msgspec.Struct, frozen=True):
    """Its items are a case and the agent's report on it."""

    returns: ClassVar[type[Judged]] = Judged

    settings: Settings
    glossary: Glossary

    def start(self, call: Call) -> Callable[[tuple[Case, str]], Judged]:
        engines = Engines(self.settings, self.glossary)
        return lambda item: engines.judge(*item, call=call)
