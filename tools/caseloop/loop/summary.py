"""A run's result, as `summary.json` holds it."""

from pathlib import Path
from typing import Literal

import msgspec

from caseloop.build.receipts import Spend
from caseloop.errors import InputError
from caseloop.formats.document import read_versioned
from caseloop.formats.feedback import Regression
from caseloop.loop.decision import Reason, Ruling, Trend
from caseloop.loop.layout import Layout

FORMAT_VERSION = 1
UNTESTED = "Nothing independent was tested: no write-up has a query, and there are no practice questions."
HOW_TO_TEST = (
    'To test and improve the graph, give --questions FILE, with lines like {"case": "ID", "query": "…"},\n'
    "or have an examiner write them (stages: examiner in loopconf.yaml)."
)


class ScoreRow(msgspec.Struct, frozen=True, omit_defaults=True):
    """A corpus's scores are means, and it has the counts and the `share` too."""

    iter: int
    accuracy: float
    overall: float
    chain: float | None
    passed: int | None = None
    judged: int | None = None
    share: float | None = None
    validation: float | None = None


class HeldOut(msgspec.Struct, frozen=True):
    """The share of `cases` whose cause comes first when the graph lacks that case or passage."""

    top1: float
    cases: int


class PracticeRow(msgspec.Struct, frozen=True):
    """How many of the questions that an iteration was `asked` it got `right`. Its graph had seen none."""

    iter: int
    right: int
    asked: int
    share: float


class Failure(msgspec.Struct, frozen=True):
    """A case of a corpus that misses a threshold."""

    id: str
    accuracy: float
    overall: float
    missed: tuple[str, ...]
    wrongly_claimed: tuple[str, ...]


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """A run's result.

    `caveats` are conditions that its best iteration misses, and `missing` the judge's gaps.
    `best_iter` is 0 if the budget ran out before there was any graph. `spend` is by stage, for those that
    ask a language model. The scores are `derived` if no case has a query of its own.
    `practice` has the iterations that were tested on practice questions. The graph has learnt `questions`.
    """

    format_version: int = FORMAT_VERSION
    case: str
    run_id: str
    decision: Ruling
    reason: Reason | None
    iterations: int
    best_iter: int
    scores: tuple[ScoreRow, ...]
    dry_run: bool = False
    trend: Trend | None = None
    caveats: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    regressions: tuple[Regression, ...] = ()
    failures: tuple[Failure, ...] = ()
    spend: dict[str, Spend] = {}
    validation: HeldOut | None = None
    derived: bool = False
    practice: tuple[PracticeRow, ...] = ()
    questions: int = 0

    @property
    def is_untested(self) -> bool:
        """Whether the graph was put only to queries that were taken from its own write-ups."""
        return self.derived and not self.practice and not self.dry_run


class NoResult(msgspec.Struct, frozen=True, kw_only=True):
    """What takes a summary's place once its run starts again. It has the keys that every summary has."""

    format_version: int = FORMAT_VERSION
    case: str
    run_id: str
    decision: Literal["UNFINISHED", "FAILED"]
    error: str = ""
    reason: None = None
    iterations: int = 0
    best_iter: int = 0
    scores: tuple[ScoreRow, ...] = ()


def delivered_graph(layout: Layout, summary: Summary) -> Path:
    """Return the best iteration's graph, or its copy that has learnt every practice question."""
    return layout.practised if summary.questions else layout.iteration(summary.best_iter).ckg


def has_result(path: Path) -> bool:
    """Tell whether a file is there, and is anything but a `NoResult`."""
    try:
        msgspec.json.decode(path.read_bytes(), type=NoResult)
    except OSError:
        return False
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return True
    return False


def read_summary(path: Path) -> Summary:
    if path.exists() and not has_result(path):
        raise InputError(f"{path}: the run failed or has not finished, so it has no result. Run it again.")
    return read_versioned(path, Summary, FORMAT_VERSION)
