"""From the candidates' features to chances, by the fitted models in weights.toml.

A ranking model shares the chance out among the candidates. A recognising model gives the chance that the
incident is a known one at all. There is a pair for each way of matching and each kind of query.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from caseloop.formats.weights import Features, Weights, read_weights, score
from caseloop.matching.asked import FEWEST_TERMS

WEIGHTS = Path(__file__).parent / "weights.toml"
Models = Mapping[str, Weights]

_UNEVEN = 0.1  # of the differences between tied cases are left, to keep their order
_WELL_PRACTISED = 4  # questions
_SUREST = 4.5  # log-odds; the data cannot vouch for fewer than one error in ninety


class Chances(NamedTuple):
    """`shares` add up to 1. `known` and `bar` are log-odds, and the agent answers from `bar` on."""

    shares: list[float]
    known: float
    bar: float

    @property
    def first(self) -> int:
        return self.shares.index(max(self.shares))


def shipped() -> Models:
    return read_weights(WEIGHTS)


def kind_of(features: Features) -> str:
    return "long" if "repeated" in features else "practised" if "practised" in features else "short"


def chances_of(candidates: Sequence[Features], models: Models, *, is_fitted: bool = True) -> Chances:
    """Return how likely it is that each candidate is the incident asked about.

    An encoder that the models were not fitted with only ranks, since its cosines have another scale.
    """
    kind = kind_of(candidates[0])
    way = "meaning" if "gist" in candidates[0] else "words"
    shares = softmax([score(each, models[f"rank_{kind}_{way}"]) for each in candidates])
    first = candidates[shares.index(max(shares))]
    if first.get("word_for_word"):
        shares = _evened(shares, [bool(each.get("word_for_word")) for each in candidates])
    way = way if is_fitted and means_enough(first) else "words"
    parts = {kind: 1.0}
    if kind == "practised":  # a case's first few questions say less than its write-up does
        parts[kind] = min(math.expm1(first["questions"]) / _WELL_PRACTISED, 1)
        parts["short"] = 1 - parts[kind]
    features = {**first, "bias": 1}
    known = sum(part * score(features, models[f"recognise_{name}_{way}"]) for name, part in parts.items())
    bar = sum(part * models["bars"][f"{name}_{way}"] for name, part in parts.items())
    return Chances(shares, min(known, _SUREST), bar)


def means_enough(features: Features) -> bool:
    """Return whether meaning can tell a known incident. A few words are near to something in any case."""
    return "weakest" in features and features["terseness"] <= 1 / FEWEST_TERMS


def _evened(shares: Sequence[float], tied: Sequence[bool]) -> list[float]:
    """Return the shares with the tied cases made equal, since the query cannot tell those apart."""
    even = fmean(compress(shares, tied))
    return [
        even + _UNEVEN * (share - even) if is_tied else share
        for share, is_tied in zip(shares, tied, strict=True)
    ]


def softmax(scores: Sequence[float]) -> list[float]:
    top = max(scores)
    odds = [math.exp(max(each - top, -50)) for each in scores]
    total = math.fsum(odds)
    return [each / total for each in odds]
