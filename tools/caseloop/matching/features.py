"""The named features of a query beside one past case. weights.toml says what each is worth."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from caseloop.matching.asked import Asked
from caseloop.matching.encoder import Encoded
from caseloop.matching.index import Floats
from caseloop.matching.vectors import Meaning

Held = NDArray[np.bool_]  # for each of the query's terms, whether a text has it

_BRIEF = 1500  # bytes; the chance of a stray match falls off in another way below this
_LARGE = 40  # cases; no team that the weights were fitted on has more
_OPENING_WORDS = 150  # a write-up tells what was seen before it tells why
_OPENING_SENTENCES = 6
_LEAST_REPEATED = 4  # terms of a statement
_NEARLY_ALL = 0.8
_NAME_PAIRS = 2  # a run of up to three terms may be only a name
_ENOUGH_PAIRS = 5


def word_features(asked: Asked, rarity: Floats, held: Held, length: float, cases: int) -> dict[str, float]:
    """Return how much of the query a case has word for word. `length` is the case's, in bytes.

    A byte says about as much in Chinese or Japanese as in English, and a term does not.
    """
    features = {
        "coverage": _share(rarity, held),
        "overlap": math.log((1 + held.sum()) / (1 + (~held).sum())),
        "terseness": 1 / len(held),
        "corpus": math.log(min(cases, _LARGE)),
        "length": math.log(max(length / _BRIEF, 1)),
        "brevity": math.log(max(_BRIEF / max(length, _BRIEF / 10), 1)),
    }
    if asked.is_long:  # in a log, the few lines that matter may be there whole
        known = {term for term, is_held in zip(asked.terms, held.tolist(), strict=True) if is_held}
        subjects = (each.subject for each in asked.statements if len(each.subject) >= _LEAST_REPEATED)
        whole = [each for each in subjects if len(each & known) >= _NEARLY_ALL * len(each)]
        features["repeated"] = math.log1p(len(frozenset[str]().union(*whole)))
    return features


def phrase_features(held: Held) -> dict[str, float]:
    """Return how much of the query a case has in the same order. `held` is for `Asked.pairs`.

    Short `phrases` are mostly names, which a new incident shares too. A long `quotation` is mostly an error.
    """
    longest = max((len(list(run)) for is_held, run in groupby(held.tolist()) if is_held), default=0)
    return {"phrases": math.log1p(held.sum()), "quotation": max(min(longest, _ENOUGH_PAIRS) - _NAME_PAIRS, 0)}


def practice_features(questions: int, rarity: Floats, held: Held) -> dict[str, float]:
    """Return how much of the query a case's practice questions have. `rarity` is among all questions."""
    return {
        "practised": float(questions > 0),
        "questions": math.log1p(questions),
        "question_coverage": _share(rarity, held),
    }


def meaning_features(
    query: Encoded, rarity: Floats, told: Sequence[Meaning], practice: Meaning
) -> dict[str, float]:
    """Return how near in meaning the case comes to each word of the query, summed up in several ways.

    A new incident in a known component has a few words that match very well, and the rest do not. So the
    `weakest` words tell whether the incident is known, and the `strongest` ones count against it.
    """
    cosines = [each.word_cosines(query.by_word) for each in told]
    best = np.concatenate(cosines).max(0)
    features = {
        "opening_words": float(cosines[0][:_OPENING_WORDS].max(0).mean()),
        "opening": float(told[0].sentence_cosines(query.sentence[None])[:_OPENING_SENTENCES].max()),
    }
    features |= extremes(best)
    if practice.word_bits:
        asked = practice.word_cosines(query.by_word).max(0)
        features["question_words"] = float(asked.mean())
        best = np.maximum(best, asked)
        features |= {f"{name}_with_questions": value for name, value in extremes(best).items()}
    return features | {"words": float(best @ rarity / rarity.sum())}


def extremes(cosines: NDArray[np.float32]) -> dict[str, float]:
    """Return the means of the lower half and of the top third."""
    ordered = np.sort(cosines)
    return {
        "weakest": float(ordered[: math.ceil(len(ordered) / 2)].mean()),
        "strongest": float(ordered[-max(1, len(ordered) // 3) :].mean()),
    }


def _share(rarity: Floats, held: Held) -> float:
    return float(rarity @ held / (rarity.sum() or 1))
