"""The dry run's augment: the base graph, plus one synthetic entity for each case."""

from collections.abc import Sequence

from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Entity, Graph
from caseloop.stages.augment.result import Augmented


def augment(cases: Sequence[Case], base: Graph, fixes: Sequence[Fix], iteration: int) -> Augmented:
    # An entity is updated rather than added each time, so a long run's graphs do not grow.
    entities = {entity.id: entity for entity in base.entities}
    for case in cases:
        name = f"dry_run:{case.id}"
        entities[name] = Entity(
            name, "Observation", f"Dry run of {case.id}", attributes={"dry_run": True, "iteration": iteration}
        )
    return Augmented(replace(base, entities=tuple(entities.values())), tuple(fixes))
