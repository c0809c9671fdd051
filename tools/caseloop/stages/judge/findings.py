"""What a write-up found: the standard that a diagnosis is measured against."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.graph import Entity, Graph, Relation, cited_cases, is_doubtful
from caseloop.formats.reading import Reading


class Found(msgspec.Struct, frozen=True):
    """A root cause. `quotes` are the write-up's sentences that it was read from."""

    label: str
    aliases: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()


class Findings(msgspec.Struct, frozen=True):
    """If `is_guess`, the write-up establishes no cause, and any one of `causes` is as good as another.

    `links` are the pairs of cause and effect. `effects` are all that follows from the causes.
    """

    causes: tuple[Found, ...]
    is_guess: bool = False
    links: tuple[tuple[str, str], ...] = ()
    effects: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()


def from_reading(case: Case, reading: Reading) -> Findings:
    """Return the findings of a reading. Where it has no cause, the write-up's subject stands in."""
    sure = [cause for cause in reading.causes if not cause.doubtful]
    causes = [Found(cause.label) for cause in sure or reading.causes]
    subjects = filter(None, (case.title, reading.title, *(each.text for each in reading.sentences[:1])))
    return _findings(
        causes or [Found(subject) for subject in subjects],
        not sure,
        [(link.cause, link.effect, link.inferred) for link in reading.links if link.kind != "PREVENTS"],
        [each.hypothesis for each in reading.exclusions],
        [fix.label for fix in reading.fixes],
    )


def from_graph(graph: Graph, cases: Collection[str]) -> dict[str, Findings]:
    """Return what augment read in each of these cases, by id. One with no cause in the graph is left out."""
    entities = {entity.id: entity for entity in graph.entities}
    cited: defaultdict[str, list[str]] = defaultdict(list)
    for cause in (entity for entity in graph.entities if entity.type == "RootCause"):
        for case in cited_cases(cause):
            cited[case].append(cause.id)
    edges: defaultdict[str, list[Relation]] = defaultdict(list)
    for relation in graph.relations:
        for case in cited_cases(relation):
            edges[case].append(relation)
    banked = {case.id: [name for name in case.causes if name in entities] for case in graph.cases or ()}
    return {
        case: _of_case(case, names, edges[case], entities)
        for case in cases
        if (names := banked.get(case) or cited[case])
    }


def with_labels(findings: Findings, labels: Sequence[str]) -> Findings:
    """Return the findings with a person's labels as their causes, if there are any."""
    return replace(findings, causes=tuple(map(Found, labels)), is_guess=False) if labels else findings


def _of_case(
    case: str, names: Sequence[str], edges: Sequence[Relation], entities: dict[str, Entity]
) -> Findings:
    def ends(*kinds: str) -> list[tuple[str, str, bool]]:
        return [
            (entities[edge.source].label, entities[edge.target].label, bool(edge.attributes.get("inferred")))
            for edge in edges
            if edge.type in kinds and (edge.type != "PREVENTS" or entities[edge.source].type == "Action")
        ]

    guessed = {edge.target for edge in edges if edge.attributes.get("doubtful")}
    sure = [name for name in names if name not in guessed and not is_doubtful(entities[name])]
    return _findings(
        [_found(entities[name], case) for name in sure or names],
        not sure,
        ends("CAUSES", "ENABLES"),
        [hypothesis for _, hypothesis, _ in ends("RULES_OUT")],
        [action for action, _, _ in ends("PREVENTS")],
    )


def _found(cause: Entity, case: str) -> Found:
    aliases, provenance = (cause.attributes.get(key) for key in ("aliases", "provenance"))
    entries = provenance if isinstance(provenance, list) else []
    own = (each for each in entries if isinstance(each, dict) and each.get("report_id") == case)
    return Found(
        cause.label,
        tuple(map(str, aliases)) if isinstance(aliases, list) else (),
        tuple(str(each.get("source_text") or "") for each in own),
    )


def _findings(
    causes: Sequence[Found],
    is_guess: bool,
    steps: Sequence[tuple[str, str, bool]],
    excluded: Iterable[str],
    fixes: Iterable[str],
) -> Findings:
    """Return findings from `steps` of cause, effect and whether inferred.

    An inferred dead end is left out.
    """
    sources = {cause for cause, _, _ in steps}
    links = tuple((cause, effect) for cause, effect, inferred in steps if not inferred or effect in sources)
    reached = [] if is_guess else list(dict.fromkeys(cause.label for cause in causes))
    roots = len(reached)
    for step in reached:  # it grows as it is walked
        reached += dict.fromkeys(effect for cause, effect in links if cause == step and effect not in reached)
    effects, excluded, fixes = (tuple(dict.fromkeys(each)) for each in (reached[roots:], excluded, fixes))
    return Findings(tuple(causes), is_guess, links, effects, excluded, fixes)
