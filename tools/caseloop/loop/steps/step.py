"""What all steps have in common. The same steps serve one case and a corpus."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import msgspec

from caseloop.build.receipts import Fingerprint, Spend, digest_value, read_receipt
from caseloop.engines.chosen import Engines
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.budget import has_budget
from caseloop.loop.decision import read_decision
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import iteration_name
from caseloop.loop.plan import Plan
from caseloop.services.call import Call

if TYPE_CHECKING:
    from caseloop.formats.questions import Question
    from caseloop.loop.dispatch.calls import Calls


class Product(msgspec.Struct, frozen=True):
    """A step's outputs, and what the terminal says of them. `goes_on` asks for another iteration."""

    files: dict[Path, bytes]
    headline: str
    notes: tuple[str, ...] = ()
    goes_on: bool = False


class Step(ABC):
    """One stage of one iteration."""

    stage: ClassVar[str]
    purpose: ClassVar[str]
    changes_own_input: ClassVar[bool] = False  # so its receipt is of the inputs as it left them

    def __init__(
        self, plan: Plan, inputs: Inputs, engines: Engines, artifacts: Artifacts, iteration: int
    ) -> None:
        self.iteration = iteration
        self.name = step_name(plan.case_id, iteration, self.stage)
        self.files = plan.layout.iteration(iteration)
        self._previous = plan.layout.iteration(iteration - 1) if iteration > 1 else None
        self._plan = plan
        self._inputs = inputs
        self._engines = engines
        self._artifacts = artifacts
        self._is_corpus = plan.layout.is_corpus

    @abstractmethod
    def reads(self) -> tuple[Path, ...]: ...

    @abstractmethod
    def writes(self) -> tuple[Path, ...]: ...

    @abstractmethod
    def fingerprint(self) -> Fingerprint:
        """Return everything that can change what `produce` returns."""

    @abstractmethod
    def produce(self, call: Call) -> Product: ...

    @property
    def has_journal(self) -> bool:
        """A single case's one command is kept by the step's receipt."""
        return self._is_corpus or self._spends_tokens

    @property
    def _spends_tokens(self) -> bool:
        return self._engines.cost(self.stage) == "tokens"

    def _engine(self) -> dict[str, str | None]:
        return self._engines[self.stage].fingerprint(self.iteration)

    def _questions(self, ahead: int = 0) -> "list[Question]":
        """Return the practice questions that this iteration is tested on, or one that is `ahead` of it."""
        rounds, iteration = self._inputs.practice.rounds, self.iteration + ahead
        return rounds.of(iteration) if rounds.all and rounds.is_full(iteration) else []

    def _each(self, name: str) -> str:
        """Return what a person calls an input that each case has."""
        return f"{'a' if self._is_corpus else 'the'} {name}"

    def _calls(self, call: Call, shared: Fingerprint) -> "Calls":
        """Return the runner of this step's calls. `shared` is all that decides a result, but its case."""
        from caseloop.loop.dispatch.calls import Budget, Calls
        from caseloop.loop.dispatch.workers import Workers

        loop, is_free = self._plan.settings.loop, self._engines.is_free(self.stage)
        budget = None
        if has_budget(loop) and not is_free:
            earlier = read_decision(self._previous.decision).spend if self._previous else None
            stages = self._plan.engine_stages
            spent = self._spend(stages[: stages.index(self.stage)]) + (earlier or Spend())
            budget = Budget(loop, spent)
        journal = self.files.journal(self.stage) if self.has_journal and not is_free else None
        # A pass that is to bypass the cache must not take its replies from the journal of one that did not.
        key = digest_value((dict(shared), "fresh") if call.fresh and self._spends_tokens else dict(shared))
        return Calls(call, Workers(self._engines, (self.stage,)), journal, key, budget)

    def _spend(self, stages: Iterable[str]) -> Spend:
        receipts = (read_receipt(self.files.receipt(stage)) for stage in stages)
        return sum((receipt.spend for receipt in receipts if receipt), Spend())


def step_name(case_id: str, iteration: int, stage: str) -> str:
    return f"{case_id}.{iteration_name(iteration)}.{stage}"
