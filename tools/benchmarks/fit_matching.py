"""Fitting matching/weights.toml: which case a query is about, and whether it is a known one at all."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.logit import Choice, Outcome, fit_choices, fit_outcomes, write_weights
from benchmarks.trials import Pair, Team, Trial, guide_trials, team_names
from caseloop.formats.diagnosis import SURE
from caseloop.formats.weights import Features, chance, score
from caseloop.matching.chances import WEIGHTS, Models, chances_of, kind_of, means_enough, softmax
from caseloop.matching.encoder import Encoder, load_encoder
from caseloop.services.model_hub import DEFAULT_MODEL, download_model, find_model

# The features of each model, by the kind of query and the way of matching. See matching/features.py.
_SIZE = "length brevity"
_MEANING = "cosine words gist opening opening_words"
_WITH_QUESTIONS = "weakest_with_questions strongest_with_questions"
_RANKING = {
    "short_words": f"cosine coverage {_SIZE}",
    "short_meaning": f"{_MEANING} coverage {_SIZE}",
    "practised_words": "cosine coverage question_coverage length practised questions",
    "practised_meaning": f"{_MEANING} question_words question_gist length practised questions",
    "long_words": "cosine repeated length",
}
# Without questions, "phrases" would favour a query that shares nothing, and so let foreign ones in.
_RECOGNISING = {
    "short_words": f"terseness overlap corpus {_SIZE}",
    "short_meaning": f"weakest strongest gist corpus {_SIZE} quotation",
    "practised_words": "terseness coverage question_coverage length questions",
    "practised_meaning": f"{_WITH_QUESTIONS} question_words question_gist length questions phrases quotation",
    "long_words": "cosine coverage repeated",
}
_BY_MEANING = {"gist", "question_gist", "weakest"}
_COLUMNS = "first", "answered", "new_refused", "far_first", "far_cited", "far_answered", "sure", "sure_first"
_PENALTY = 1.0
_GUIDES = 0.125  # their symptoms were cut out of them, so they too would blur the scale
_REWORDED = 0.5  # by words alone these cannot be told from new incidents, so they must not set the scale
# The share of new incidents that a bar refuses. About as large a share of known ones is then answered.
_REFUSED = 0.85
_CARD = f"""\
Written by `python -m benchmarks.refit DATA`. Change the features or the data, and not this file.

Fitted on nine teams' public postmortems, with model-labelled queries and practice questions, and on
public guides, logs and sentences (docs/accuracy.md has the sources). Encoder: {DEFAULT_MODEL}.
Each team was scored by weights fitted without it. "Sure" is the match alone, before the reading's certainty.
"""


class Result(NamedTuple):
    trial: Trial
    first: bool
    cited: bool
    answered: bool
    confidence: float


def refit(data: Path) -> None:
    encoder = default_encoder()
    teams = [Team(data, name, encoder) for name in team_names(data)]
    trials = all_trials(data, teams, encoder)
    models = fit(trials) | _fit_pairs([pair for team in teams for pair in team.pairs()])
    write_weights(WEIGHTS, "\n".join([_CARD, *figures(held_out(trials))]), models)


def default_encoder() -> Encoder:
    if not find_model(DEFAULT_MODEL, Path()):
        download_model(DEFAULT_MODEL, (60, 600))
    files = find_model(DEFAULT_MODEL, Path())
    assert files, "it was just downloaded"
    return load_encoder(files)


def all_trials(data: Path, teams: Sequence[Team], encoder: Encoder) -> list[Trial]:
    """Return the teams' and the guides' trials, each with the encoder and without."""
    trials = [*(trial for team in teams for trial in team.trials()), *guide_trials(data, encoder)]
    return trials + [
        _by_words(trial) for trial in trials if trial.candidates and "gist" in trial.candidates[0]
    ]


def fit(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    models: dict[str, dict[str, float]] = {"bars": {}}
    for name, features in _RANKING.items():
        own = [trial for trial in trials if trial.candidates and _model_of(trial) == name]
        choices = [
            Choice([_only(features, each) for each in trial.candidates], trial.right, trial.weight)
            for trial in own
            if any(trial.right)
        ]
        ranking = models[f"rank_{name}"] = fit_choices(choices, _PENALTY)
        own = [trial for trial in own if name.endswith("words") or means_enough(trial.candidates[0])]
        own = [trial for trial in own if trial.corpus != "partly practised"]
        outcomes = [_outcome(trial, ranking, name) for trial in own]
        recognising = models[f"recognise_{name}"] = fit_outcomes(outcomes, _PENALTY)
        models["bars"][name] = _bar(name, own, [score(each.features, recognising) for each in outcomes])
    return models


def held_out(trials: Sequence[Trial]) -> list[Result]:
    """Return each trial's result under weights that were fitted without its source."""
    results = []
    for source in sorted({trial.source for trial in trials}):
        models = fit([trial for trial in trials if trial.source != source])
        results += [_result(trial, models) for trial in trials if trial.source == source and trial.candidates]
    return results


