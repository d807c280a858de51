"""The links that carried anything, coloured by their load: between the nodes, and inside the busiest one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from stepsim._charts.chart import INK, Chart, Spec, amount, data, tooltip
from stepsim._result import Result
from stepsim._units import percent, size

_MOST_ALIKE = 32  # More parts of one kind are drawn in groups of neighbours.
_MOST_LINKS = 2500
_HEIGHT = 300
_LOAD_COLOURS = ["#d5d9e0", "#a98fe0", "#6a3fc2", "#24104f"]

_Point = tuple[float, float]
_Neighbours = dict[str, set[str]]


def network(result: Result) -> Chart | None:
    links = _links_of(result)
    links = links[links["from_node"].ne(links["to_node"]) | links["from_node"].eq("")]
    if links.empty or (links["from_node"] + links["to_node"]).eq("").all():
        return None
    ends = {end: links[f"{end}_node"].where(links[f"{end}_node"] != "", links[end]) for end in ("from", "to")}
    return _chart("The network by load", links.assign(**ends), "node", result, may_be_round=True)


def busiest_node(result: Result) -> Chart | None:
    links = _links_of(result)
    has_nodes = (links["from_node"] + links["to_node"]).ne("").any()
    links = links[links["from_node"].eq(links["to_node"]) & (links["from_node"].ne("") | ~has_nodes)]
    if links.empty:
        return None
    node = links.sort_values(["utilisation", "bytes"], ascending=False, kind="stable")["from_node"].iloc[0]
    links = links[links["from_node"] == node]
    links = links.assign(**{end: links[end].str.removeprefix(f"{node}.") for end in ("from", "to")})
    devices = result.table("classes")["device"] if "classes" in result.tables else []
    root = _kind_of(next(iter(devices), links["from"].iloc[0]).rpartition(".")[2])
    return _chart(f"Inside {node or 'the node'}", links, root, result, may_be_round=False)


def _links_of(result: Result) -> pd.DataFrame:
    links = result.table("links").astype({"from": str, "to": str, "level": str})
    for end in ("from", "to"):
        nodes = {name: match[1] if (match := re.match(r"(node\d+)\.", name)) else "" for name in links[end].unique()}
        links[f"{end}_node"] = links[end].map(nodes).astype(str)
    return links


def _kind_of(name: str) -> str:
    return re.sub(r"\d+(-\d+)?$", "", name)


def _numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name.removeprefix(_kind_of(name)))]


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (_kind_of(name), _numbers_in(name)))


def _groups_of(names: Iterable[str]) -> dict[str, str]:
    """For each part, what is drawn in its place, such as `node64-127`."""
    by_kind = defaultdict(list)
    for name in _in_order(set(names)):
        by_kind[_kind_of(name)].append(name)
    groups = {}
    for kind, members in by_kind.items():
        step = math.ceil(len(members) / _MOST_ALIKE)
        for first in range(0, len(members), step):
            group = members[first : first + step]
            numbers = [number for name in group for number in _numbers_in(name)]
            groups |= dict.fromkeys(group, group[0] if len(group) == 1 else f"{kind}{numbers[0]}-{numbers[-1]}")
    return groups


def _chart(title: str, links: pd.DataFrame, root: str, result: Result, may_be_round: bool) -> Chart:
    groups = _groups_of([*links["from"].unique(), *links["to"].unique()])
    ends = links["from"].map(groups), links["to"].map(groups)
    first, second = ends[0].where(ends[0] < ends[1], ends[1]), ends[1].where(ends[0] < ends[1], ends[0])
    lines = (
        links.assign(first=first, second=second)
        .sort_values("utilisation", kind="stable")
        .groupby(["first", "second"], as_index=False, sort=False)
        .agg(load=("utilisation", "last"), level=("level", "last"), bytes=("bytes", "sum"))
        .sort_values("load", kind="stable")
        .tail(_MOST_LINKS)
    )
    neighbours: _Neighbours = defaultdict(set)
    for one, other in lines[["first", "second"]].values:
        neighbours[one].add(other)
        neighbours[other].add(one)
    layers = _layers_of(neighbours, root)
    is_round = may_be_round and any(neighbours[name] & (set(layer) - {name}) for layer in layers for name in layer)
    places = _in_circles(layers) if is_round else _in_rows(layers)
    hidden = {"axis": None, "scale": {"domain": [0, 1]}}
    spec = {
        "height": _HEIGHT,
        "encoding": {"x": amount("x", None, **hidden), "y": amount("y", None, **hidden)},
        "layer": [_link_layer(lines, places, is_round, result), *_part_layers(layers, places, is_round)],
    }
    caption = "Each link's mean load over the whole run, in its busier direction. Idle links are left out."
    if len(set(groups.values())) < len(groups):
        caption += " Neighbours are drawn as one, with the load of the busiest."
    return Chart(title, caption, spec)


def _layers_of(neighbours: _Neighbours, root: str) -> list[list[str]]:
    """By distance from the parts of the kind `root`. Switches that join nothing else go on their other side."""
    roots = [name for name in neighbours if _kind_of(name) == root] or [min(neighbours)]
    layers = [_in_order(roots)]
    left = set(neighbours) - set(roots)
    while left:
        layer = {other for name in layers[-1] for other in neighbours[name]} & left or {min(left)}
        left -= layer
        place = {name: index for index, name in enumerate(layers[-1])}
        centre = {name: _mean([place[other] for other in neighbours[name] if other in place]) for name in layer}
        layers.append(sorted(_in_order(layer), key=centre.__getitem__))
    if len(layers) > 1:
        leading_on = {_kind_of(name) for name in layers[1] if not neighbours[name] <= set(roots)}
        below = [name for name in layers[1] if leading_on and _kind_of(name) not in leading_on]
        layers = [below, layers[0], [name for name in layers[1] if name not in below], *layers[2:]]
    return [layer for layer in layers if layer]


def _mean(values: list[int]) -> float:
    return sum(values) / len(values) if values else 0


def _in_rows(layers: list[list[str]]) -> dict[str, _Point]:
    return {
        name: ((index + 0.5) / len(layer), 0.1 + 0.8 * depth / (len(layers) - 1) if len(layers) > 1 else 0.25)
        for depth, layer in enumerate(layers)
        for index, name in enumerate(layer)
    }


def _in_circles(layers: list[list[str]]) -> dict[str, _Point]:
    places = {}
    for depth, layer in enumerate(layers):
        radius = 0.44 * (1 - 0.5 * depth / len(layers))
        for index, name in enumerate(layer):
            angle = 2 * math.pi * (index + 0.5) / len(layer)
            places[name] = (0.5 + 0.75 * radius * math.sin(angle), 0.5 + radius * math.cos(angle))
    return places


def _link_layer(lines: pd.DataFrame, places: dict[str, _Point], is_round: bool, result: Result) -> Spec:
    rows = []
    for number, (one, other, load, level, moved) in enumerate(lines.values):
        (x1, y1), (x2, y2) = places[one], places[other]
        # A link within a row arches over the parts between its ends.
        rise = 0.1 + 0.6 * abs(x2 - x1) if y1 == y2 and not is_round else 0
        points = [(x1, y1), ((x1 + x2) / 2, min(1, (y1 + y2) / 2 + rise)), (x2, y2)]
        facts = {"link": f"{one} to {other}", "level": level, "used": percent(load), "carried": size(moved)}
        line = {"line": number, "load": load} | facts
        rows += [line | {"x": round(x, 4), "y": round(y, 4), "order": order} for order, (x, y) in enumerate(points)]
    # The same scale for the network and the node, so that their colours compare.
    top = math.ceil(20 * result.summary.get("busiest_link", {}).get("utilisation", 1)) / 20
    scale = {"domain": [top * stop / 3 for stop in range(4)], "range": _LOAD_COLOURS}
    legend = {"format": ".0%", "titleOrient": "left", "gradientLength": 160, "gradientThickness": 10, "tickCount": 3}
    return {
        "data": {"values": rows},
        "mark": {"type": "line", "interpolate": "basis", "strokeWidth": 2.2 if len(lines) < 70 else 1.3},
        "encoding": {
            "detail": {"field": "line", "type": "ordinal"},
            "order": {"field": "order"},
            "color": amount("load", "Load", scale=scale, legend=legend),
            "tooltip": tooltip("link", "level", "used", "carried"),
        },
    }


def _part_layers(layers: list[list[str]], places: dict[str, _Point], is_round: bool) -> list[Spec]:
    rows = []
    for layer in layers:
        letters = max(map(len, layer)) + 2
        every = math.ceil(len(layer) * letters / (110 if is_round else 64))
        for index, name in enumerate(layer):
            x, y = places[name]
            label = name if index % every == 0 else ""
            rows.append({"x": x, "y": y, "part": name, "label": label, "area": min(170, 1700 / len(layer))})
    parts = data(pd.DataFrame(rows))
    names = {"type": "text", "dy": {"expr": "datum.y > 0.7 ? -15 : 16"}, "fontSize": 11, "limit": 120}
    halo = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round"}
    dots = {"type": "circle", "color": "white", "stroke": INK, "strokeWidth": 1.4, "opacity": 1}
    return [
        {"data": parts, "mark": dots | {"size": {"expr": "datum.area"}}, "encoding": {"tooltip": tooltip("part")}},
        *({"data": parts, "mark": mark, "encoding": {"text": {"field": "label"}}} for mark in (names | halo, names)),
    ]
