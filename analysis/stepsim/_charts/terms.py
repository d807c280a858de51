"""The six terms of a run: in a mean step, by rank and by step."""

from functools import partial
from typing import Literal

import pandas as pd

from stepsim import _breakdown
from stepsim._charts.chart import HEIGHT, Chart, amount, category, colour_by_term, data, palette, scale_of_bars, tooltip
from stepsim._result import Result
from stepsim._terms import COLOURS, PARTS
from stepsim._units import duration


def exposed_and_busy(result: Result) -> Chart:
    view = _breakdown.bars(result)
    lengths = view.rows[["exposed_s", "busy_s", "end_s"]].set_axis(["solid", "pale", "end"], axis=1) / view.unit_s
    rows = lengths.assign(
        label=view.rows["label"], exposed=view.rows["exposed_s"].map(duration), busy=view.rows["busy_s"].map(duration)
    )
    colour = palette("term", list(COLOURS.items())) | {"legend": None}

    along = partial(amount, title=view.axis, scale=scale_of_bars(0, rows["end"].max(), rows["label"]))

    spec = {
        "data": data(rows.reset_index()),
        "height": 180,
        "encoding": {"y": category("term"), "tooltip": tooltip("term", "exposed", "busy")},
        "layer": [
            {"mark": {"type": "bar", "opacity": 0.25, "size": 24}, "encoding": {"x": along("pale"), "color": colour}},
            {"mark": {"type": "bar", "size": 14}, "encoding": {"x": along("solid"), "color": colour}},
            {
                "mark": {"type": "text", "align": "left", "dx": 8},
                "encoding": {"x": along("end"), "text": {"field": "label"}},
            },
        ],
    }
    return Chart(view.title, view.caption, spec, wide=True)


def stack(result: Result, by: Literal["rank", "step"]) -> Chart:
    view = _breakdown.columns(result, by)
    count = int(view.rows["last"].max()) + 1
    rows = stacked(view.rows, view.unit_s).join(view.rows[["first", "last"]])
    rows[by] = [str(first) if first == last else f"{first}-{last}" for first, last in rows[["first", "last"]].values]
    gap = 0.08 if count <= _breakdown.MOST_SEPARATE_COLUMNS else 0
    margin = max(0.5, 2.5 - count / 2)  # So that one or two bars do not fill the plot.
    rows["left"], rows["right"] = rows["first"] - 0.5 + gap, rows["last"] + 0.5 - gap
    ticks = {"format": ",d", "grid": False, "tickMinStep": 1} | ({"values": list(range(count))} if count <= 8 else {})
    scale = {"domain": [-margin, count - 1 + margin], "nice": False, "round": True}
    spec = {
        "data": data(rows),
        "height": HEIGHT,
        "mark": "rect",
        "encoding": {
            "x": amount("left", by.capitalize(), scale=scale, axis=ticks),
            "x2": {"field": "right"},
            "y": amount("low", view.axis),
            "y2": {"field": "high"},
            "color": colour_by_term(rows["part"]),
            "tooltip": tooltip(by, "term", "time"),
        },
    }
    return Chart(view.title, view.caption, spec, only_on_request=count == 1)


def stacked(parts: pd.DataFrame, unit_s: float) -> pd.DataFrame:
    """From seconds with a column for each part, a row for each piece of a stacked bar. The index stays.

    Negative pieces stack downwards from zero.
    """
    seconds = parts[list(PARTS)]
    ends = seconds.clip(lower=0).cumsum(axis="columns").where(seconds > 0, seconds.clip(upper=0).cumsum(axis="columns"))
    pieces = [
        pd.DataFrame(
            {
                "part": part,
                "term": label,
                "low": (ends[part] - seconds[part]) / unit_s,
                "high": ends[part] / unit_s,
                "time": seconds[part].map(duration),
            }
        )[seconds[part].abs() > 0]
        for part, (label, _) in PARTS.items()
    ]
    return pd.concat(pieces)
