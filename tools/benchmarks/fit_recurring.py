"""Fitting memory/weights.toml: whether two incidents are the same problem again."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.logit import Outcome, fit_outcomes, write_weights
from caseloop.formats.graph import Graph
from caseloop.formats.weights import Weights
from caseloop.matching.encoder import Encoder, load_encoder
from caseloop.matching.topology import Topology
from caseloop.memory.recurring import Recurring
from caseloop.memory.resemblance import WEIGHTS
from caseloop.reader.cases import read_cases
from caseloop.services.model_hub import DEFAULT_MODEL, download_model, find_model
from caseloop.stages.augment.offline import augment
from caseloop.text.terms import Vocabulary

_FEATURES = {"words": "bias words words_margin", "meaning": "bias words words_margin gist_margin"}
_PENALTY = 3.0
_SHIFTS = np.arange(0, 4, 0.1)  # of the log-odds; true pairs are rare, so the best bar is below even odds
_SMOOTHING = 5  # neighbouring bars whose figures are averaged, since a few pairs make each of them noisy
_CARD = f"""\
Written by `python -m benchmarks.refit DATA`. Change the features or the data, and not this file.

Fitted on public postmortems with model-labelled recurrences (docs/accuracy.md names the sources).
The encoder is {DEFAULT_MODEL}. The bias includes the bar, so a score above zero suggests a group.
The figures count pairs of cases in one group. Each team was scored by weights and a bar fitted without it.
"""


class _Label(msgspec.Struct):
    collection: str
    file: str
    theme: str | None = None


class Team:
    """A team's incidents, and the pairs of them that are labelled as one problem."""

    def __init__(self, topology: Topology, themes: dict[str, str | None], encoder: Encoder | None) -> None:
        self._recurring = Recurring(topology, Vocabulary(), encoder)
        cases = self._recurring.cases
        theme = {case: themes.get(topology.records[case][0].source) for case in cases}
        self._same = {(a, b) for a, b in combinations(cases, 2) if theme[a] and theme[a] == theme[b]}

    def outcomes(self, names: Sequence[str]) -> list[Outcome]:
        cases = self._recurring.cases
        ones, others = zip(*combinations(range(len(cases)), 2), strict=True)
        features = self._recurring.resemblance.features(ones, others)
        return [
            Outcome({name: features[name][n] for name in names}, (cases[a], cases[b]) in self._same)
            for n, (a, b) in enumerate(zip(ones, others, strict=True))
        ]

    def counts(self, weights: Weights) -> tuple[int, int, int]:
        """Return the pairs that are right, that are given, and that are wanted."""
        groups = self._recurring.groups(weights=weights)
        given = {pair for group in groups for pair in combinations(group.cases, 2)}
        return len(given & self._same), len(given), len(self._same)


def refit(data: Path) -> None:
    if not find_model(DEFAULT_MODEL, Path()):
        download_model(DEFAULT_MODEL, (60, 600))
    files = find_model(DEFAULT_MODEL, Path())
    assert files, "it was just downloaded"
    folder = data / "postmortems"
    themes: dict[str, dict[str, str | None]] = {}
    for label in msgspec.json.Decoder(_Label).decode_lines((folder / "labels.jsonl").read_bytes()):
        themes.setdefault(label.collection, {})[label.file] = label.theme
    graphs = {name: augment(read_cases(folder / name), Graph()).graph for name in themes}
    models, lines = {}, [_CARD]
    for model, encoder in (("words", None), ("meaning", load_encoder(files))):
        teams = [Team(Topology(x.entities, x.relations), themes[name], encoder) for name, x in graphs.items()]
        models[model] = fit(teams, model)
        held_out = (team.counts(fit([x for x in teams if x is not team], model)) for team in teams)
        right, given, wanted = map(sum, zip(*held_out, strict=True))
        lines.append(
            f"{model}: F1 {200 * right / (given + wanted):.1f}%, precision {100 * right / given:.1f}% "
            f"({right} right of {given} given, {wanted} wanted, {len(teams)} teams)"
        )
    write_weights(WEIGHTS, "\n".join(lines), models)


def fit(teams: Sequence[Team], model: str) -> dict[str, float]:
    """Fit the chance of a pair, and then the bar at which whole groups do best.

    In choosing the bar, a wrong pair counts twice as much as a missed one, since it wastes a review.
    """
    names = _FEATURES[model].split()
    weights = fit_outcomes([each for team in teams for each in team.outcomes(names)], _PENALTY)
    shifted = [weights | {"bias": weights["bias"] + shift} for shift in _SHIFTS]
    right, given, wanted = np.array([[team.counts(each) for team in teams] for each in shifted]).sum(1).T
    merit = np.convolve(right / (given + wanted / 2), np.ones(_SMOOTHING), "same")
    return shifted[int(merit.argmax())]
