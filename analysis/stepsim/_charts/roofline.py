"""Each kernel's rate against its FLOPs a byte, under the limits that its device sets."""

import math

import numpy as np
import pandas as pd

from stepsim._charts.chart import FAINT_INK, HEIGHT, NARROW, Chart, Spec, amount, category, data, tooltip
from stepsim._result import Result
from stepsim._terms import COLOURS
from stepsim._units import counted, duration, percent, three_digits, with_prefix

_MOST_KERNELS = 400
_MOST_NAMED = 7
_LONGEST_NAME, _LETTER_WIDTH, _LINE_HEIGHT, _MARK_RADIUS = 170, 6, 13, 6  # Pixels.
_MOST_ROOFS = 4
_TERA = 1e12
_PEAK, _BANDWIDTH = "peak_flops_per_s", "bandwidth_bytes_per_s"
_SHAPES = {"compute": "circle", "bandwidth": "diamond", "latency": "triangle-up"}

_Range = tuple[float, float]
_Box = tuple[_Range, _Range]


def kernels_under_roofs(result: Result) -> Chart | None:
    if "kernels" not in result.tables:
        return None
    table = result.table("kernels")
    table["total_s"] = table["time_s"] * table["calls"]
    table["share"] = table["total_s"] / table["total_s"].sum()
    drawn = table[(table["flops"] > 0) & (table["bytes"] > 0) & (table["time_s"] > 0)]
    if drawn.empty:
        return None
    points = _points(drawn)
    peaks, bandwidths = _roofs(drawn, _PEAK), _roofs(drawn, _BANDWIDTH)
    ridges = [peak / bandwidth for peak in peaks for bandwidth in bandwidths]
    xs = _with_margins([*points["x"], *ridges], 3, 8)
    ys = _with_margins([*points["y"], *peaks, *(bandwidth * xs[0] for bandwidth in bandwidths)], 2.5, 3)
    spec = {
        "height": HEIGHT,
        "encoding": {"x": _log_axis("x", "FLOPs a byte", xs), "y": _log_axis("y", "TFLOP/s", ys)},
        "layer": [*_roof_layers(peaks, bandwidths, xs, ys), *_point_layers(points, xs, ys)],
    }
    caption = "Each kernel alone on its device; a larger mark takes more of the step."
    if not ridges:
        caption += " This result does not state both roofs."
    if left_out := len(table) - len(drawn):
        share = percent(1 - drawn["share"].sum())
        caption += f" Not shown: {counted(left_out, 'kernel')} without FLOPs or bytes, {share} of the kernel time."
    return Chart("Roofline", caption, spec)


def _points(kernels: pd.DataFrame) -> pd.DataFrame:
    """The stages of a pipeline have the same kernels, which become one point."""
    alike = kernels.groupby(["name", "bound", "flops", "bytes", "time_s"], observed=True, as_index=False)
    sums = alike[["share"]].sum().nlargest(_MOST_KERNELS, "share")
    rate, intensity = sums["flops"] / sums["time_s"], sums["flops"] / sums["bytes"]
    return pd.DataFrame(
        {
            "x": intensity,
            "y": rate / _TERA,
            "weight": sums["share"],
            "kernel": sums["name"].astype(str),
            "bound": sums["bound"].astype(str),
            "rate": [with_prefix(value, "FLOP/s") for value in rate],
            "FLOPs a byte": intensity.map(three_digits),
            "one call": sums["time_s"].map(duration),
            "of kernel time": sums["share"].map(percent),
        }
    )


def _roofs(kernels: pd.DataFrame, column: str) -> list[float]:
    """The rates under which most time is spent, in units of 10^12."""
    limited = kernels[np.isfinite(kernels[column]) & (kernels[column] > 0)]
    return [rate / _TERA for rate in limited.groupby(column)["share"].sum().nlargest(_MOST_ROOFS).index]


def _with_margins(values: list[float], below: float, above: float) -> _Range:
    return min(values) / below, max(values) * above


def _log_axis(field: str, title: str, domain: _Range) -> Spec:
    powers = [10.0**power for power in range(math.ceil(math.log10(domain[0])), math.floor(math.log10(domain[1])) + 1)]
    ticks = {"format": ",~g"} | ({"values": powers} if len(powers) > 1 else {})
    return amount(field, title, scale={"type": "log", "domain": list(domain), "nice": False}, axis=ticks)


