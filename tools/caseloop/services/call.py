"""What an engine may know of the call that it serves."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from caseloop.build.receipts import Spend

Progress = Callable[[int, int], None]


def no_progress(done: int, total: int) -> None:
    """Ignore a report of progress."""


class Call(msgspec.Struct):
    """The context of one call. `fix_db` is the file of the given fixes, and a paid engine adds to `spend`.

    Without a `scratch` folder and a `log`, an engine that needs them uses temporary ones, and adds what it
    logged to `output`. A `fresh` call takes nothing from a cache. `readings` is the file in which the
    run keeps what was read from each report.
    """

    iteration: int = 1
    scratch: Path | None = None
    log: Path | None = None
    fix_db: bytes = b""
    spend: Spend = Spend()
    progress: Progress = no_progress
    fresh: bool = False
    output: bytes = b""
    readings: Path | None = None
