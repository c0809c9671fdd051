"""Held-out accuracy on the incident sets, by the data's own rules of scoring."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.config.settings import Settings
from caseloop.evaluation.trials import cross_validate, split
from caseloop.formats.case import Case, Query
from caseloop.formats.diagnosis import SURE, Diagnosis
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import read_graph
from caseloop.loop.learning import learn
from caseloop.stages.agent.offline import Agent

FOLDS = 5

_PAIRS = 20  # for each two fields, each way


class HeldOut(NamedTuple):
    """`first` is the top-1 of iteration 1's graphs. `validation` is what the loop itself expected."""

    top1: float
    first: float
    confident: float
    confident_right: float
    validation: float
    iterations: float


def held_out(cases: Sequence[Case], settings: Settings, *, labelled: bool = True) -> HeldOut:
    """Without labels, only the cases whose reports name a cause are tested."""
    labels = {case.id: case.root_causes for case in cases}
    folds = cross_validate(
        cases if labelled else [replace(c, root_causes=()) for c in cases], FOLDS, settings
    )
    last = [trial.diagnosis for fold in folds for trial in fold.trials]
    first = [trial.diagnosis for fold in folds for trial in fold.first]
    if labelled and len(last) != len(cases):
        raise ValueError(f"only {len(last)} of {len(cases)} cases were scored")
    sure = [each for each in last if not each.abstained and each.causes[0].confidence >= SURE]
    top1, before, right = (fmean(_is_right(each, labels) for each in some) for some in (last, first, sure))
    expected, iterations = fmean(f.validation or 0 for f in folds), fmean(f.iterations for f in folds)
    return HeldOut(top1, before, len(sure) / len(last), right, expected, iterations)


def baseline_top1(cases: Sequence[Case]) -> float:
    """On the same folds."""
    from benchmarks.baseline import fit

    right = 0
    for ids in split(cases, FOLDS, Glossary()):
        learnt, tested = ([case for case in cases if (case.id in ids) is out] for out in (False, True))
        predict = fit([case.query for case in learnt], [case.root_causes[0] for case in learnt])
        guesses = predict([case.query for case in tested])
        right += sum(guess in case.root_causes for guess, case in zip(guesses, tested, strict=True))
    return right / len(cases)


def abstentions(learnt: Sequence[Case], foreign: Sequence[Case]) -> float:
    diagnose = _agent(learnt)
    return fmean(diagnose(Query(case.id, case.query)).abstained for case in foreign)


def mismatches_accepted(fields: Sequence[Sequence[Case]]) -> tuple[int, int]:
    """Of unlabelled reports that are each given a query from another field: those accepted, and all."""
    pairs = [
        Case(told.id, told.report, asked.query)
        for reports, queries in permutations(fields, 2)
        for told, asked in zip(reports[:_PAIRS], queries, strict=False)
    ]
    with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as folder:
        results = [learn([case], Path(folder, str(number))) for number, case in enumerate(pairs)]
    return sum(result.summary.decision != "ESCALATE" for result in results), len(pairs)


def _agent(cases: Sequence[Case]) -> Callable[[Query], Diagnosis]:
    with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as folder:
        best = learn(cases, Path(folder)).graph
        assert best, "there is no budget to run out"
        return Agent(read_graph(best)).diagnose


def _is_right(diagnosis: Diagnosis, labels: Mapping[str, tuple[str, ...]]) -> bool:
    """Most of the cases that taught the top cause have this case's label."""
    taught = () if diagnosis.abstained else diagnosis.causes[0].cases
    return 2 * sum(labels[case] == labels[diagnosis.id] for case in taught) > len(taught)
