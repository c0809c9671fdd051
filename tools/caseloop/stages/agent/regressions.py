"""Forgetting: banked cases that one graph diagnoses rightly and the next does not."""

from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.feedback import Regression
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import BankedCase, Graph
from caseloop.matching.encoder import Encoder
from caseloop.services.call import Progress, no_progress
from caseloop.stages.agent.offline import Agent


def find_regressions(
    base: Graph,
    candidate: Graph,
    glossary: Glossary,
    progress: Progress = no_progress,
    encoder: Encoder | None = None,
) -> tuple[Regression, ...]:
    """Return the cases that the offline agent gets right from `base` and wrong from `candidate`."""
    banked = {case.id: case for case in candidate.cases or ()}
    labels = {entity.id: entity.label for entity in candidate.entities}
    before, after = (Agent(graph, (), glossary, encoder) for graph in (base, candidate))
    regressions = []
    for done, earlier in enumerate(base.cases or ()):
        progress(done, len(base.cases or ()))
        case = banked.get(earlier.id)
        if not case or not case.query or not case.causes:
            continue
        now = after.diagnose(Query(case.id, case.query))
        if not _is_right(now, case) and _is_right(before.diagnose(Query(case.id, earlier.query)), earlier):
            expected = tuple(labels.get(cause, cause) for cause in case.causes)
            regressions.append(Regression(case.id, expected, tuple(cause.label for cause in now.claimed)))
    return tuple(regressions)


def _is_right(diagnosis: Diagnosis, case: BankedCase) -> bool:
    return {cause.id for cause in diagnosis.claimed} == set(case.causes)
