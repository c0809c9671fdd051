"""Fitting the reader's weights, and measuring them on teams that they were not fitted on.

    python -m benchmarks.fit_reader DATA

DATA holds postmortems/, with a folder for each team and labels.jsonl. The write-ups of written.md count too.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.logit import Choice, Outcome, fit_choices, fit_outcomes, write_weights
from benchmarks.postmortems import Label, read_labels
from caseloop.formats.reading import Reading
from caseloop.formats.weights import Features
from caseloop.reader.cases import read_cases
from caseloop.reader.causes import Causes
from caseloop.reader.features import Account
from caseloop.reader.fixes import deeds_in, fix_options
from caseloop.reader.outline import read_outline
from caseloop.reader.quotes import LONGEST_QUOTE, quotable, quote_of
from caseloop.reader.ranking import NONE, WEIGHTS, Models, ranked
from caseloop.reader.report import account_in, read_report, signs_in
from caseloop.text.terms import Vocabulary

WRITTEN = "model-written"

_PENALTY = 1.0  # on unscaled weights; held-out figures are flat from a half to twice this
_WRITTEN_WEIGHT = 0.5  # a model's write-ups are tidier than people's, so each counts for less
_CERTAIN = 0.88  # with a good match, this certainty gives a sure answer
_FIRSTS = 3  # best sentences of a write-up, each of which teaches what would complete it
_CAUSE, _FIX = re.compile("⟦([^⟧]*)⟧"), re.compile("⟪([^⟫]*)⟫")
_UNFITTED = Models({}, {}, {}, {})

Marks = dict[str, list[bool]]


class Example(NamedTuple):
    label: Label
    text: str
    account: Account
    causes: Causes

    @property
    def weight(self) -> float:
        return _WRITTEN_WEIGHT if self.label.collection == WRITTEN else 1

    def tells(self, *sentences: int) -> bool:
        """Return whether a quote of these sentences would state the cause."""
        quote = " … ".join(quotable(self.account.told[index].text) for index in sentences)
        return self.label.accepts(quote, LONGEST_QUOTE)


def refit(data: Path) -> None:
    """Write reader/weights.toml."""
    examples = read_examples(data)
    real = [each for each in examples if each.label.collection != WRITTEN]
    marks = measure(held_out(examples))
    figures = "\n".join(f"  {name}: {fmean(hits):.1%} of {len(hits)}" for name, hits in marks.items())
    card = (
        "Written by `python -m benchmarks.fit_reader DATA`. reader/features.py defines the features.\n"
        f"Source: {len(real)} postmortems of {len(_teams(examples))} teams, model-labelled, and "
        f"{len(examples) - len(real)} model-written ones in benchmarks/written.md.\n"
        f"Leave-one-team-out, on the teams' postmortems:\n{figures}"
    )
    write_weights(WEIGHTS, card, fit(examples)._asdict())
    print(card)


def read_examples(data: Path) -> list[Example]:
    labels = read_labels(data / "postmortems")
    texts = [
        (label, case.report)
        for team in sorted({label.collection for label in labels})
        for case in read_cases(data / "postmortems" / team)
        for label in labels
        if label.collection == team and label.is_of(case.id)
    ]
    return [_example(label, text) for label, text in (*texts, *_written())]


def fit(examples: Sequence[Example]) -> Models:
    """Return the models. Certainty is fitted on how the ranking does on teams that it has not seen."""
    unseen = {team: _fit_ranking(_without(team, examples)) for team in _teams(examples)}
    ranking = _fit_ranking(examples)
    outcomes = [o for e in examples for o in _outcome(e, unseen.get(e.label.collection, ranking))]
    fixes = [choice for each in examples for choice in _fix_choice(each, ranking)]
    return ranking._replace(
        certainty=fit_outcomes(outcomes, _PENALTY, scaled=False),
        fix=fit_choices(fixes, _PENALTY, scaled=False),
    )


def held_out(examples: Sequence[Example]) -> Iterator[tuple[Label, Reading]]:
    """Yield each team's readings, by models that were fitted without that team."""
    for team in _teams(examples):
        models = fit(_without(team, examples))
        own = (each for each in examples if each.label.collection == team)
        yield from ((each.label, read_report(each.text, models=models)) for each in own)


