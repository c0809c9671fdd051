"""Fits the reader's weights to labelled postmortems, and prints them as text/tables/traits.toml has them.

Each FOLDER holds a labels.jsonl, and a subfolder for each of its collections. The fit is a conditional
logit: it raises the chance that a write-up's best sentence is a right one. An L1 penalty keeps few traits.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.postmortems import Label
from caseloop.matching.index import Floats
from caseloop.reader.cases import read_cases
from caseloop.reader.fixes import attempts_in, in_story
from caseloop.reader.narrative import Traits
from caseloop.reader.outline import read_outline
from caseloop.reader.report import parse, read_report
from caseloop.text.terms import Vocabulary

Choice = list[tuple[Traits, float]]  # a write-up's sentences, each with how right it is

_RULES = "rules"  # a cause's score before its story is weighed. The rest are scaled to it.
_L1, _L2 = 2.0, 3.0
_LEAST = 0.15
_UNQUOTED = 0.1  # how right a sentence is that has the cause's words, where the label quotes others


def choices(folder: Path) -> Iterator[tuple[Choice, Choice]]:
    """Of the cause and of the fix."""
    labels = msgspec.json.Decoder(Label).decode_lines((folder / "labels.jsonl").read_bytes())
    vocabulary = Vocabulary()
    for name in sorted({label.collection for label in labels}):
        for case in read_cases(folder / name):
            own = (each for each in labels if each.collection == name and each.is_of(case.id))
            if not (label := next(own, None)) or not label.cause_keys:
                continue
            parsed = parse(read_outline(case.report).lines, vocabulary)
            scores, causes = parsed.ranking.scores(), list(read_report(case.report, vocabulary).causes)
            cause = [
                (traits | {_RULES: scores[i] / 3}, _credit(label, parsed.told[i].text, names[0]))
                for i, traits in parsed.ranking.traits()
                if (names := parsed.ranking.names(i))
            ]
            attempts = list(attempts_in(parsed.body, causes, vocabulary))
            fix = [
                (traits, float(any(key in each.label.lower() for key in label.fix_keys or ())))
                for each, traits in in_story(parsed.body, causes, attempts, vocabulary)
            ]
            yield cause, fix


def _credit(label: Label, sentence: str, name: str) -> float:
    is_quoted = not label.cause_quotes or any(each.lower() in sentence.lower() for each in label.cause_quotes)
    return label.accepts(name) * (1 if is_quoted else _UNQUOTED)


def fit(given: Sequence[Choice]) -> dict[str, float]:
    given = [each for each in given if any(credit for _, credit in each)]
    table = DictVectorizer()
    rows = table.fit_transform(traits for each in given for traits, _ in each)
    credits = np.array([credit for each in given for _, credit in each])
    owners = np.repeat(np.arange(len(given)), list(map(len, given)))
    penalised = np.array(table.feature_names_) != _RULES

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, size = np.exp(rows @ weights), np.sqrt(weights**2 + 1e-4)
        total, right = np.bincount(owners, odds), np.bincount(owners, odds * credits)
        slope = rows.T @ (odds / total[owners] - odds * credits / right[owners])
        penalty = penalised @ (_L1 * size + _L2 / 2 * weights**2)
        return np.log(total / right).sum() + penalty, slope + penalised * weights * (_L1 / size + _L2)

    best = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    weights = dict(zip(table.feature_names_, best, strict=True))
    scale = 3 / weights.pop(_RULES, 3)
    return {name: round(weight * scale, 1) for name, weight in weights.items() if abs(weight) >= _LEAST}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.traits", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="+")
    found = [each for folder in parser.parse_args().folder for each in choices(folder)]
    for name, given in zip(("cause", "fix"), zip(*found, strict=True), strict=True):
        ranked = sorted(fit(given).items(), key=lambda each: -each[1])
        print(f"[{name}]", *(f"{trait} = {weight}" for trait, weight in ranked), "", sep="\n")


if __name__ == "__main__":
    main()
