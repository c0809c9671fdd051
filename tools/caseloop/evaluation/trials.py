"""Putting cases to a graph: a given one, or one learnt from the other folds."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.build.receipts import Spend
from caseloop.config.settings import ENGINE_STAGES, Settings
from caseloop.engines.chosen import Engines
from caseloop.engines.jobs import Job
from caseloop.errors import InputError
from caseloop.evaluation.passages import with_queries, without_passages
from caseloop.formats.case import Case, Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph, cited_cases, read_graph
from caseloop.loop.dispatch.jobs import diagnose_all, plain_calls
from caseloop.loop.dispatch.workers import Workers
from caseloop.loop.learning import learn
from caseloop.parallel.executors import cores
from caseloop.parallel.pool import MOST_PROCESSES, Processes
from caseloop.services.call import Call
from caseloop.stages.augment.expected_causes import causes_of
from caseloop.stages.augment.offline import read_offline

_WORTH_CHARACTERS = 1_000_000  # over all folds: some seconds of work, which repay starting processes


class Trial(msgspec.Struct, frozen=True):
    """One case that was put to a graph.

    `expected` are the labels of the case's own causes, and `known` says if the graph has any of them.
    `learnt` says that the graph learnt from this case, and `twin` that it learnt another with the same query.
    """

    diagnosis: Diagnosis
    expected: tuple[str, ...]
    known: bool = True
    learnt: bool = False
    twin: bool = False


class Fold(msgspec.Struct, frozen=True):
    """The held-out trials of the loop's best graph, and of its `first`."""

    trials: tuple[Trial, ...]
    first: tuple[Trial, ...]
    iterations: int
    causes: int
    spend: Spend
    validation: float | None


def try_graph(
    cases: Sequence[Case], graph: Graph, settings: Settings, glossary: Glossary, call: Call
) -> tuple[Trial, ...]:
    """Return a trial for each case that tells of something observed, and has a cause to compare with."""
    asked = [case for case in with_queries(cases, glossary) if case.query]
    engines = Engines(settings, glossary)
    engines.check(["agent"])
    # The right answer is named as learning would name it, so a model that reads the reports reads these too.
    is_labelled = all(case.root_causes for case in asked)
    read, _ = (
        (read_offline, ())
        if is_labelled
        else engines["augment"].reader(asked, plain_calls(engines, "augment", call), graph)
    )
    expected = causes_of(asked, graph, glossary, read)
    causes = {entity.id: entity for entity in graph.entities if entity.type == "RootCause"}
    learnt = {case.id for case in graph.cases or ()}.union(*map(cited_cases, causes.values()))
    queries = {case.query for case in graph.cases or ()}
    asked = [case for case in asked if expected[case.id]]
    answers = diagnose_all(settings, graph, [Query(case.id, case.query) for case in asked], (), call)
    return tuple(
        Trial(
            answer.diagnosis,
            tuple(cause.label for cause in expected[case.id]),
            known=any(cause.id in causes for cause in expected[case.id]),
            learnt=case.id in learnt,
            twin=case.id not in learnt and case.query in queries,
        )
        for case, answer in zip(asked, answers, strict=True)
    )


def split(cases: Sequence[Case], folds: int, glossary: Glossary) -> list[frozenset[str]]:
    """Return the ids that each fold holds out.

    Each cause is dealt evenly, whatever the order of the cases.
    """
    asked = sorted(
        (case for case in with_queries(cases, glossary) if case.query), key=lambda case: _shuffled(case.id)
    )
    causes = causes_of(asked, Graph(), glossary)
    ids = sorted(filter(causes.get, causes), key=lambda name: [cause.id for cause in causes[name]])
    if len(ids) < folds:
        raise InputError(
            f"{folds} folds need {folds} cases with observations and a cause, and there are {len(ids)}. "
            "Add cases, or ask for fewer folds."
        )
    return [frozenset(ids[start::folds]) for start in range(folds)]


