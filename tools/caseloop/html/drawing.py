"""Where the boxes and arrows of a small graph go, from the top down."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
from fast_sugiyama import from_edges

from caseloop.html.wrapping import wrap

MOST_ARROWS = 7  # of one box: more would leave no room for their numbers

_WIDTH, _GAP, _MARGIN = 168, 20, 4
_FONT, _LINE, _HEAD, _FOOT = 13, 17, 21, 9
_BETWEEN, _STUB = 62, 20  # the space between rows, and the straight start of an arrow in it
_MOST_LINES = 4


class Node(msgspec.Struct, frozen=True):
    """`caption` is the small print above the label, and `style` its CSS classes."""

    id: str
    label: str
    caption: str
    style: str


class Link(msgspec.Struct, frozen=True):
    """No two links join the same two nodes. `mark` is a few characters, drawn on the arrow."""

    source: str
    target: str
    mark: str
    title: str
    style: str


class Box(msgspec.Struct, frozen=True):
    node: Node
    lines: list[str]
    x: int
    y: int
    height: int
    width: int = _WIDTH


class Arrow(msgspec.Struct, frozen=True):
    """The mark is at `x`, `y`."""

    link: Link
    path: str
    tip: str
    x: int
    y: int


class Drawing(msgspec.Struct, frozen=True):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


class _Place(NamedTuple):
    centre: int
    row: int


def draw(nodes: Sequence[Node], links: Sequence[Link]) -> list[Drawing]:
    """One drawing for each connected part, so that a narrow page can stack them."""
    parts: dict[str, list[Link]] = {}
    owner = {node.id: node.id for node in nodes}
    for link in links:
        kept, gone = owner[link.source], owner[link.target]
        owner = {name: kept if part == gone else part for name, part in owner.items()}
    for link in links:
        parts.setdefault(owner[link.source], []).append(link)
    return [
        _draw([node for node in nodes if owner[node.id] == part], parts.get(part, []))
        for part in dict.fromkeys(owner.values())
    ]


def _draw(nodes: Sequence[Node], links: Sequence[Link]) -> Drawing:
    numbers = {node.id: number for number, node in enumerate(nodes)}
    ends = [(numbers[link.source], numbers[link.target]) for link in links]
    places, routes = _arrange(len(nodes), ends)
    lines = [wrap(node.label, (_WIDTH - 14) / _FONT, _MOST_LINES) for node in nodes]
    heights = [0] * (max(place.row for place in places.values()) + 1)
    for number, own in enumerate(lines):
        row = places[number].row
        heights[row] = max(heights[row], _HEAD + _LINE * len(own) + _FOOT)
    tops = [_MARGIN + sum(heights[:row]) + _BETWEEN * row for row in range(len(heights))]
    boxes = [
        Box(node, lines[number], places[number].centre - _WIDTH // 2, tops[row], heights[row])
        for number, node in enumerate(nodes)
        for row in [places[number].row]
    ]

    def port(node: int, neighbour: int) -> int:
        """Arrows meet one side of a box in the order of their other ends."""
        others = [b if a == node else a for route in routes for a, b in pairwise(route) if node in (a, b)]
        side = sorted(
            (each for each in others if places[each].row == places[neighbour].row), key=places.__getitem__
        )
        step = min(_WIDTH / len(side), 40) if node < len(nodes) else 0
        return round(places[node].centre + step * (side.index(neighbour) - (len(side) - 1) / 2))

    arrows = []
    for link, route in zip(links, routes, strict=True):
        upwards = places[route[0]].row > places[route[-1]].row
        gaps = [
            (port(upper, lower), tops[places[lower].row] - _BETWEEN, port(lower, upper))
            for upper, lower in pairwise(route[::-1] if upwards else route)
        ]
        arrows.append(_arrow(link, gaps, upwards))
    right = max(place.centre + (_WIDTH // 2 if key < len(nodes) else 0) for key, place in places.items())
    return Drawing(right + _MARGIN, tops[-1] + heights[-1] + _MARGIN, boxes, arrows)


def _arrange(count: int, ends: Sequence[tuple[int, int]]) -> tuple[dict[int, _Place], list[list[int]]]:
    """Each node's place, and each link's route. Numbers from `count` up are bends between rows."""
    if not ends:
        return {0: _Place(_MARGIN + _WIDTH // 2, 0)}, []
    ((positions, _, _, segments),) = from_edges(_downhill(ends), vertex_spacing=_WIDTH + _GAP, dummy_size=0.3)
    points = {int(key): point for key, point in positions}
    levels = sorted({y for _, y in points.values()}, reverse=True)
    left = min(x - (_WIDTH / 2 if key < count else 0) for key, (x, _) in points.items()) - _MARGIN
    places = {key: _Place(round(x - left), levels.index(y)) for key, (x, y) in points.items()}
    found = {frozenset((route[0], route[-1])): route for route in _routes(count, segments or ())}
    routes = (found[frozenset(pair)] for pair in ends)
    return places, [
        route if route[0] == pair[0] else route[::-1] for route, pair in zip(routes, ends, strict=True)
    ]


def _downhill(ends: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """A link that would close a cycle is turned round, so that the earlier links all point down."""
    below = {node: {node} for pair in ends for node in pair}
    turned = []
    for start, end in ends:
        upper, lower = (end, start) if start in below[end] else (start, end)
        turned.append((upper, lower))
        for reached in below.values():
            reached |= below[lower] if upper in reached else set()
    return turned


def _routes(count: int, segments: Iterable[tuple[int | str, int | str]]) -> Iterator[list[int]]:
    pairs = [(int(start), int(end)) for start, end in segments]
    onward = dict(pairs)
    for route in (list(pair) for pair in pairs if pair[0] < count):
        while route[-1] >= count:
            route.append(onward[route[-1]])
        yield route


def _arrow(link: Link, gaps: Sequence[tuple[int, int, int]], upwards: bool) -> Arrow:
    """Each gap is the x at which the arrow enters it, its top, and the x at which it leaves."""
    (x, top, _), path = gaps[0], ""
    for start, y, end in gaps:
        bend = y + (_STUB + _BETWEEN - 7) // 2
        path += f"L{start} {y}v{_STUB}C{start} {bend} {end} {bend} {end} {y + _BETWEEN - 7}v7"
    tip = f"M{x} {top}l-4 7h8z" if upwards else f"M{gaps[-1][2]} {gaps[-1][1] + _BETWEEN}l-4-8h8z"
    return Arrow(link, "M" + path[1:], tip, x, top + 16)
