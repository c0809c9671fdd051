"""The fitted models that rank sentences. Each is a table of weights.toml, and a weighted sum of features."""

from collections.abc import Mapping
from functools import cache
from math import exp, fsum
from pathlib import Path
from typing import NamedTuple

from caseloop.formats.weights import Features, Weights, read_weights, score

NONE = -1  # stands among the sentences' indexes for the answer that none of them is right


class Models(NamedTuple):
    """The reader's fitted models.

    `cause` and `fix` choose a sentence, and `complement` chooses the second sentence of a quote.
    `certainty` gives the log odds that the label or the quote does state the cause.
    """

    cause: Weights
    complement: Weights
    certainty: Weights
    fix: Weights


def weights_file(*, with_answers: bool) -> Path:
    """Return the file of the weights that were fitted with a question-answering model, or without."""
    return Path(__file__).with_name("weights.qa.toml" if with_answers else "weights.toml")


@cache
def shipped_models(*, with_answers: bool = False) -> Models:
    return Models(**read_weights(weights_file(with_answers=with_answers)))


def ranked(options: Mapping[int, Features], weights: Weights) -> dict[int, float]:
    """Return each option's chance of being the one, by a conditional logit, with the likeliest first."""
    scores = {index: score(features, weights) for index, features in options.items()}
    best = max(scores.values(), default=0)
    odds = {index: exp(max(scores[index] - best, -50)) for index in sorted(scores, key=lambda i: -scores[i])}
    total = fsum(odds.values())
    return {index: each / total for index, each in odds.items()}
