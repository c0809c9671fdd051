"""Choosing and weighing indicators: a sparse softmax regression, grown a few features at a time."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import numpy as np
from scipy import optimize, sparse

from caseloop.formats.graph import BankedCase
from caseloop.matching.likeness import NO_CAUSE
from caseloop.matching.observations import Observer
from caseloop.matching.threads import one_thread
from caseloop.stages.augment.fitting.examples import Example, Feature, Weighted
from caseloop.stages.augment.fitting.features import (
    Candidates,
    Column,
    Floats,
    best_splits,
    indicator_matrix,
    split,
)

_ROUNDS = 3
_PHRASES_EACH_ROUND = 7
_SPLITS_EACH_ROUND = 2
_RIDGE = 0.15
_ABSENCE = 5.0  # times the ridge: any foreign query lacks a phrase too, so what was seen should decide
_CAUTION = 1.0  # added to a candidate's curvature, so that a rare one must earn its place
_LEAST_GAIN = 0.02
_LEAST_WEIGHT = 0.05
_CORRECTION = 1.0  # how much more a case counts for each wrong diagnosis that it got
_UNOPPOSED = 10.0  # and when no banked case speaks for the rival
_IMPOSSIBLE = -1e4


class _Problem:
    """One row for each cause of each example. The causes that are not fitted count as one fixed rival."""

    def __init__(self, examples: Sequence[Example], causes: Sequence[str]) -> None:
        index = {cause: number for number, cause in enumerate(causes)}
        rows = [(example, cause) for example in examples for cause in example.case.causes]
        self.examples = [example for example, _ in rows]
        self.offsets = np.zeros((len(rows), len(causes) + 2))
        self.likeness = np.zeros_like(self.offsets)
        self.truth = np.array([index.get(cause, len(causes)) for _, cause in rows])
        for row, (example, cause) in enumerate(rows):
            own, scores = example.case.causes, example.scores
            fixed = [score for other, score in scores.items() if other not in index and other not in own]
            for other in scores.keys() & index.keys():
                self.offsets[row, index[other]] = scores[other]
                self.likeness[row, index[other]] = example.likeness.get(other, 0)
            self.offsets[row, [index[other] for other in own if other != cause and other in index]] = (
                _IMPOSSIBLE
            )
            self.offsets[row, -2] = _IMPOSSIBLE if cause in index else scores.get(cause, 0)
            self.offsets[row, -1] = np.logaddexp.reduce([NO_CAUSE, *fixed])
        self.importance = _importance(self.examples)
        self.scale = 1.0  # of the likeness; each solution sets it

    def solve(self, terms: Sequence[tuple[Column, int]], start: Floats) -> tuple[Floats, Floats]:
        """Return the weights of (feature, cause) terms, and the probabilities that they give."""
        height, width = self.offsets.shape
        design = indicator_matrix([column.rows * width + cause for column, cause in terms], height * width)
        spread = sparse.csr_array(design.T)
        rows = np.arange(height)
        ridge = _RIDGE * np.array([_ABSENCE if column.feature.absent else 1 for column, _ in terms])

        def probabilities(point: Floats) -> Floats:
            scores = self.offsets + point[-1] * self.likeness + (spread @ point[:-1]).reshape(height, width)
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
            return np.asarray(scores / scores.sum(axis=1, keepdims=True))

        def loss(point: Floats) -> tuple[float, Floats]:
            found, weights = probabilities(point), point[:-1]
            residual = self.residual(found)
            log_loss = -(self.importance * np.log(found[rows, self.truth] + 1e-300)).sum()
            gradient = np.append(
                ridge * weights - design @ residual.ravel(), -(residual * self.likeness).sum()
            )
            return log_loss + (ridge * weights**2).sum() / 2, gradient

        bounds = [*((0 if column.feature.absent else None, None) for column, _ in terms), (0, 1)]
        with one_thread():
            best = optimize.minimize(
                loss,
                np.append(start, self.scale),
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                options={"maxiter": 100, "ftol": 1e-6},
            ).x
        self.scale = float(best[-1])
        return best[:-1], probabilities(best)

    def residual(self, chances: Floats) -> Floats:
        residual = -chances
        residual[np.arange(len(chances)), self.truth] += 1
        return residual * self.importance[:, None]


def fit(
    examples: Sequence[Example],
    room: Mapping[str, int],
    observer: Observer,
    is_free: Callable[[Feature, str], bool],
) -> tuple[list[Weighted], float]:
    """Return at most `room[cause]` indicators for each cause, and what likeness is worth beside them."""
    causes = list(room)
    problem = _Problem(examples, causes)
    sizes = Counter(cause for example in examples for cause in example.case.causes)
    singular = [
        bool(e.case.corrections) or min(sizes[c] for c in e.case.causes) < 2 for e in problem.examples
    ]
    candidates = Candidates(problem.examples, singular, observer)
    terms: list[tuple[Column, int]] = []
    tried: set[tuple[Feature, int]] = set()
    weights, chances = problem.solve(terms, np.zeros(0))
    for _ in range(_ROUNDS):
        fresh = _proposals(problem, candidates, chances, tried)
        fresh = [(column, cause) for column, cause in fresh if is_free(column.feature, causes[cause])]
        if not fresh:
            break
        terms += fresh
        weights, chances = problem.solve(terms, np.concatenate([weights, np.zeros(len(fresh))]))
    for slack in (5, 0):
        kept = _strongest(terms, weights, [room[cause] + slack for cause in causes])
        terms = [terms[index] for index in kept]
        weights, _ = problem.solve(terms, weights[kept])
    found = [
        Weighted(column.feature, causes[cause], round(float(weight), 2), *_instance(problem, column, cause))
        for (column, cause), weight in zip(terms, weights, strict=True)
        if abs(weight) >= _LEAST_WEIGHT
    ]
    order = {cause: number for number, cause in enumerate(causes)}
    return sorted(found, key=lambda each: (order[each.cause], -each.weight)), round(problem.scale, 2)


def _importance(examples: Sequence[Example]) -> Floats:
    """Return each example's weight. A missed case counts more, unless another answer shares its query."""
    answers: dict[str, set[tuple[str, ...]]] = {}
    for example in examples:
        answers.setdefault(example.case.query, set()).add(example.case.causes)
    taught = {cause for example in examples for cause in example.case.causes}

    def stress(case: BankedCase) -> float:
        if case.query and len(answers[case.query]) > 1:
            return 0
        return _CORRECTION * len(case.corrections) + _UNOPPOSED * (not taught.issuperset(case.rivals))

    return np.array([1 + stress(example.case) for example in examples])


