"""Splitting a fit of very many causes into blocks, since one fit costs cases times causes."""

import heapq
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from caseloop.stages.augment.fitting.examples import Example

_MOST_CAUSES = 120
_MOST_SHARING = 12  # a phrase that at most so many causes show marks them as rivals
_RIVALS = 5


def blocks(
    examples: Sequence[Example], causes: Sequence[str]
) -> Iterator[tuple[Sequence[str], Sequence[Example]]]:
    """Yield causes to fit together, with their own examples, their rivals' and a sample of the rest."""
    if len(causes) <= _MOST_CAUSES:
        yield causes, examples
        return
    rows: dict[str, list[int]] = {}
    for row, example in enumerate(examples):
        for cause in (*example.case.causes, *example.case.rivals):
            rows.setdefault(cause, []).append(row)
    rivals = _rivals(examples)
    order = _neighbours_together(causes, rivals)
    count = -(-len(order) // _MOST_CAUSES)
    chance = random.Random(0)
    for number in range(count):
        block = order[number * len(order) // count : (number + 1) * len(order) // count]
        own = {row for cause in block for row in rows.get(cause, ())}
        near = {row for cause in block for rival in rivals.get(cause, ()) for row in rows[rival]} - own
        others = chance.sample(sorted(near), min(len(near), len(own)))
        others += chance.sample(range(len(examples)), len(own) // 2)
        yield block, [examples[row] for row in sorted(own.union(others))]


def _rivals(examples: Sequence[Example]) -> dict[str, list[str]]:
    """Return, for each cause, those whose cases share most rare phrases with its own."""
    owners: dict[str, dict[str, None]] = {}
    for example in examples:
        for phrase in example.seen.phrases:
            owners.setdefault(phrase, {}).update(dict.fromkeys(example.case.causes))
    shared: dict[str, Counter[str]] = {}
    for causes in owners.values():
        for cause in causes if 1 < len(causes) <= _MOST_SHARING else ():
            shared.setdefault(cause, Counter()).update(other for other in causes if other != cause)
    return {
        cause: heapq.nlargest(_RIVALS, counts, key=counts.__getitem__) for cause, counts in shared.items()
    }


def _neighbours_together(causes: Sequence[str], rivals: Mapping[str, Sequence[str]]) -> list[str]:
    left, order = set(causes), []
    waiting = list(reversed(causes))
    while waiting:
        if (cause := waiting.pop()) in left:
            left.remove(cause)
            order.append(cause)
            waiting += reversed(rivals.get(cause, ()))
    return order
