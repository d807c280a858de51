"""Places the parts of a graph in the unit square: in rows, in circles or on a grid, as its wiring suggests."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

_LETTERS_IN_ROW = 64

_Links = list[list[str]]
_Neighbours = dict[str, set[str]]


@dataclass(frozen=True)
class Place:
    x: float
    y: float
    area: float
    label: str
    """Empty where there is no room for it."""
    dx: float = 0
    dy: float = 0
    """The label's offset, in pixels."""


@dataclass(frozen=True)
class Layout:
    places: dict[str, Place]
    arch: float
    """How far a link along a row or a column bends, for its length, so as to pass the parts between its ends."""
    straight_up_to: float = 0

    def path(self, one: str, other: str) -> list[tuple[float, float]]:
        """The ends of a link, and the point that it bends towards."""
        a, b = self.places[one], self.places[other]
        length = math.dist((a.x, a.y), (b.x, b.y))
        bend = self.arch * math.sqrt(length) if length > self.straight_up_to else 0
        x = (a.x + b.x) / 2 + (bend if a.x == b.x and self.straight_up_to else 0)
        y = (a.y + b.y) / 2 + (bend if a.y == b.y else 0)
        return [(a.x, a.y), (min(1, x), min(1, y)), (b.x, b.y)]


def kind_of(name: str) -> str:
    return re.sub(r"\d+(-\d+)?$", "", name)


def numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name.removeprefix(kind_of(name)))]


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (kind_of(name), numbers_in(name)))


def as_grid(links: _Links) -> Layout | None:
    """For a mesh or a torus: nodes alone, with a row length at which each link stays in its row or its column."""
    if not all(re.fullmatch(r"node\d+", name) for link in links for name in link):
        return None
    numbers = {name: numbers_in(name)[0] for link in links for name in link}
    count = max(numbers.values()) + 1
    for width in sorted(range(2, count // 2 + 1), key=lambda width: abs(width**2 - count)):
        cells = {name: divmod(number, width) for name, number in numbers.items()}
        if count % width == 0 and all(cells[a][0] == cells[b][0] or cells[a][1] == cells[b][1] for a, b in links):
            height = count // width
            places = {}
            for name, (row, column) in cells.items():
                label = name if column == 0 and row % math.ceil(height / 12) == 0 else ""
                x, y = 0.14 + 0.78 * column / (width - 1), 0.92 - 0.86 * row / (height - 1)
                places[name] = Place(x, y, min(170, 5000 / count), label, dx=-32)
            step = max(0.78 / (width - 1), 0.86 / (height - 1))
            return Layout(places, arch=0.1, straight_up_to=1.01 * step)
    return None


def by_distance(links: _Links, root: str) -> Layout:
    """A row for each distance from the parts of the kind `root`. Where peers join, rows become circles."""
    neighbours: _Neighbours = defaultdict(set)
    for one, other in links:
        neighbours[one].add(other)
        neighbours[other].add(one)
    layers = _layers_of(neighbours, root)
    peers_join = any(neighbours[name] & (set(layer) - {name}) for layer in layers for name in layer)
    return _in_circles(layers) if peers_join and (root == "node" or len(layers) == 1) else _in_rows(layers)


def _layers_of(neighbours: _Neighbours, root: str) -> list[list[str]]:
    """By distance from the parts of the kind `root`. Switches that join nothing else go on their other side."""
    roots = [name for name in neighbours if kind_of(name) == root] or [min(neighbours)]
    layers = [in_order(roots)]
    left = set(neighbours) - set(roots)
    while left:
        layer = {other for name in layers[-1] for other in neighbours[name]} & left or {min(left)}
        left -= layer
        place = {name: index for index, name in enumerate(layers[-1])}
        centre = {name: _mean([place[other] for other in neighbours[name] if other in place]) for name in layer}
        layers.append(sorted(in_order(layer), key=centre.__getitem__))
    if len(layers) > 1:
        leading_on = {kind_of(name) for name in layers[1] if not neighbours[name] <= set(roots)}
        below = [name for name in layers[1] if leading_on and kind_of(name) not in leading_on]
        layers = [below, layers[0], [name for name in layers[1] if name not in below], *layers[2:]]
    return [layer for layer in layers if layer]


def _mean(values: list[int]) -> float:
    return sum(values) / len(values) if values else 0


def _in_rows(layers: list[list[str]]) -> Layout:
    places = {}
    for depth, layer in enumerate(layers):
        y = 0.1 + 0.8 * depth / max(1, len(layers) - 1)
        every = math.ceil(len(layer) * (max(map(len, layer)) + 2) / _LETTERS_IN_ROW)
        for index, name in enumerate(layer):
            label = name if index % every == 0 else ""
            places[name] = Place((index + 0.5) / len(layer), y, _area_in(layer), label, dy=-15 if y > 0.7 else 16)
    return Layout(places, arch=0.35)


def _in_circles(layers: list[list[str]]) -> Layout:
    """Names point outwards, and an inner circle has room for one."""
    places = {}
    for depth, layer in enumerate(layers):
        radius = 0.43 * (1 - 0.5 * depth / len(layers))
        every = len(layer) if depth else math.ceil(len(layer) / 12)
        for index, name in enumerate(layer):
            angle = 2 * math.pi * index / len(layer)
            across, up = math.sin(angle), math.cos(angle)
            label = name if index % every == 0 else ""
            offset = (12 + 3.2 * len(name)) * across, -16 * up
            places[name] = Place(0.5 + 0.7 * radius * across, 0.5 + radius * up, _area_in(layer), label, *offset)
    return Layout(places, arch=0)


def _area_in(layer: list[str]) -> float:
    return min(170, 1700 / len(layer))