def _proposals(
    problem: _Problem, candidates: Candidates, chances: Floats, tried: set[tuple[Feature, int]]
) -> list[tuple[Column, int]]:
    """Return, for each cause, the features that would gain most from one Newton step."""
    residual = problem.residual(chances)[:, :-2]
    curvature = (chances * (1 - chances) * problem.importance[:, None])[:, :-2]
    splits: dict[int, list[tuple[float, int, float]]] = {}
    for number, scale in enumerate(candidates.scales):
        for cause, gain, threshold in best_splits(scale, residual, curvature, _CAUTION):
            splits.setdefault(cause, []).append((gain, number, threshold))
    found: list[tuple[Column, int]] = []
    for cause in range(residual.shape[1]):
        pull = candidates.matrix @ residual[:, cause]
        gains = pull**2 / (candidates.matrix @ curvature[:, cause] + _CAUTION)
        gains[candidates.is_absence(np.arange(len(gains))) & (pull < 0)] = 0
        hopeful = np.flatnonzero(gains > _LEAST_GAIN)
        best = hopeful[np.argsort(-gains[hopeful].round(9), kind="stable")]
        columns = (column for index in best if (column := candidates.column(int(index))))
        chosen = list(islice((c for c in columns if (c.feature, cause) not in tried), _PHRASES_EACH_ROUND))
        for gain, number, threshold in sorted(splits.get(cause, ()), reverse=True)[:_SPLITS_EACH_ROUND]:
            if gain > max(_LEAST_GAIN, gains.max(initial=0) / 4):
                chosen += [
                    c for c in split(candidates.scales[number], threshold) if (c.feature, cause) not in tried
                ]
        tried.update((column.feature, cause) for column in chosen)
        found += [(column, cause) for column in chosen]
    return found


def _strongest(terms: Sequence[tuple[Column, int]], weights: Floats, room: Sequence[int]) -> list[int]:
    left, kept = list(room), []
    for index in np.argsort(-np.abs(weights).round(6), kind="stable"):
        cause = terms[index][1]
        if left[cause] > 0 and abs(weights[index]) >= _LEAST_WEIGHT:
            left[cause] -= 1
            kept.append(int(index))
    return sorted(kept)


def _instance(problem: _Problem, column: Column, cause: int) -> tuple[str, str]:
    """Return a case and a line that show the feature, of this cause if possible.

    An absence cites a presence.
    """
    feature = column.feature
    if feature.absent:
        example = next(each for each in problem.examples if feature.key in each.seen.phrases)
    else:
        own = column.rows[problem.truth[column.rows] == cause]
        example = problem.examples[own[0] if len(own) else column.rows[0]]
    if feature.side:
        return example.case.id, example.seen.readings[frozenset(feature.key.split(" "))][0].statement.text
    return example.case.id, example.seen.phrases[feature.key].text
