"""Validation: a fixed sample of cases is put to the graph as it would be without that case or passage."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest

from msgspec.structs import replace

from caseloop.build.receipts import digest
from caseloop.formats.feedback import Validation
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import BankedCase, Entity, Graph, Relation, is_pinned
from caseloop.matching.encoder import Encoder
from caseloop.matching.likeness import NO_CAUSE, Likeness
from caseloop.matching.observations import Observer
from caseloop.matching.scoring import Scorer
from caseloop.matching.topology import Topology
from caseloop.reader.observed import held_out_query, observed_in
from caseloop.services.call import Progress, no_progress
from caseloop.text.terms import Vocabulary

_MOST_ASKED = 400  # cases with a query of their own, whose share is then known to within five points
_MOST_UNASKED = 50  # cases without one; their own words say too little to be worth more time


def validate(
    graph: Graph,
    glossary: Glossary,
    encoder: Encoder | None = None,
    *,
    unasked: bool = True,
    progress: Progress = no_progress,
) -> Validation | None:
    """Return how the sample fares. With `unasked`, cases that have no query are tested by their own words.

    What was fitted to the cases is left out. The cases that the fit itself held out count too.
    """
    topology = _unfitted(graph)
    cases = [
        case
        for case in graph.cases or ()
        if case.causes and case.id in topology.records and not case.unrelated
    ]
    sizes = Counter(cause for case in cases for cause in case.causes)
    sample = _sample((case for case in cases if case.query), _MOST_ASKED)
    sample += _sample((case for case in cases if not case.query), _MOST_UNASKED * unasked)
    answers = {case.id: case.taken_for for case in cases if case.held_out == "wrong"}
    answers |= {case.id: case.causes[0] for case in cases if case.held_out == "right"}
    shared: dict[str, str] = {}
    lone: dict[str, str] = {}
    for case in (case for case in sample if case.id not in answers):
        sentences = topology.records[case.id][0].sentences
        if sizes[case.causes[0]] > 1:
            shared[case.id] = case.query or "\n".join(observed_in(sentences))
        elif len(sizes) > 1:  # with one cause there is nothing to mistake it for
            lone[case.id] = case.query or held_out_query(sentences)
    if queries := {name: query for name, query in (shared | lone).items() if query}:
        observer, hidden = (
            Observer(Vocabulary(glossary.groups)),
            {name: lone[name] for name in lone if lone[name]},
        )
        likeness = Likeness(topology, observer, hidden, encoder=encoder, progress=progress)
        scorer = Scorer(topology, observer, likeness)
        for done, (name, query) in enumerate(queries.items()):
            progress(done, len(queries))
            answers[name] = _nearest(query, scorer) if name in lone else _diagnosed(query, name, scorer)
    labels = {cause.id: cause.label for cause in topology.causes}
    tested = [case for case in cases if case.id in answers]
    misses = {x.id: labels.get(answers[x.id], "") for x in tested if answers[x.id] not in x.causes}
    return Validation(len(tested), dict(sorted(misses.items()))) if tested else None


def _sample(cases: Iterable[BankedCase], most: int) -> list[BankedCase]:
    """Return a sample that depends on the ids alone, so that each iteration is tested on the same cases."""
    return nsmallest(most, cases, key=lambda case: digest(case.id.encode()))


def _nearest(query: str, scorer: Scorer) -> str:
    """Return the nearest cause by likeness alone, as a lone case's signs came from the hidden passage too."""
    return next(iter(scorer.likeness.of(scorer.observer.observe(query).statements).causes), "")


def _diagnosed(query: str, without: str, scorer: Scorer) -> str:
    seen = scorer.observer.observe(query)
    found = scorer.assess(seen, scorer.likeness.of(seen.statements, without))
    best = max(found, key=lambda cause: found[cause].score, default="")
    return best if best and found[best].score > NO_CAUSE else ""


def _unfitted(graph: Graph) -> Topology:
    def is_stated(item: Entity | Relation) -> bool:
        return not item.attributes.get("learnt") or is_pinned(item)

    def unscaled(entity: Entity) -> Entity:
        is_scaled = "resemblance" in entity.attributes and not is_pinned(entity)
        return replace(entity, attributes=entity.attributes | {"resemblance": 1}) if is_scaled else entity

    return Topology(list(map(unscaled, graph.entities)), list(filter(is_stated, graph.relations)))
