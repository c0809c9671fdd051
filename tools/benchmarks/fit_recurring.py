"""Fitting memory/weights.toml: how alike incidents must be to be suggested as one problem."""

from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from benchmarks.logit import write_weights
from caseloop.formats.graph import Graph
from caseloop.matching.topology import Topology
from caseloop.memory.recurring import WEIGHTS, Recurring
from caseloop.reader.cases import read_cases
from caseloop.stages.augment.offline import augment
from caseloop.text.terms import Vocabulary

_BARS = np.arange(0.05, 0.3, 0.005)
_SMOOTHING = 5  # neighbouring bars whose figures are averaged, since a few pairs make each of them noisy
_CARD = """\
Written by `python -m benchmarks.refit DATA`. Change the features or the data, and not this file.

Fitted on public postmortems with model-labelled recurrences (docs/accuracy.md names the sources).
The figures count pairs of cases in one group. Each team was scored by a bar that was fitted without it.
"""


class _Label(msgspec.Struct):
    collection: str
    file: str
    theme: str | None = None


def refit(data: Path) -> None:
    folder = data / "postmortems"
    themes: dict[str, dict[str, str | None]] = {}
    for label in msgspec.json.Decoder(_Label).decode_lines((folder / "labels.jsonl").read_bytes()):
        themes.setdefault(label.collection, {})[label.file] = label.theme
    teams = [_counts(folder / name, own) for name, own in themes.items()]
    everyone = np.sum(teams, 0)
    right, given, wanted = np.sum([team[_best(everyone - team)] for team in teams], 0)
    figures = (
        f"F1 {200 * right / (given + wanted):.1f}%, precision {100 * right / given:.1f}% "
        f"({right} right of {given} given, {wanted} wanted, {len(teams)} teams)"
    )
    write_weights(WEIGHTS, f"{_CARD}\n{figures}", {"groups": {"bar": _BARS[_best(everyone)]}})


def _counts(folder: Path, themes: dict[str, str | None]) -> NDArray[np.intp]:
    """Return, for each bar, how many of a team's pairs are right, are given, and are wanted."""
    graph = augment(read_cases(folder), Graph()).graph
    topology = Topology(graph.entities, graph.relations)
    recurring = Recurring(topology, Vocabulary())
    theme = {case: themes.get(record.source) for case, (record, _) in topology.records.items()}
    same = {(a, b) for a, b in combinations(recurring.cases, 2) if theme[a] and theme[a] == theme[b]}
    found = (
        {x for group in recurring.groups(bar=bar) for x in combinations(group.cases, 2)} for bar in _BARS
    )
    return np.array([(len(given & same), len(given), len(same)) for given in found])


def _best(counts: NDArray[np.intp]) -> int:
    """Return the best bar's place. A wrong pair counts twice as much as a missed one, wasting a review."""
    right, given, wanted = counts.T
    return int(np.convolve(right / (given + wanted / 2), np.ones(_SMOOTHING), "same").argmax())