def figures(results: Sequence[Result]) -> Iterator[str]:
    yield f"{'%':18}" + "  ".join(_COLUMNS)
    for name in list(_RANKING)[:4]:
        own = [r for r in results if r.trial.corpus in ("whole", "practised") and _model_of(r.trial) == name]
        known, far, new = ([r for r in own if r.trial.kind == k] for k in ("query", "query_far", "query_new"))
        shares = (
            [r.first for r in known],
            [r.first and r.answered for r in known],
            [not r.answered for r in new],
            [r.first for r in far],
            [r.cited for r in far],
            [r.first and r.answered for r in far],
            [r.confidence >= SURE for r in known],
            [r.first for r in (*known, *far, *new) if r.confidence >= SURE],
        )
        cells = zip(shares, map(len, _COLUMNS), strict=True)
        yield f"{name:18}" + "  ".join(f"{100 * fmean(marks):{width}.0f}" for marks, width in cells)


def _model_of(trial: Trial) -> str:
    return f"{kind_of(trial.candidates[0])}_{'meaning' if 'gist' in trial.candidates[0] else 'words'}"


def _by_words(trial: Trial) -> Trial:
    """Return the trial as it would be without the encoder, but for a few more unlikely candidates."""
    candidates = [{k: v for k, v in each.items() if k not in _BY_MEANING} for each in trial.candidates]
    return trial._replace(candidates=list(candidates))


def _only(names: str, features: Features) -> Features:
    return {name: features.get(name, 0) for name in names.split()}


def _outcome(trial: Trial, ranking: Features, name: str) -> Outcome:
    """The first candidate is right if the incident is known and its share goes to it."""
    shares = softmax([score(each, ranking) for each in trial.candidates])
    first = shares.index(max(shares))
    features = {**_only(_RECOGNISING[name], trial.candidates[first]), "bias": 1}
    is_reworded = trial.kind in ("query_far", "practice") and name.startswith("short")
    weight = trial.weight * (_REWORDED if is_reworded else _GUIDES if trial.corpus == "guides" else 1)
    return Outcome(features, trial.right[first], weight, 0.999 * shares[first])


def _bar(name: str, trials: Sequence[Trial], scores: Sequence[float]) -> float:
    """Return the score that most new incidents stay under, in whole corpora."""

    new = [
        each
        for trial, each in zip(trials, scores, strict=True)
        if (trial.kind == "query_new" and trial.corpus in ("whole", "practised", "half practised"))
        or (name.startswith("long") and not any(trial.right))
    ]
    return float(np.quantile(new, _REFUSED))


def _result(trial: Trial, models: Models) -> Result:
    found = chances_of(trial.candidates, models)
    order = np.argsort(-np.array(found.shares)).tolist()
    first, cited = trial.right[order[0]], any(trial.right[each] for each in order[:3])
    return Result(trial, first, cited, found.known >= found.bar, chance(found.known) * max(found.shares))


def _fit_pairs(pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    by_words = [Outcome(_only("bias cosine", pair.features), pair.same) for pair in pairs]
    by_meaning = [Outcome(pair.features, pair.same) for pair in pairs if "gist" in pair.features]
    return {"same_words": fit_outcomes(by_words), "same_meaning": fit_outcomes(by_meaning)}