def try_fold(cases: Sequence[Case], held_out: frozenset[str], settings: Settings, glossary: Glossary) -> Fold:
    """Learn without some cases and test on them. If no other case has its cause, only a passage is hidden."""
    tested, call = [case for case in cases if case.id in held_out], Call()
    rest = [case for case in cases if case.id not in held_out]
    lone = _lone(tested, rest, glossary)
    hidden = {case.id: case.query for case in with_queries(lone, glossary, short=True)}
    tested = [replace(case, query=hidden.get(case.id, case.query)) for case in tested]

    def trials_of(path: Path) -> tuple[Trial, ...]:
        found = try_graph(tested, without_passages(read_graph(path), hidden), settings, glossary, call)
        return tuple(replace(each, learnt=False) if each.diagnosis.id in hidden else each for each in found)

    with tempfile.TemporaryDirectory(prefix="caseloop-fold-") as folder:
        result = learn([*rest, *lone], Path(folder), settings)
        if result.graph is None:
            raise InputError(f"A fold learnt no graph: {result.explanation}. Raise the budget.")
        graph = read_graph(result.graph)
        trials = trials_of(result.graph)
        first = trials if result.graph == result.graphs[0] else trials_of(result.graphs[0])
    causes = sum(each.type == "RootCause" for each in graph.entities)
    summary = result.summary
    spend, validation = sum(summary.spend.values(), call.spend), summary.validation
    return Fold(trials, first, len(result.graphs), causes, spend, validation.top1 if validation else None)


def _lone(tested: Sequence[Case], rest: Sequence[Case], glossary: Glossary) -> list[Case]:
    if not (bare := [case for case in tested if not case.query and not case.root_causes]):
        return []
    causes = causes_of([*rest, *bare], Graph(), glossary)
    known = {cause.id for case in rest for cause in causes[case.id]}
    return [case for case in bare if known.isdisjoint(cause.id for cause in causes[case.id][:1])]


def _fold_runner(engines: Engines, cases: Sequence[Case], call: Call) -> Callable[[frozenset[str]], Fold]:
    """Return a function that runs the fold of some held-out ids, making its calls one at a time."""
    stages = {stage: replace(engines.settings.stage(stage), concurrency=1) for stage in ENGINE_STAGES}
    settings = replace(engines.settings, stages=stages)
    return lambda held_out: try_fold(cases, held_out, settings, engines.glossary)


def cross_validate(
    cases: Sequence[Case], folds: int, settings: Settings, started: Callable[[int], None] = lambda _: None
) -> list[Fold]:
    engines = Engines(settings)
    workers = Workers(engines, ENGINE_STAGES)
    engines.check()
    parts = split(cases, folds, engines.glossary)

    def numbered() -> Iterator[tuple[int, frozenset[str]]]:
        for number, held_out in enumerate(parts, 1):
            started(number)
            yield number, held_out

    size = settings.concurrency() or min(cores(), MOST_PROCESSES)
    is_large = folds * sum(len(case.report) + len(case.query) for case in cases) >= _WORTH_CHARACTERS
    if settings.uses_dask:
        executor = workers.executor(1)  # a fold is long, so never one of a batch
    elif size > 1 and is_large and all(map(engines.is_free, ENGINE_STAGES)):
        executor = Processes(size)
    else:  # a command or a model is called side by side within each fold
        return [try_fold(cases, held_out, settings, engines.glossary) for _, held_out in numbered()]
    start = workers.pack(Job(engines, _fold_runner, Fold, (cases,)))
    results = dict(executor.map(partial(_start, start), numbered()))
    return [results[number] for number in sorted(results)]


def _start(
    start: Callable[[Call], Callable[[frozenset[str]], Fold]],
) -> Callable[[tuple[int, frozenset[str]]], tuple[int, Fold]]:
    work = start(Call())
    return lambda item: (item[0], work(item[1]))


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
