"""An agent's answer to one query."""

from pathlib import Path

import msgspec

from caseloop.formats.document import convert, read_json

SURE = 0.8  # from this confidence on, an answer counts as confident


class Cause(msgspec.Struct, frozen=True):
    """A ranked cause. It is `claimed` if the agent puts it forward, rather than as a runner-up.

    It is `doubtful` if the write-ups only guess at it.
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


class Similar(msgspec.Struct, frozen=True):
    """A past case. `excerpt` is its passage that is most like the query, and `score` runs from 0 to 1."""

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
    """`involved` are factors that the observations point to, and `missing` says why it abstained.

    Only a language model's diagnosis has `ungrounded`: what was dropped from its answer.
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

    @property
    def claimed(self) -> tuple[Cause, ...]:
        return tuple(cause for cause in self.causes if cause.claimed)


def read_diagnosis(path: Path) -> Diagnosis:
    return convert(read_json(path), Diagnosis, str(path))
