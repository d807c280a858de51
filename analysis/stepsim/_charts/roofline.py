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
_LONGEST_NAME = 140  # Pixels.
_MOST_ROOFS = 4
_TERA = 1e12
_PEAK, _BANDWIDTH = "peak_flops_per_s", "bandwidth_bytes_per_s"
_SHAPES = {"compute": "circle", "bandwidth": "diamond", "latency": "triangle-up"}

_Range = tuple[float, float]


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
    """The rates under which most time is spent, in units of 10^12. Older results have none."""
    if column not in kernels:
        return []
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
    names = {
        "data": data(_nameable(points, xs, ys)),
        "mark": {"type": "text", "align": {"expr": "datum.align"}, "dy": 18, "fontSize": 11, "limit": _LONGEST_NAME},
        "encoding": {"text": {"field": "kernel"}},
    }
    return [marks, names]


def _nameable(points: pd.DataFrame, xs: _Range, ys: _Range) -> pd.DataFrame:
    """The heaviest points whose names would not collide."""
    across = NARROW * np.log(points["x"] / xs[0]) / math.log(xs[1] / xs[0])
    up = HEIGHT * np.log(points["y"] / ys[0]) / math.log(ys[1] / ys[0])
    width = (6 * points["kernel"].str.len()).clip(upper=_LONGEST_NAME) + 10
    # Under a slope there is room to the right, and under a level roof to both sides.
    is_centred = (points["bound"] == "compute") | (across + width > NARROW)
    across = across.where(~is_centred, across - width / 2)
    chosen: list[int] = []
    for point in points.index:
        apart = (
            abs(up[point] - up[other]) > 13
            or across[point] > across[other] + width[other]
            or across[other] > across[point] + width[point]
            for other in chosen
        )
        if len(chosen) < _MOST_NAMED and all(apart):
            chosen.append(point)
    return points.assign(align=np.where(is_centred, "center", "left")).loc[chosen, ["x", "y", "kernel", "align"]]
