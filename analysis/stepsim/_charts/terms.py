"""The six terms of a run: in a mean step, by rank and by step."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from stepsim._charts.chart import HEIGHT, Chart, amount, category, colour_by_term, data, palette, scale_of_bars, tooltip
from stepsim._result import Result
from stepsim._terms import COLOURS, PARTS, TERMS
from stepsim._units import duration, percent, time_unit

_MOST_COLUMNS = 160  # So that each is more than two pixels wide.
_MOST_SEPARATE_COLUMNS = 32
_CAPTIONS = {
    "term": "Solid: exposed, the time that the step waited for a term. Pale: busy, how long it ran, hidden or not.",
    "rank": "Each rank's mean step. One that computes for longer makes the others wait.",
    "step": "Each measured step, as a mean over the ranks.",
}


def exposed_and_busy(result: Result) -> Chart:
    seconds = result.terms[["exposed_s", "busy_s"]].set_axis(["solid", "pale"], axis="columns")
    unit_s, unit = time_unit(seconds.to_numpy().max())
    exposed, busy = seconds["solid"].map(duration), seconds["pale"].map(duration)
    label = exposed + " (" + result.terms["share"].map(percent) + ")" + (", busy " + busy).where(busy != exposed, "")
    rows = (seconds / unit_s).assign(end=seconds.max(axis="columns") / unit_s, label=label, exposed=exposed, busy=busy)
    colour = palette("term", list(COLOURS.items())) | {"legend": None}
    along = partial(amount, title=f"Time in a mean step ({unit})", scale=scale_of_bars(0, rows["end"].max(), label))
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
    return Chart(f"Where a step of {duration(result.summary['step_time_s'])} goes", _CAPTIONS["term"], spec, wide=True)


def stack(result: Result, by: Literal["rank", "step"]) -> Chart:
    shown = columns(result, by)
    count = int(shown["last"].max()) + 1
    unit_s, unit = time_unit(shown[list(TERMS)].sum(axis="columns").max())
    rows = stacked(shown, unit_s).join(shown[["first", "last"]])
    rows[by] = [str(first) if first == last else f"{first}-{last}" for first, last in rows[["first", "last"]].values]
    gap = 0.08 if count <= _MOST_SEPARATE_COLUMNS else 0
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
            "y": amount("low", f"Exposed time ({unit})"),
            "y2": {"field": "high"},
            "color": colour_by_term(rows["part"]),
            "tooltip": tooltip(by, "term", "time"),
        },
    }
    sharing = f" Where {by}s share a column, it shows the most unusual one." if count > _MOST_COLUMNS else ""
    return Chart(f"Terms by {by}", _CAPTIONS[by] + sharing, spec, only_on_request=count == 1)


def columns(result: Result, by: Literal["rank", "step"]) -> pd.DataFrame:
    """A row for each column of a stack: the terms, the parts of sync, and the `first` and `last` that it stands for.

    A mean would hide one slow rank among thousands, so a column takes the row that is farthest from the median.
    """
    if by == "rank":
        means = result.breakdown.by_rank().join(result.sync.by_rank())
    else:
        means = result.breakdown.by_step().join(result.sync.by_step())
    values = means.to_numpy()
    distance = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    groups = np.array_split(np.arange(len(values)), min(len(values), _MOST_COLUMNS))
    chosen = values[[group[distance[group].argmax()] for group in groups]]
    firsts = np.array([group[0] for group in groups])
    if len(values) > _MOST_SEPARATE_COLUMNS:  # Equal neighbours become one, which leaves no seams between them.
        differs = np.r_[True, ~np.isclose(chosen[1:], chosen[:-1], rtol=1e-9, atol=0).all(axis=1)]
        chosen, firsts = chosen[differs], firsts[differs]
    return pd.DataFrame(chosen, columns=means.columns).assign(first=firsts, last=np.r_[firsts[1:], len(values)] - 1)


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