def measure(readings: Iterable[tuple[Label, Reading]]) -> Marks:
    marks: Marks = defaultdict(list)
    for label, reading in readings:
        first = next(iter(reading.causes), None)
        named = bool(first and label.accepts(first.label))
        told = named or bool(first and label.accepts(quote_of(first, reading.sentences), LONGEST_QUOTE))
        is_certain = bool(first and not first.doubtful and first.certainty >= _CERTAIN)
        if label.cause_keys:
            marks["the label or the quote tells the cause"].append(told)
            marks["the first label names it"].append(named)
            marks["one of the first two labels does"].append(
                any(label.accepts(c.label) for c in reading.causes[:2])
            )
            marks["it is not doubtful"].append(reading.names_cause)
            marks[f"its certainty is {_CERTAIN} or more"].append(is_certain)
        else:
            marks["a write-up with no cause gets none, or a doubtful one"].append(not reading.names_cause)
        marks["told, when so certain"] += [told] * is_certain
        if label.fix_keys:
            marks["the first fix worked"].append(any(label.is_fix(fix.label) for fix in reading.fixes[:1]))
    return dict(sorted(marks.items()))


def _fit_ranking(examples: Sequence[Example]) -> Models:
    choices = [choice for each in examples for choice in _cause_choice(each)]
    models = _UNFITTED._replace(cause=fit_choices(choices, _PENALTY, scaled=False))
    choices = [choice for each in examples for choice in _complement_choices(each, models)]
    return models._replace(complement=fit_choices(choices, _PENALTY, scaled=False))


def _cause_choice(example: Example) -> Iterator[Choice]:
    options = example.causes.options
    right = [i for i in options if i != NONE and example.tells(i)] if example.label.cause_keys else [NONE]
    return _choice(options, right, example.weight)


def _complement_choices(example: Example, models: Models) -> Iterator[Choice]:
    """Yield a choice for each likely first sentence that would not tell the cause alone."""
    chances = ranked(example.causes.options, models.cause)
    for first in islice((index for index in chances if index != NONE), _FIRSTS):
        if not example.tells(first):
            options = example.causes.complements(first, chances)
            right = [index for index in options if example.tells(first, index)]
            yield from _choice(options, right, example.weight)


def _outcome(example: Example, models: Models) -> Iterator[Outcome]:
    causes = example.causes.using(models)
    for cause in causes.choose()[0][:1]:
        if cause.certainty < 1:
            evidence = causes.evidence(cause.quote, ranked(causes.options, models.cause))
            yield Outcome(
                evidence, example.label.accepts(cause.label) or example.tells(*cause.quote), example.weight
            )


def _fix_choice(example: Example, models: Models) -> Iterator[Choice]:
    cause = next((each.sentence for each in example.causes.using(models).choose()[0]), None)
    deeds = deeds_in(example.account)
    right = (
        [i for i, deed in deeds.items() if example.label.is_fix(deed.label)]
        if example.label.fix_keys
        else [NONE]
    )
    return _choice(fix_options(example.account, deeds, cause), right, example.weight)


def _choice(options: Mapping[int, Features], right: Sequence[int], weight: float) -> Iterator[Choice]:
    """Yield nothing if no option is right, as there is then nothing to learn."""
    if right:
        yield Choice(list(options.values()), [index in right for index in options], weight)


def _example(label: Label, text: str) -> Example:
    account = account_in(read_outline(text).lines, Vocabulary())
    return Example(label, text, account, Causes(account, signs_in(account)[1], _UNFITTED))


def _written() -> Iterator[tuple[Label, str]]:
    _, *texts = Path(__file__).with_name("written.md").read_text(encoding="utf-8").split("\n%%\n")
    for number, text in enumerate(texts):
        causes, fixes = (
            [" ".join(key.lower().split()) for key in marks.findall(text)] for marks in (_CAUSE, _FIX)
        )
        yield Label(WRITTEN, str(number), [causes] if causes else [], fixes), re.sub("[⟦⟧⟪⟫]", "", text)


def _teams(examples: Iterable[Example]) -> list[str]:
    return sorted({each.label.collection for each in examples} - {WRITTEN})


def _without(team: str, examples: Iterable[Example]) -> list[Example]:
    return [each for each in examples if each.label.collection != team]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit_reader", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds postmortems/")
    refit(parser.parse_args().data)
