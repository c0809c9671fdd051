"""Fitted weights, as `python -m benchmarks.refit` writes them: a TOML table for each linear model."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

Features = Mapping[str, float]
Weights = Mapping[str, float]


@cache
def read_weights(path: Path) -> Mapping[str, Weights]:
    """Return each model's weights, by the name of the feature."""
    return tomllib.loads(path.read_text(encoding="utf-8"))


def score(features: Features, weights: Weights) -> float:
    """Return the weighted sum. A feature that has no weight counts for nothing."""
    return math.fsum(weights.get(name, 0) * value for name, value in features.items())


def chance(log_odds: float) -> float:
    return 0.5 * (1 + math.tanh(log_odds / 2))
