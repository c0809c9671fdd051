"""A run's result, as `summary.json` holds it."""

from pathlib import Path

import msgspec

from caseloop.formats.document import check_version, convert, read_json
from caseloop.loop.decision import Reason, Ruling, Trend

FORMAT_VERSION = 1


class ScoreRow(msgspec.Struct, frozen=True):
    iter: int
    accuracy: float
    overall: float
    chain: float | None


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """`caveats` are the conditions that the best iteration misses, and `missing` is what its judge missed."""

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


def read_summary(path: Path) -> Summary:
    summary = convert(read_json(path), Summary, str(path))
    check_version(summary.format_version, FORMAT_VERSION, str(path))
    return summary
