"""A table of measured figures, beside their baselines and targets."""

from collections.abc import Iterable
from typing import NamedTuple

from benchmarks.timing import markdown


class Row(NamedTuple):
    """`met` is None for a figure that has no target."""

    measure: str
    measured: str
    baseline: str = ""
    target: str = ""
    met: bool | None = None


def at_least(measure: str, share: float, target: float, baseline: str = "") -> Row:
    return Row(measure, f"{share:.1%}", baseline, f"≥ {target * 100:.3g}%", share >= target)


def table(rows: Iterable[Row]) -> str:
    results = {True: "met", False: "MISSED", None: ""}
    head = ("Measure", "Measured", "Baseline", "Target", "Result")
    return markdown([head, *((*row[:4], results[row.met]) for row in rows)])
