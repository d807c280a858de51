"""The six terms of a run: in a mean step, by rank and by step."""

import numpy as np
import pandas as pd

from stepsim._charts.chart import HEIGHT, Chart, amount, category, colour_by_term, data, palette, tooltip
from stepsim._result import Result
from stepsim._terms import COLOURS, PARTS, TERMS
from stepsim._units import duration, percent, time_unit

_MOST_COLUMNS = 160  # So that each is more than two pixels wide.


def exposed_and_busy(result: Result) -> Chart:
    terms = result.terms
    longest = terms[["exposed_s", "busy_s"]].max(axis="columns")
    size, unit = time_unit(longest.max())
    rows = pd.DataFrame(
        {
            "term": TERMS,
            "solid": terms["exposed_s"] / size,
            "pale": terms["busy_s"] / size,
            "end": longest / size,
            "exposed": terms["exposed_s"].map(duration),
            "busy": terms["busy_s"].map(duration),
        }
    )
    rows["label"] = rows["exposed"] + "  (" + terms["share"].map(percent) + ")"
    colour = palette("term", list(COLOURS.items())) | {"legend": None}

    def along(field: str) -> dict[str, object]:
        return amount(field, f"Time in a mean step ({unit})", scale={"domain": [0, 1.15 * rows["end"].max() or 1]})

    spec = {
        "data": data(rows),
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
    caption = (
        "Solid: exposed, the time that the step waited for a term. Pale: busy, how long that work ran, hidden or not."
    )
    return Chart(f"Where a step of {duration(result.summary['step_time_s'])} goes", caption, spec, wide=True)


def by_rank(result: Result) -> Chart:
    parts = result.breakdown.by_rank().join(result.sync.by_rank())
    return _stack(parts, "rank", "Each rank's mean step. One that computes for longer makes the others wait.")


def by_step(result: Result) -> Chart:
    parts = result.breakdown.by_step().join(result.sync.by_step())
    return _stack(parts, "step", "Each measured step, as a mean over the ranks.")


def stacked(parts: pd.DataFrame, size: float) -> pd.DataFrame:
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
                "low": (ends[part] - seconds[part]) / size,
                "high": ends[part] / size,
                "time": seconds[part].map(duration),
            }
        )[seconds[part].abs() > 0]
        for part, (label, _) in PARTS.items()
    ]
    return pd.concat(pieces)


def _stack(parts: pd.DataFrame, noun: str, caption: str) -> Chart:
    count = len(parts)
    size, unit = time_unit(parts[list(TERMS)].sum(axis="columns").max())
    columns = _representatives(parts[list(PARTS)])
    rows = stacked(columns, size).join(columns[["first", "last"]])
    rows[noun] = [str(first) if first == last else f"{first}-{last}" for first, last in rows[["first", "last"]].values]
    gap = 0.08 if count <= 32 else 0
    margin = max(0.5, 2.5 - count / 2)  # So that one or two bars do not fill the plot.
    rows["left"], rows["right"] = rows["first"] - 0.5 + gap, rows["last"] + 0.5 - gap
    ticks = {"format": ",d", "grid": False, "tickMinStep": 1} | ({"values": list(range(count))} if count <= 8 else {})
    spec = {
        "data": data(rows),
        "height": HEIGHT,
        "mark": "rect",
        "encoding": {
            "x": amount(
                "left",
                noun.capitalize(),
                scale={"domain": [-margin, count - 1 + margin], "nice": False, "round": True},
                axis=ticks,
            ),
            "x2": {"field": "right"},
            "y": amount("low", f"Exposed time ({unit})"),
            "y2": {"field": "high"},
            "color": colour_by_term(rows["part"]),
            "tooltip": tooltip(noun, "term", "time"),
        },
    }
    if count > _MOST_COLUMNS:
        caption += f" Where {noun}s share a column, it shows the most unusual one."
    return Chart(f"Terms by {noun}", caption, spec)


def _representatives(parts: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of the plot, with the `first` and `last` that it stands for.

    A mean would hide one slow rank among thousands, so a column takes the row that is farthest from the median.
    """
    values = parts.to_numpy()
    distance = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    groups = np.array_split(np.arange(len(values)), min(len(values), _MOST_COLUMNS))
    chosen = values[[group[distance[group].argmax()] for group in groups]]
    firsts = np.array([group[0] for group in groups])
    if len(values) > 32:  # Equal neighbours become one, which leaves no seams between them.
        differs = np.r_[True, ~np.isclose(chosen[1:], chosen[:-1], rtol=1e-9, atol=0).all(axis=1)]
        chosen, firsts = chosen[differs], firsts[differs]
    return pd.DataFrame(chosen, columns=parts.columns).assign(first=firsts, last=np.r_[firsts[1:], len(values)] - 1)
