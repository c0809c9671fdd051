"""Fitting the reader's weights, and measuring them on teams that they were not fitted on.

The data holds postmortems/, with a folder for each team and labels.jsonl. Those of written.md count too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.logit import Choice, Outcome, fit_choices, fit_outcomes, write_weights
from benchmarks.postmortems import Label, read_labels
from caseloop.formats.reading import Reading
from caseloop.formats.weights import Features
from caseloop.reader.account import Account
from caseloop.reader.cases import read_cases
from caseloop.reader.causes import Causes
from caseloop.reader.corpus import without_template
from caseloop.reader.features import Answerer, Describer
from caseloop.reader.fixes import deeds_in, fix_options
from caseloop.reader.labels import topics
from caseloop.reader.outline import read_outline
from caseloop.reader.quotes import LONGEST_QUOTE, quotable, quote_of
from caseloop.reader.ranking import NONE, Models, ranked, weights_file
from caseloop.reader.report import may_be_english, read_report, signs_in
from caseloop.text.terms import Vocabulary

WRITTEN = "model-written"

_PENALTY = 0.7  # on unscaled weights; held-out figures are flat from 0.4 to 2
_SUMMARY_WEIGHT = 0.5  # likeness to a summary favours long sentences, so it counts for less than the keys
_CERTAIN = 0.88  # with a good match, this certainty gives a sure answer
_FIRSTS = 3  # best sentences of a write-up, each of which teaches what would complete it
_CAUSE, _FIX = re.compile("⟦([^⟧]*)⟧"), re.compile("⟪([^⟫]*)⟫")
_UNFITTED = Models({}, {}, {}, {})

Marks = dict[str, list[bool]]


class Example(NamedTuple):
    label: Label
    text: str
    describer: Describer
    causes: Causes

    def tells(self, *sentences: int) -> bool:
        """Return whether a quote of these sentences would state the cause."""
        quote = " … ".join(quotable(self.describer.account.told[index].text) for index in sentences)
        return self.label.accepts(quote, LONGEST_QUOTE)


def refit(data: Path, answerer: Answerer | None = None) -> None:
    """Write the reader's weights, for use with the `answerer` or with none."""
    examples = read_examples(data, answerer)
    real = [each for each in examples if each.label.collection != WRITTEN]
    marks = measure(held_out(examples, answerer))
    figures = "\n".join(f"  {name}: {fmean(hits):.1%} of {len(hits)}" for name, hits in marks.items())
    card = (
        "Written by `python -m benchmarks.refit DATA`. reader/features.py defines the features.\n"
        f"Source: {len(real)} postmortems of {len(_teams(examples))} teams, model-labelled, and "
        f"{len(examples) - len(real)} model-written ones in benchmarks/written.md.\n"
        f"Leave-one-team-out, on the teams' postmortems:\n{figures}"
    )
    write_weights(weights_file(with_answers=bool(answerer)), card, fit(examples)._asdict())
    print(card)


def read_examples(data: Path, answerer: Answerer | None = None) -> list[Example]:
    labels = read_labels(data / "postmortems")
    texts = [
        (label, case.report)
        for team in sorted({label.collection for label in labels})
        for case in read_cases(data / "postmortems" / team)
        for label in labels
        if label.collection == team and label.is_of(case.id)
    ]
    texts += [(label, text) for label, text in _written() if not answerer or may_be_english(text)]
    return [_example(label, text, answerer) for label, text in texts]


def fit(examples: Sequence[Example]) -> Models:
    """Return the models. Certainty is fitted on how the ranking does on teams that it has not seen."""
    unseen = {team: _fit_ranking(_without(team, examples)) for team in _teams(examples)}
    ranking = _fit_ranking(examples)
    outcomes = [o for e in examples for o in _outcome(e, unseen.get(e.label.collection, ranking))]
    fixes = [choice for each in examples for choice in _fix_choices(each, ranking)]
    return ranking._replace(
        certainty=fit_outcomes(outcomes, _PENALTY, scaled=False),
        fix=fit_choices(fixes, _PENALTY, scaled=False),
    )


def held_out(examples: Sequence[Example], answerer: Answerer | None) -> Iterator[tuple[Label, Reading]]:
    """Yield each team's readings, by models that were fitted without that team."""
    for team in _teams(examples):
        models = fit(_without(team, examples))
        own = {each.label.file: each for each in examples if each.label.collection == team}
        readings = without_template(
            {file: read_report(each.text, models=models, answerer=answerer) for file, each in own.items()}
        )
        yield from ((own[file].label, reading) for file, reading in readings.items())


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
    """Yield the sentences that have the label's keys, and then the one that is most like its summary."""
    options, account = example.causes.options, example.describer.account
    sentences = [index for index in options if index != NONE]
    yield from _choice(
        options, list(filter(example.tells, sentences)) if example.label.cause_keys else [NONE]
    )
    if example.label.cause and sentences:
        summary, terms = topics(example.label.cause, account.vocabulary), account.terms
        likest = max(sentences, key=lambda index: len(terms[index] & summary) / sqrt(len(terms[index]) + 8))
        yield from _choice(options, [likest], _SUMMARY_WEIGHT)


def _complement_choices(example: Example, models: Models) -> Iterator[Choice]:
    """Yield a choice for each likely first sentence that would not tell the cause alone."""
    chances = ranked(example.causes.options, models.cause)
    for first in islice((index for index in chances if index != NONE), _FIRSTS):
        if not example.tells(first):
            options = example.causes.complements(first, chances)
            right = [index for index in options if example.tells(first, index)]
            yield from _choice(options, right)


def _outcome(example: Example, models: Models) -> Iterator[Outcome]:
    for cause in example.causes.choose(models)[0][:1]:
        if cause.certainty < 1:
            evidence = example.describer.as_quote(cause.quote, ranked(example.causes.options, models.cause))
            yield Outcome(evidence, example.label.accepts(cause.label) or example.tells(*cause.quote))


def _fix_choices(example: Example, models: Models) -> Iterator[Choice]:
    """Yield a choice for each telling of the fix, so that the easiest is not the only one to teach."""
    cause = next((each.sentence for each in example.causes.choose(models)[0]), None)
    deeds = deeds_in(example.describer.account)
    right = (
        [i for i, deed in deeds.items() if example.label.is_fix(deed.label)]
        if example.label.fix_keys
        else [NONE]
    )
    options = fix_options(example.describer, deeds, cause)
    for index in right:
        rivals = {i: features for i, features in options.items() if i == index or i not in right}
        yield from _choice(rivals, [index], 1 / len(right))


def _choice(options: Mapping[int, Features], right: Sequence[int], weight: float = 1) -> Iterator[Choice]:
    """Yield nothing if no option is right, as there is then nothing to learn."""
    if right:
        yield Choice(list(options.values()), [index in right for index in options], weight)


def _example(label: Label, text: str, answerer: Answerer | None) -> Example:
    describer = Describer(Account(read_outline(text).lines, Vocabulary()), answerer)
    return Example(label, text, describer, Causes(describer, signs_in(describer.account)[1]))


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
