"""What the fit learns from, and what it may choose."""

from typing import NamedTuple

from caseloop.formats.graph import BankedCase
from caseloop.matching.observations import Observations


class Example(NamedTuple):
    """`scores` are the causes' scores before any fitted indicator, less the `likeness` that is to be weighed."""

    case: BankedCase
    seen: Observations
    scores: dict[str, float]
    likeness: dict[str, float]


class Feature(NamedTuple):
    """A phrase or its absence, or with a `side`, a threshold on the measure that `wording` names."""

    key: str
    wording: str
    negated: bool = False
    absent: bool = False
    side: str = ""
    threshold: float = 0
    unit: str = ""
