"""What trials add up to. An abstention is never right."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import msgspec

from caseloop.evaluation.trials import Trial
from caseloop.formats.diagnosis import SURE

FORMAT_VERSION = 1

_EDGES = (0, 0.5, SURE, 0.95, 1)
_CONFUSIONS = 10


class Band(msgspec.Struct, frozen=True):
    """The answers whose confidence is from `low` to below `high`, their mean of it, and the share right."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


class Confusion(msgspec.Struct, frozen=True):
    expected: str
    diagnosed: str
    count: int
    cases: tuple[str, ...]


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """Each float is a share. The tuples of text are ids of cases."""

    format_version: int = FORMAT_VERSION
    cases: int
    top1: float
    top3: float
    abstained: float
    confident: float
    confident_accuracy: float | None
    calibration_error: float | None
    calibration: tuple[Band, ...]
    confusions: tuple[Confusion, ...]
    top1_first_iteration: float | None = None
    unknown_cause: tuple[str, ...]
    learnt_from: tuple[str, ...]
    same_query: tuple[str, ...]
    not_scored: tuple[str, ...]


def add_up(trials: Sequence[Trial], not_scored: Sequence[str] = (), first: Sequence[Trial] = ()) -> Figures:
    """Return the figures of one or more trials. `first` are the same cases on the graphs of iteration 1."""
    answers = [trial for trial in trials if not trial.diagnosis.abstained and trial.diagnosis.causes]
    sure = [trial for trial in answers if _confidence(trial) >= SURE]
    bands = tuple(filter(None, (_band(answers, low, high) for low, high in pairwise(_EDGES))))
    error = sum(band.count * abs(band.confidence - band.accuracy) for band in bands)
    return Figures(
        cases=len(trials),
        top1=_accuracy(trials),
        top3=_accuracy(trials, 3),
        abstained=round(1 - len(answers) / len(trials), 4),
        confident=round(len(sure) / len(trials), 4),
        confident_accuracy=_accuracy(sure) if sure else None,
        calibration_error=round(error / len(answers), 4) if answers else None,
        calibration=bands,
        confusions=_confusions(answers),
        top1_first_iteration=_accuracy(first) if first else None,
        unknown_cause=tuple(trial.diagnosis.id for trial in trials if not trial.known),
        learnt_from=tuple(trial.diagnosis.id for trial in trials if trial.learnt),
        same_query=tuple(trial.diagnosis.id for trial in trials if trial.twin),
        not_scored=tuple(not_scored),
    )


def _is_right(trial: Trial, depth: int = 1) -> bool:
    ranked = {cause.label.casefold() for cause in trial.diagnosis.causes[:depth]}
    return not trial.diagnosis.abstained and any(label.casefold() in ranked for label in trial.expected)


def _accuracy(trials: Sequence[Trial], depth: int = 1) -> float:
    return round(fmean(_is_right(trial, depth) for trial in trials), 4)


def _confidence(trial: Trial) -> float:
    return trial.diagnosis.causes[0].confidence


def _band(answers: Sequence[Trial], low: float, high: float) -> Band | None:
    inside = [each for each in answers if low <= _confidence(each) < high or _confidence(each) == high == 1]
    if not inside:
        return None
    return Band(low, high, len(inside), round(fmean(map(_confidence, inside)), 4), _accuracy(inside))


def _confusions(answers: Sequence[Trial]) -> tuple[Confusion, ...]:
    cases: dict[tuple[str, str], list[str]] = {}
    for trial in sorted(answers, key=lambda trial: trial.diagnosis.id):
        if not _is_right(trial):
            pair = " + ".join(trial.expected), trial.diagnosis.causes[0].label
            cases.setdefault(pair, []).append(trial.diagnosis.id)
    counts = Counter({pair: len(ids) for pair, ids in cases.items()})
    return tuple(
        Confusion(*pair, count, tuple(cases[pair])) for pair, count in counts.most_common(_CONFUSIONS)
    )
