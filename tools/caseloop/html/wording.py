"""Nodes and edges in plain words."""

from collections.abc import Mapping

import msgspec

from caseloop.formats.graph import Entity, Relation, cited_cases, is_doubtful

_WEIGHED = {"INDICATES": "speaks for", "RULES_OUT": "speaks against"}


class WordedEdge(msgspec.Struct, frozen=True):
    """A relation in words. `added` is the iteration that added it, or 0 for the base graph's."""

    source: str
    verb: str
    target: str
    sentence: str
    cases: list[str]
    weight: float | None
    inferred: bool
    added: int = 0
    in_chain: bool = False


def in_words(entity: Entity) -> str:
    """Return a node's label for a reader.

    A fitted sign's shorthand, such as `not "latency"`, is spelt out.
    """
    attributes = entity.attributes
    if not attributes.get("phrase") or not entity.label.endswith(f'"{attributes["phrase"]}"'):
        return entity.label
    phrase = f"“{attributes['phrase']}”"
    if attributes.get("negated"):
        return f"{phrase} is {'never ' if attributes.get('absent') else ''}negated or called normal"
    return f"{phrase} is {'not ' if attributes.get('absent') else ''}mentioned"


def named(entity: Entity) -> str:
    return marked(in_words(entity), is_doubtful(entity))


def marked(label: str, doubtful: bool) -> str:
    return label + " (doubtful)" * doubtful


def edge_in_words(
    relation: Relation, entities: Mapping[str, Entity], added: int = 0, in_chain: bool = False
) -> WordedEdge:
    """Return an edge for a reader, with the sentence that it was read from if that adds something."""
    source, weight = entities[relation.source], weight_of(relation)
    verb = relation.type.lower().replace("_", " ")
    sentence = relation.evidence or next(iter(quotes(relation).values()), "")
    return WordedEdge(
        named(source),
        verb if weight is None else _WEIGHED.get(relation.type, verb),
        named(entities[relation.target]),
        "" if source.attributes.get("absent") or sentence == source.label else sentence,
        cited_cases(relation)[:3],
        weight,
        bool(relation.attributes.get("inferred")),
        added,
        in_chain,
    )


def weight_of(relation: Relation) -> float | None:
    weight = relation.attributes.get("weight")
    if not isinstance(weight, int | float) or not abs(weight) < 1e100:
        return None
    return float(-abs(weight) if relation.type == "RULES_OUT" else weight)


def quotes(item: Entity | Relation) -> dict[str, str]:
    """Return the sentence that the item was read from in each case, by case id."""
    provenance = item.attributes.get("provenance")
    found: dict[str, str] = {}
    for entry in provenance if isinstance(provenance, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("source_text"), str):
            found.setdefault(str(entry.get("report_id", "")), entry["source_text"])
    return found
