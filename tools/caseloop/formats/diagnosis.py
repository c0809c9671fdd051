"""An agent's answer to one query."""

from pathlib import Path

import msgspec

from caseloop.formats.actions import CaseAction
from caseloop.formats.document import convert, read_json
from caseloop.formats.recurrence import Recurrence
from caseloop.formats.runbook import Steps

SURE = 0.8  # from this confidence on, an answer counts as confident
FAINT = 0.05  # a similar case with a lower score is not worth a reader's time
RULED_OUT = "Ruled out:"  # opens a line of a query that answers a next check with no


class Cause(msgspec.Struct, frozen=True):
    """A ranked cause. It is `claimed` if the agent puts it forward, rather than as a runner-up.

    `confidence` is the chance that it is right. It is `doubtful` if the write-ups only guess at it, or were
    hard to read. `quote` is the writer's own words for it. A person has `confirmed` it for those queries.
    """

    label: str
    confidence: float
    evidence: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    claimed: bool = False
    id: str = ""
    description: str = ""
    doubtful: bool = False
    quote: str = ""
    confirmed: tuple[str, ...] = ()

    @property
    def is_unknown(self) -> bool:
        """Whether the write-up names no cause, so that the label is only its subject."""
        return self.claimed and self.doubtful and not self.confidence

    @property
    def is_sure(self) -> bool:
        return self.claimed and self.confidence >= SURE and not self.doubtful


class Check(msgspec.Struct, frozen=True):
    """A sign that was seen in these `cases`, and not in the other candidates."""

    text: str
    cases: tuple[str, ...] = ()


class Similar(msgspec.Struct, frozen=True):
    """A past case. `excerpt` is its passage that is most like the query.

    `score` is the chance that it is the one. Where many cases share each cause, it is a cosine of words.
    """

    id: str
    title: str = ""
    source: str = ""
    date: str = ""
    excerpt: str = ""
    score: float = 0


class Finding(msgspec.Struct, frozen=True):
    label: str
    evidence: tuple[str, ...] = ()


class Diagnosis(msgspec.Struct, frozen=True):
    """An agent's answer to one query: its ranked causes, and all that is shown with them.

    `involved` are factors that the observations point to, and `missing` says why it abstained.
    Only a language model's diagnosis has `ungrounded`: what was dropped from its answer.
    `open_actions` and `recurrence` are those of the case that it cites first for a claimed cause.
    """

    id: str
    abstained: bool
    causes: tuple[Cause, ...] = ()
    ruled_out: tuple[Finding, ...] = ()
    unexplained: tuple[str, ...] = ()
    involved: tuple[Finding, ...] = ()
    exceeded: tuple[Finding, ...] = ()
    missing: tuple[str, ...] = ()
    ungrounded: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    similar: tuple[Similar, ...] = ()
    next_checks: tuple[Check, ...] = ()
    runbooks: tuple[Steps, ...] = ()
    open_actions: tuple[CaseAction, ...] = ()
    recurrence: Recurrence | None = None

    @property
    def claimed(self) -> tuple[Cause, ...]:
        return tuple(cause for cause in self.causes if cause.claimed)

    @property
    def worth_showing(self) -> tuple[Similar, ...]:
        """The similar cases to show a person: those behind the answer, and those with a real chance."""
        behind = {case for cause in self.claimed for case in cause.cases}
        return tuple(case for case in self.similar if case.score >= FAINT or case.id in behind)


def read_diagnosis(path: Path) -> Diagnosis:
    return convert(read_json(path), Diagnosis, str(path))
