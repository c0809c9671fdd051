"""Feedback: what one iteration tells the next augment."""

from pathlib import Path

import msgspec

from caseloop.formats.document import read_versioned
from caseloop.formats.questions import Attempt
from caseloop.formats.verdict import Dimension, Score

FORMAT_VERSION = 1

_GOOD = 8


class CaseFeedback(msgspec.Struct, frozen=True):
    """What went wrong on one case. It is `derived` if its query was taken from its report."""

    composite_score: Score
    grade: str = ""
    dimensions: tuple[Dimension, ...] = ()
    missed: tuple[str, ...] = ()
    wrongly_claimed: tuple[str, ...] = ()
    unexplained: tuple[str, ...] = ()
    derived: bool = False

    @property
    def is_miss(self) -> bool:
        return bool(self.missed or self.wrongly_claimed)

    @property
    def has_gaps(self) -> bool:
        """Whether a better reading of the report could score clearly higher."""
        return self.is_miss or self.composite_score < _GOOD


class Validation(msgspec.Struct, frozen=True):
    """How the graph does on `cases` that it is kept from. `misses` has, by id, the label that each got."""

    cases: int
    misses: dict[str, str] = {}


class Regression(msgspec.Struct, frozen=True):
    """A banked case that the base graph diagnosed rightly and the candidate does not. Causes are labels."""

    id: str
    expected: tuple[str, ...]
    claimed: tuple[str, ...]


class Thresholds(msgspec.Struct, frozen=True):
    min_accuracy: float = 9
    min_overall: float = 8
    min_causal_chain_completeness: float = 0


class Source(msgspec.Struct, frozen=True):
    type: str = "judge_cli_run"
    case_name: str = ""
    timestamp: str = ""


class Feedback(msgspec.Struct, frozen=True, kw_only=True):
    """What one iteration tells the next augment.

    Only `stop` and `stop_reached` depend on the thresholds, and no stage learns from them.
    `untaught` counts the queries that the next augment will learn. The `unrelated` cases' it never will.
    `practice` has the practice questions that were asked, all of which the next augment learns.
    """

    format_version: int = FORMAT_VERSION
    run_id: str = ""
    iter_num: int = 0
    average_score: float | None = None
    accuracy_score: float | None = None
    per_case: dict[str, CaseFeedback]
    regressions: tuple[Regression, ...] = ()
    validation: Validation | None = None
    untaught: int = 0
    unrelated: tuple[str, ...] = ()
    practice: tuple[Attempt, ...] = ()
    has_more_questions: bool = False
    stop_reached: bool = False
    stop: Thresholds = Thresholds()
    source: Source = Source()


def read_feedback(path: Path) -> Feedback:
    return read_versioned(path, Feedback, FORMAT_VERSION)
