"""Fitting the linear models that caseloop ships, and writing them down with their source."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from caseloop.formats.weights import Features

_Floats = NDArray[np.float64]


class Choice(NamedTuple):
    """Some options, of which at least one is `right`. `weight` is how much this choice counts."""

    options: Sequence[Features]
    right: Sequence[bool]
    weight: float = 1


class Outcome(NamedTuple):
    """Something that held or did not. The chance to be fitted is multiplied by `ceiling`."""

    features: Features
    held: bool
    weight: float = 1
    ceiling: float = 1


def fit_choices(choices: Sequence[Choice], penalty: float = 1, *, scaled: bool = True) -> dict[str, float]:
    """Fit a conditional logit. With `scaled`, the L2 `penalty` is on features of unit variance."""
    names, table, scales = _table([each for choice in choices for each in choice.options], scaled)
    sizes = [len(choice.options) for choice in choices]
    starts, owners = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    right = np.concatenate([choice.right for choice in choices])
    counts = np.array([choice.weight for choice in choices])

    def loss(weights: _Floats) -> tuple[float, _Floats]:
        scores = table @ weights
        odds = np.exp((scores - np.maximum.reduceat(scores, starts)[owners]).clip(min=-50))
        everyone, winners = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        excess = counts[owners] * odds * (1 / everyone[owners] - right / winners[owners])
        return counts @ np.log(everyone / winners), table.T @ excess

    return _minimised(loss, names, scales, np.full(len(names), penalty))


def fit_outcomes(outcomes: Sequence[Outcome], penalty: float = 1, *, scaled: bool = True) -> dict[str, float]:
    """Fit a logistic regression. A feature named "bias" is not penalised."""
    names, table, scales = _table([each.features for each in outcomes], scaled)
    held, counts, ceilings = (np.array(column, float) for column in list(zip(*outcomes, strict=True))[1:])

    def loss(weights: _Floats) -> tuple[float, _Floats]:
        free = expit(table @ weights).clip(1e-12, 1 - 1e-12)
        chances = free * ceilings
        slopes = counts * (1 - free) * (chances - held) / (1 - chances)
        return -counts @ np.log(np.where(held, chances, 1 - chances)), table.T @ slopes

    return _minimised(loss, names, scales, np.array([penalty * (name != "bias") for name in names]))


def write_weights(path: Path, card: str, models: Mapping[str, Mapping[str, float]]) -> None:
    """`card` says where the weights came from and how well they do, and becomes the opening comment."""
    lines = [f"# {line}".rstrip() for line in card.strip().split("\n")]
    for model, weights in models.items():
        lines += ["", f"[{model}]", *(f"{name} = {weights[name]:.3f}" for name in sorted(weights))]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _table(rows: Sequence[Features], scaled: bool) -> tuple[list[str], _Floats, _Floats]:
    names = sorted({name for row in rows for name, value in row.items() if value})
    table = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    scales = np.where(scaled & (table.std(0) > 1e-9), table.std(0), 1).astype(float)
    return names, table / scales, scales


def _minimised(
    loss: Callable[[_Floats], tuple[float, _Floats]], names: list[str], scales: _Floats, penalties: _Floats
) -> dict[str, float]:
    def penalised(weights: _Floats) -> tuple[float, _Floats]:
        value, slope = loss(weights)
        return value + float(penalties @ weights**2) / 2, slope + penalties * weights

    best = minimize(penalised, np.zeros(len(names)), jac=True, method="BFGS").x
    return dict(zip(names, (best / scales).tolist(), strict=True))
