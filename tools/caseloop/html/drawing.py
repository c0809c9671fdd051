"""Where the boxes and arrows of a small graph go, from the top down."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import msgspec

from caseloop.html.layers import Pair, arrange, downwards
from caseloop.html.wrapping import wrap

MOST_ARROWS = 7  # of one box: more would leave no room for their numbers

_WIDTH, _GAP, _MARGIN = 208, 20, 4
_FONT, _LINE, _HEAD, _FOOT = 13, 17, 21, 9
_BETWEEN, _STUB = 62, 20  # the space between rows, and the straight start of an arrow in it
_MOST_LINES = 9
_STEP, _PORT, _LANE = 40, 20, 8  # in a column: between boxes, between arrows on a side, and between lanes


class Node(msgspec.Struct, frozen=True):
    """A node to draw. `caption` is the small print above the label, and `style` has its CSS classes."""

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


Layout = Callable[[Sequence[Node], Sequence[Link]], Drawing]


def draw(nodes: Sequence[Node], links: Sequence[Link], layout: Layout) -> list[Drawing]:
    """Return one drawing for each connected part."""
    parts: dict[str, list[Link]] = {}
    owner = {node.id: node.id for node in nodes}
    for link in links:
        kept, gone = owner[link.source], owner[link.target]
        owner = {name: kept if part == gone else part for name, part in owner.items()}
    for link in links:
        parts.setdefault(owner[link.source], []).append(link)
    return [
        layout([node for node in nodes if owner[node.id] == part], parts.get(part, []))
        for part in dict.fromkeys(owner.values())
    ]


def in_rows(nodes: Sequence[Node], links: Sequence[Link]) -> Drawing:
    """Lay the nodes out in rows, for a wide page."""
    places, routes = arrange(len(nodes), _ends(nodes, links))
    halves = {key: _WIDTH // 2 if key < len(nodes) else 0 for key in places}
    left = min(place.centre * (_WIDTH + _GAP) - halves[key] for key, place in places.items()) - _MARGIN
    centres = {key: round(place.centre * (_WIDTH + _GAP) - left) for key, place in places.items()}
    lines = list(map(_lines, nodes))
    heights = [0] * (max(place.row for place in places.values()) + 1)
    for number, own in enumerate(lines):
        row = places[number].row
        heights[row] = max(heights[row], _HEAD + _LINE * len(own) + _FOOT)
    tops = [_MARGIN + sum(heights[:row]) + _BETWEEN * row for row in range(len(heights))]
    boxes = [
        Box(node, lines[number], centres[number] - _WIDTH // 2, tops[row], heights[row])
        for number, node in enumerate(nodes)
        for row in [places[number].row]
    ]

    def port(node: int, neighbour: int) -> int:
        """Return the x at which an arrow meets a box. Arrows are in the order of their other ends."""
        others = [b if a == node else a for route in routes for a, b in pairwise(route) if node in (a, b)]
        side = sorted(
            (each for each in others if places[each].row == places[neighbour].row), key=places.__getitem__
        )
        step = min(_WIDTH / len(side), 40) if node < len(nodes) else 0
        return round(centres[node] + step * (side.index(neighbour) - (len(side) - 1) / 2))

    arrows = []
    for link, route in zip(links, routes, strict=True):
        upwards = places[route[0]].row > places[route[-1]].row
        gaps = [
            (port(upper, lower), tops[places[lower].row] - _BETWEEN, port(lower, upper))
            for upper, lower in pairwise(route[::-1] if upwards else route)
        ]
        arrows.append(_arrow(link, gaps, upwards))
    right = max(centres[key] + halves[key] for key in places)
    return Drawing(right + _MARGIN, tops[-1] + heights[-1] + _MARGIN, boxes, arrows)


def in_column(nodes: Sequence[Node], links: Sequence[Link]) -> Drawing:
    """Lay the nodes out in one column, for a phone. An arrow that passes boxes runs to their right."""
    ends = _ends(nodes, links)
    order = downwards(len(nodes), ends)
    ends = [(order.index(start), order.index(end)) for start, end in ends]
    aside = sorted((pair for pair in ends if pair[1] != pair[0] + 1), key=lambda pair: abs(pair[1] - pair[0]))
    boxes: list[Box] = []
    ports: dict[tuple[int, Pair], int] = {}
    for row, node in enumerate(nodes[number] for number in order):
        top = boxes[-1].y + boxes[-1].height + _STEP if boxes else _MARGIN
        side = [pair for pair in aside if max(pair) == row] + [p for p in aside[::-1] if min(p) == row]
        height = max(_HEAD + _LINE * len(_lines(node)) + _FOOT, _PORT * len(side))
        boxes.append(Box(node, _lines(node), _MARGIN, top, height))
        ports |= {(row, pair): top + height * (2 * n + 1) // (2 * len(side)) for n, pair in enumerate(side)}
    spans = {pair: sorted(ports[end, pair] for end in pair) for pair in aside}
    lanes: dict[Pair, int] = {}
    for pair, (top, bottom) in spans.items():
        taken = {lane for other, lane in lanes.items() if spans[other][0] < bottom and top < spans[other][1]}
        lanes[pair] = min(set(range(len(taken) + 1)) - taken)
    middle, edge = _MARGIN + _WIDTH // 2, _MARGIN + _WIDTH
    arrows = []
    for link, pair in zip(links, ends, strict=True):
        if pair in lanes:
            start, end = (ports[each, pair] for each in pair)
            path = f"M{edge} {start}h{30 + _LANE * lanes[pair]}V{end}H{edge + 7}"
            arrows.append(Arrow(link, path, f"M{edge} {end}l8-4v8z", edge + 14, start))
        else:
            end = boxes[pair[1]].y
            path = f"M{middle} {end - _STEP}V{end - 7}"
            arrows.append(Arrow(link, path, f"M{middle} {end}l-4-8h8z", middle, end - _STEP + 16))
    width = edge + max((30 + _LANE * lane for lane in lanes.values()), default=0) + _MARGIN
    return Drawing(width, boxes[-1].y + boxes[-1].height + _MARGIN, boxes, arrows)


def _ends(nodes: Sequence[Node], links: Sequence[Link]) -> list[Pair]:
    numbers = {node.id: number for number, node in enumerate(nodes)}
    return [(numbers[link.source], numbers[link.target]) for link in links]


def _lines(node: Node) -> list[str]:
    return wrap(node.label, (_WIDTH - 14) / _FONT, _MOST_LINES)


def _arrow(link: Link, gaps: Sequence[tuple[int, int, int]], upwards: bool) -> Arrow:
    """Return an arrow through the gaps between rows.

    Each gap is its entering x, its top and its leaving x.
    """
    (x, top, _), path = gaps[0], ""
    for start, y, end in gaps:
        bend = y + (_STUB + _BETWEEN - 7) // 2
        path += f"L{start} {y}v{_STUB}C{start} {bend} {end} {bend} {end} {y + _BETWEEN - 7}v7"
    tip = f"M{x} {top}l-4 7h8z" if upwards else f"M{gaps[-1][2]} {gaps[-1][1] + _BETWEEN}l-4-8h8z"
    return Arrow(link, "M" + path[1:], tip, x, top + 16)
