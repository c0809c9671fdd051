"""Putting cases to a graph: a given one, or one learnt from the other folds."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from caseloop.build.receipts import Spend
from caseloop.errors import InputError
from caseloop.formats.case import Case, Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph, cited_cases, read_graph
from caseloop.loop.engines import Engines
from caseloop.loop.jobs import diagnose_all
from caseloop.loop.learning import learn
from caseloop.loop.settings import Settings
from caseloop.services.call import Call
from caseloop.stages.augment.filing import causes_of


class Trial(msgspec.Struct, frozen=True):
    """`expected` are the labels of the case's own causes, and `known` says if the graph has any of them.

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


def try_graph(
    cases: Sequence[Case], graph: Graph, settings: Settings, glossary: Glossary, call: Call
) -> tuple[Trial, ...]:
    """A case with no query, or with no cause to compare with, gives no trial."""
    asked = [case for case in cases if case.query]
    engines = Engines(settings, glossary)
    engines.check(["agent"])
    # The right answer is named as learning would name it, so a model that reads the reports reads these too.
    is_labelled = all(case.root_causes for case in asked)
    read, _ = engines.reader(() if is_labelled else asked, lambda: engines.calls("augment", call))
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
    """The ids that each fold holds out. Each cause is dealt evenly, whatever the order of the cases."""
    asked = sorted((case for case in cases if case.query), key=lambda case: _shuffled(case.id))
    causes = causes_of(asked, Graph(), glossary)
    ids = sorted(filter(causes.get, causes), key=lambda name: [cause.id for cause in causes[name]])
    if len(ids) < folds:
        raise InputError(
            f"{folds} folds need {folds} cases that have a query and name a cause, and there are {len(ids)}. "
            "Add cases, or ask for fewer folds."
        )
    return [frozenset(ids[start::folds]) for start in range(folds)]


def try_fold(cases: Sequence[Case], held_out: frozenset[str], settings: Settings, glossary: Glossary) -> Fold:
    tested, call = [case for case in cases if case.id in held_out], Call()
    with tempfile.TemporaryDirectory(prefix="caseloop-fold-") as folder:
        result = learn([case for case in cases if case.id not in held_out], Path(folder), settings)
        if result.graph is None:
            raise InputError(f"A fold learnt no graph: {result.explanation}. Raise the budget.")
        graph = read_graph(result.graph)
        trials = first = try_graph(tested, graph, settings, glossary, call)
        if result.graph != result.graphs[0]:
            first = try_graph(tested, read_graph(result.graphs[0]), settings, glossary, call)
    causes = sum(each.type == "RootCause" for each in graph.entities)
    return Fold(trials, first, len(result.graphs), causes, sum(result.summary.spend.values(), call.spend))


def cross_validate(
    cases: Sequence[Case], folds: int, settings: Settings, started: Callable[[int], None] = lambda _: None
) -> list[Fold]:
    glossary = Engines(settings).glossary
    results = []
    for number, held_out in enumerate(split(cases, folds, glossary), 1):
        started(number)
        results.append(try_fold(cases, held_out, settings, glossary))
    return results


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
