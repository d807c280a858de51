"""The links that carried anything, coloured by their load: between the nodes, and inside the busiest one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from stepsim._charts.chart import INK, Chart, Spec, amount, data, tooltip
from stepsim._charts.layout import Layout, as_grid, by_distance, in_order, kind_of, numbers_in
from stepsim._result import Result
from stepsim._units import percent, size

_MOST_ALIKE = 32  # More parts of one kind are drawn in groups of neighbours.
_MOST_IN_GRID = 256
_MOST_LINKS = 2500
_HEIGHT = 300
_LOAD_STEP = 0.05  # The scale of colours ends at a multiple of this.
_LOAD_COLOURS = ["#d5d9e0", "#a98fe0", "#6a3fc2", "#24104f"]


def network(result: Result) -> Chart | None:
    links = _links_of(result)
    links = links[links["from_node"].ne(links["to_node"]) | links["from_node"].eq("")]
    if not any(links["from_node"] + links["to_node"]):
        return None
    ends = {end: links[f"{end}_node"].where(links[f"{end}_node"] != "", links[end]) for end in ("from", "to")}
    return _chart("The network by load", links.assign(**ends), "node", result)


def busiest_node(result: Result) -> Chart | None:
    links = _links_of(result)
    has_nodes = any(links["from_node"] + links["to_node"])
    links = links[links["from_node"].eq(links["to_node"]) & (links["from_node"].ne("") | (not has_nodes))]
    if links.empty:
        return None
    node = links.sort_values(["utilisation", "bytes"], ascending=False, kind="stable")["from_node"].iloc[0]
    links = links[links["from_node"] == node]
    links = links.assign(**{end: links[end].str.removeprefix(f"{node}.") for end in ("from", "to")})
    devices = result.table("classes")["device"].to_list() if "classes" in result.tables else []
    root = kind_of(next(iter(devices), links["from"].iloc[0]).rpartition(".")[2])
    return _chart(f"Inside {node or 'the node'}", links, root, result)


def _links_of(result: Result) -> pd.DataFrame:
    links = result.table("links").astype({"from": str, "to": str, "level": str})
    for end in ("from", "to"):
        nodes = {name: match[1] if (match := re.match(r"(node\d+)\.", name)) else "" for name in links[end].unique()}
        links[f"{end}_node"] = links[end].map(nodes).astype(str)
    return links


def _groups_of(names: Iterable[str]) -> dict[str, str]:
    """For each part, what is drawn in its place, such as `node64-127`."""
    by_kind = defaultdict(list)
    for name in in_order(set(names)):
        by_kind[kind_of(name)].append(name)
    groups: dict[str, str] = {}
    for kind, members in by_kind.items():
        step = math.ceil(len(members) / _MOST_ALIKE)
        for first in range(0, len(members), step):
            group = members[first : first + step]
            numbers = [number for name in group for number in numbers_in(name)]
            groups |= dict.fromkeys(group, group[0] if len(group) == 1 else f"{kind}{numbers[0]}-{numbers[-1]}")
    return groups


def _chart(title: str, links: pd.DataFrame, root: str, result: Result) -> Chart:
    names = {*links["from"].unique(), *links["to"].unique()}
    grid = as_grid(links[["from", "to"]].values.tolist()) if len(names) <= _MOST_IN_GRID else None
    groups = {name: name for name in names} if grid else _groups_of(names)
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
    layout = grid or by_distance(lines[["first", "second"]].values.tolist(), root)
    hidden = {"axis": None, "scale": {"domain": [0, 1]}}
    spec = {
        "height": _HEIGHT,
        "encoding": {"x": amount("x", None, **hidden), "y": amount("y", None, **hidden)},
        "layer": [_link_layer(lines, layout, result), *_part_layers(layout)],
    }
    caption = "Each link's mean load over the whole run, in its busier direction. Idle links are left out."
    if len(set(groups.values())) < len(groups):
        caption += " Neighbours are drawn as one, with the load of the busiest."
    return Chart(title, caption, spec)


def _link_layer(lines: pd.DataFrame, layout: Layout, result: Result) -> Spec:
    rows = []
    for number, (one, other, load, level, moved) in enumerate(lines.values):
        points = layout.path(one, other)
        facts = {"link": f"{one} to {other}", "level": level, "used": percent(load), "carried": size(moved)}
        line = {"line": number, "load": load} | facts
        rows += [line | {"x": round(x, 4), "y": round(y, 4), "order": order} for order, (x, y) in enumerate(points)]
    # The same scale for the network and the node, so that their colours compare.
    highest = result.run_summary.get("busiest_link", {}).get("utilisation") or 1
    top = math.ceil(highest / _LOAD_STEP) * _LOAD_STEP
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


def _part_layers(layout: Layout) -> list[Spec]:
    parts = data(pd.DataFrame([asdict(place) | {"part": name} for name, place in layout.places.items()]))
    names = {"type": "text", "fontSize": 11, "limit": 120, "dx": {"expr": "datum.dx"}, "dy": {"expr": "datum.dy"}}
    halo = {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round"}
    dots = {"type": "circle", "color": "white", "stroke": INK, "strokeWidth": 1.4, "opacity": 1}
    return [
        {"data": parts, "mark": dots | {"size": {"expr": "datum.area"}}, "encoding": {"tooltip": tooltip("part")}},
        *({"data": parts, "mark": mark, "encoding": {"text": {"field": "label"}}} for mark in (names | halo, names)),
    ]
