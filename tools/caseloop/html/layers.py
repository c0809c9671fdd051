"""The order and the rows of a small graph's nodes, which are numbers from 0."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

Pair = tuple[int, int]

_SWEEPS = 4
_BEND = 0.15  # the room that an arrow needs to pass through a row, in boxes


class Place(NamedTuple):
    centre: float
    row: int


def downwards(count: int, ends: Sequence[Pair]) -> list[int]:
    """Return the nodes in order: each after all that lead to it, and as soon after them as it can be."""
    links = _downhill(ends)
    order: list[int] = []
    ready = [node for node in range(count) if all(lower != node for _, lower in links)]
    while ready:
        order.append(node := ready.pop(0))
        below = [lower for upper, lower in links if upper == node]
        ready[:0] = [each for each in below if all(a in order for a, b in links if b == each)]
    return order


def arrange(count: int, ends: Sequence[Pair]) -> tuple[dict[int, Place], list[list[int]]]:
    """Return each node's place, measured in boxes, and each link's route.

    Numbers from `count` up are bends.
    """
    order, links = downwards(count, ends), _downhill(ends)
    row: dict[int, int] = {}
    for node in order:
        row[node] = max((row[upper] + 1 for upper, lower in links if lower == node), default=0)
    for node in order[::-1]:
        row[node] = min((row[lower] - 1 for upper, lower in links if upper == node), default=row[node])
    routes = []
    for start, end in ends:
        step = 1 if row[end] > row[start] else -1
        bends = dict(enumerate(range(row[start] + step, row[end], step), len(row)))
        row |= bends
        routes.append([start, *bends, end])
    rows = [[node for node in row if row[node] == level] for level in range(max(row.values()) + 1)]
    centres = _centres(rows, [pair for route in routes for pair in pairwise(route)], count)
    return {node: Place(centres[node], level) for node, level in row.items()}, routes


def _centres(rows: Sequence[Sequence[int]], segments: Sequence[Pair], count: int) -> dict[int, float]:
    """Return each node's x. In sweeps down and up, each moves towards its neighbours in the row before."""
    centres: dict[int, float] = {}
    for row in rows:
        centres |= _spread(dict.fromkeys(row, 0), count)
    joined = [*segments, *(pair[::-1] for pair in segments)]
    for before, row in [*pairwise(rows), *pairwise(rows[::-1])] * _SWEEPS + [*pairwise(rows)]:
        near = {node: [centres[b] for a, b in joined if a == node and b in before] for node in row}
        centres |= _spread({node: fmean(near[node] or [centres[node]]) for node in row}, count)
    return centres


def _spread(wanted: dict[int, float], count: int) -> dict[int, float]:
    """Return places for a row's nodes: side by side, in the order of those wanted and around their middle."""
    packed: dict[int, float] = {}
    right = 0.0
    for node in sorted(wanted, key=wanted.__getitem__):
        width = 1 if node < count else _BEND
        packed[node], right = right + width / 2, right + width
    shift = fmean(wanted.values()) - fmean(packed.values())
    return {node: centre + shift for node, centre in packed.items()}


def _downhill(ends: Sequence[Pair]) -> list[Pair]:
    """Return the links pointing down. One that would close a cycle is turned round."""
    below = {node: {node} for pair in ends for node in pair}
    turned = []
    for start, end in ends:
        upper, lower = (end, start) if start in below[end] else (start, end)
        turned.append((upper, lower))
        for reached in below.values():
            reached |= below[lower] if upper in reached else set()
    return turned
