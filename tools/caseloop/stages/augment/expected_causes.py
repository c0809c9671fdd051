"""Which of a graph's causes a case has: the ones that learning would file it under."""

from collections.abc import Sequence

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph
from caseloop.matching.observations import Observer
from caseloop.stages.augment.draft import Draft
from caseloop.stages.augment.merging.cases import CaseMerge, Merger
from caseloop.stages.augment.offline import Reader, in_corpus, read_offline
from caseloop.text.terms import Vocabulary


def causes_of(
    cases: Sequence[Case], graph: Graph, glossary: Glossary, read: Reader = read_offline
) -> dict[str, tuple[Entity, ...]]:
    """Return each case's causes, by id. One that the graph lacks is a new entity."""
    draft, vocabulary = Draft(graph), Vocabulary(glossary.groups)
    merger = Merger(draft, Observer(vocabulary), glossary)
    found = {}
    readings = in_corpus({case.id: read(case, vocabulary) for case in cases}, graph.entities)
    for case in cases:
        reading = readings[case.id]
        names = CaseMerge(merger, case, reading).run() if reading.names_cause or case.root_causes else ()
        found[case.id] = tuple(draft.entities[name] for name in names)
    return found
