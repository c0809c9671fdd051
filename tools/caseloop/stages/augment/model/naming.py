"""Asking a language model whether a cause is one that an earlier write-up gave, so that it keeps one label.

This is a request of its own. Were the labels sent with the write-up, each new one would void every cached
reading, and write-ups that are read side by side would not see each other's.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from caseloop.formats.graph import Graph, cited_cases, is_doubtful
from caseloop.services.llm.client import Client
from caseloop.services.llm.schema import Sentence
from caseloop.stages.augment.model.facts import RootCause
from caseloop.text.names import key_of, opposed
from caseloop.text.terms import Vocabulary

_OFFERED = 8  # earlier causes
_FEWEST_SHARED = 2  # terms; one in common is chance


class QuotedCause(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    quote: str = ""


class Comparison(msgspec.Struct, frozen=True):
    cause: QuotedCause
    earlier_causes: tuple[QuotedCause, ...]


class Match(msgspec.Struct, frozen=True):
    """A model's reply. `same_as` is the label of an earlier cause, or empty."""

    same_as: Sentence


def comparisons(
    roots: Mapping[str, Sequence[RootCause]], base: Graph, vocabulary: Vocabulary
) -> dict[tuple[str, str], Comparison]:
    """Return what to ask, by case and name. The earlier causes are the graph's, then those of lower ids."""
    known: dict[str, QuotedCause] = {}
    with_term: defaultdict[str, list[str]] = defaultdict(list)

    def terms(cause: QuotedCause) -> list[str]:
        return sorted(key_of(f"{cause.label}. {cause.quote}", vocabulary))

    def remember(cause: QuotedCause) -> None:
        if known.setdefault(cause.label.casefold(), cause) is cause:
            for term in terms(cause):
                with_term[term].append(cause.label.casefold())

    def nearest(cause: QuotedCause) -> tuple[QuotedCause, ...]:
        key, shared, worth = key_of(cause.label, vocabulary), Counter[str](), defaultdict[str, float](float)
        for term in terms(cause):
            shared.update(labels := with_term.get(term, ()))
            for label in labels:
                worth[label] += math.log(1 + len(known) / len(labels))
        near = (label for label in worth if shared[label] >= _FEWEST_SHARED)
        best = (known[label] for label in heapq.nlargest(_OFFERED, near, key=worth.__getitem__))
        return tuple(each for each in best if not opposed(key, key_of(each.label, vocabulary)))

    for entity in base.entities:
        is_reread = (cases := cited_cases(entity)) and all(case in roots for case in cases)
        if entity.type == "RootCause" and not is_doubtful(entity) and not is_reread:
            remember(QuotedCause(entity.label, entity.source_text or ""))
    asked = {}
    for case in sorted(roots):
        own = [QuotedCause(root.name, root.quote) for root in roots[case] if root.established]
        for cause in own:
            if cause.label.casefold() not in known and (earlier := nearest(cause)):
                asked[case, cause.label] = Comparison(cause, earlier)
        for cause in own:
            remember(cause)
    return asked


def compare(client: Client, comparison: Comparison) -> Match:
    """Return the model's choice, which counts only if it is one of the labels that it was offered."""
    chosen = client.ask("naming", msgspec.to_builtins(comparison), Match).same_as.strip().casefold()
    return Match(
        next((each.label for each in comparison.earlier_causes if each.label.casefold() == chosen), "")
    )


def earlier_labels(matches: Mapping[tuple[str, str], Match]) -> dict[str, dict[str, str]]:
    """Return the label that each recurring cause takes, by case and name. The matches are in case order."""
    first: dict[str, str] = {}
    labels: dict[str, dict[str, str]] = {}
    for (case, name), match in matches.items():
        if match.same_as:
            first[name.casefold()] = first.get(match.same_as.casefold(), match.same_as)
            labels.setdefault(case, {})[name] = first[name.casefold()]
    return labels