def _roof_layers(peaks: list[float], bandwidths: list[float], xs: _Range, ys: _Range) -> list[Spec]:
    """A level roof begins at the steepest slope, and a slope ends at the highest roof."""
    lines, level_names, slope_names = [], [], []
    for peak in peaks:
        lines.append({"x": peak / max(bandwidths) if bandwidths else xs[0], "y": peak, "x2": xs[1], "y2": peak})
        level_names.append({"x": xs[1], "y": peak, "text": with_prefix(peak * _TERA, "FLOP/s")})
    for bandwidth in bandwidths:
        end = min(xs[1], max(peaks, default=ys[1]) / bandwidth)
        lines.append({"x": xs[0], "y": xs[0] * bandwidth, "x2": end, "y2": end * bandwidth})
        middle = math.sqrt(xs[0] * end)
        slope_names.append({"x": middle, "y": middle * bandwidth, "text": with_prefix(bandwidth * _TERA, "B/s")})
    style = {"type": "text", "align": "right", "baseline": "bottom", "color": FAINT_INK, "dy": -4}
    return [
        {
            "data": {"values": lines},
            "mark": {"type": "rule", "color": FAINT_INK, "strokeWidth": 1.5},
            "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
        },
        {"data": {"values": level_names + slope_names}, "mark": style, "encoding": {"text": {"field": "text"}}},
    ]


def _point_layers(points: pd.DataFrame, xs: _Range, ys: _Range) -> list[Spec]:
    bounds = [bound for bound in _SHAPES if bound in set(points["bound"])]
    shapes = {"domain": bounds, "range": [_SHAPES[bound] for bound in bounds]}
    marks = {
        "data": data(points),
        "mark": {"type": "point", "filled": True, "color": COLOURS["compute"], "opacity": 0.7, "stroke": "white"},
        "encoding": {
            "size": amount("weight", None, scale={"range": [70, 380]}, legend=None),
            "shape": category("bound", "Bound by", scale=shapes, legend={"titleOrient": "left", "symbolType": None}),
            "tooltip": tooltip("kernel", "bound", "rate", "FLOPs a byte", "one call", "of kernel time"),
        },
    }
    offsets = {offset: {"expr": f"datum.{offset}"} for offset in ("align", "dx", "dy")}
    names = {
        "data": {"values": _placed_names(points, xs, ys)},
        "mark": {"type": "text", "baseline": "middle", "fontSize": 11, "limit": _LONGEST_NAME} | offsets,
        "encoding": {"text": {"field": "kernel"}},
    }
    return [marks, names]


def _placed_names(points: pd.DataFrame, xs: _Range, ys: _Range) -> list[Spec]:
    """For the heaviest points, where a name covers no mark and no other name."""
    across = NARROW * np.log(points["x"] / xs[0]) / math.log(xs[1] / xs[0])
    down = HEIGHT * np.log(ys[1] / points["y"]) / math.log(ys[1] / ys[0])
    taken = [_box(x, y, 2 * _MARK_RADIUS, 2 * _MARK_RADIUS) for x, y in zip(across, down, strict=True)]
    names: list[Spec] = []
    for point, x, y in zip(points.to_dict("records"), across, down, strict=True):
        width = min(_LONGEST_NAME, _LETTER_WIDTH * len(point["kernel"])) + _LETTER_WIDTH
        if point["bound"] == "compute":  # Under a level roof there is room below, and under a slope to the right.
            place = {"align": "center", "dx": 0, "dy": 3 * _MARK_RADIUS}
            box = _box(x, y + 3 * _MARK_RADIUS, width, _LINE_HEIGHT)
        else:
            place = {"align": "left", "dx": 2 * _MARK_RADIUS, "dy": 0}
            box = _box(x + 2 * _MARK_RADIUS + width / 2, y, width, _LINE_HEIGHT)
        if box[0][0] > 0 and box[0][1] < NARROW and not any(_overlap(box, other) for other in taken):
            taken.append(box)
            names.append({"x": point["x"], "y": point["y"], "kernel": point["kernel"]} | place)
        if len(names) == _MOST_NAMED:
            break
    return names


def _box(x: float, y: float, width: float, height: float) -> _Box:
    return (x - width / 2, x + width / 2), (y - height / 2, y + height / 2)


def _overlap(one: _Box, other: _Box) -> bool:
    return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(one, other, strict=True))
