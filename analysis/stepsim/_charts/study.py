"""Plots of many runs: a comparison, a sweep, or any other study."""

import math
from typing import Any

import pandas as pd

from stepsim._charts.chart import (
    FAINT_INK,
    Chart,
    Spec,
    amount,
    category,
    colour_by_term,
    data,
    palette,
    tooltip,
)
from stepsim._charts.terms import stacked
from stepsim._study import labels_of, varied_keys
from stepsim._terms import PARTS
from stepsim._units import duration, three_digits, time_unit

_MOST_BARS = 40
_MOST_VALUES = 60  # Along one side of a grid.
_MOST_POINTS = 5000
_ROW_HEIGHT = 30
# None of them is a term's.
_SERIES = ["#3b4252", "#8f6fd1", "#a6761d", "#9aa3b2", "#4b2a94", "#b0b83a", "#8c2f4b", "#c9b8f0"]


def stacked_terms(runs: pd.DataFrame) -> Chart | None:
    shown = _some_of(runs)
    if shown["step_time_s"].isna().all():
        return None
    size, unit = time_unit(shown["step_time_s"].max())
    notes = pd.DataFrame({"run": shown["run"], "high": shown["step_time_s"].fillna(0) / size})
    notes["note"] = [_note_on(run) for _, run in shown.iterrows()]
    spec = _bars(shown, _parts_of(shown), size, notes, f"Step time ({unit})")
    caption = (
        "The exposed time of each term. Speed counts tokens or samples where there are any, against the first run."
    )
    if len(shown) < len(runs):
        caption += f" These are the fastest {len(shown)} of {len(runs):,}."
    return Chart("Where each step goes", caption, spec, wide=True)


def differences(runs: pd.DataFrame) -> Chart | None:
    ran = _some_of(runs[runs["status"] == "ok"])
    if len(ran) < 2 or varied_keys(runs):
        return None
    parts = _parts_of(ran)
    changes, others = (parts - parts.iloc[0]).iloc[1:], ran.iloc[1:]
    size, unit = time_unit(changes.abs().sum(axis="columns").max())
    notes = pd.DataFrame({"run": others["run"], "high": changes.clip(lower=0).sum(axis="columns") / size})
    net = others["step_time_s"] - ran["step_time_s"].iloc[0]
    notes["note"] = [("+" if change > 0 else "") + duration(change) for change in net]
    spec = _bars(others, changes, size, notes, f"Change in the step time ({unit})")
    caption = "What each term gains, on the left, or loses, on the right. The figure is their sum."
    return Chart(f"Differences from {ran['run'].iloc[0]}", caption, spec, wide=True)


def curves(runs: pd.DataFrame) -> Chart | None:
    """Along the key with the most values, with a line for each combination of the others."""
    keys = _keys_by_length(runs)
    if not keys or runs["step_time_s"].isna().all():
        return None
    rows, measure = _measured(runs)
    rows["series"] = labels_of(runs, keys[1:]) if keys[1:] else ""
    series = list(rows["series"].unique())
    if len(series) > len(_SERIES):
        return None
    values = runs[keys[0]].reset_index(drop=True)
    is_continuous = pd.api.types.is_numeric_dtype(values) and values.nunique() > 16
    rows["x"] = values if is_continuous else values.astype(str)
    along = (
        amount("x", keys[0]) if is_continuous else category("x", keys[0], axis={"labelAngle": 0, "labelOverlap": True})
    )
    colour = palette("series", list(zip(series, _SERIES, strict=False)))
    legend = {"title": ", ".join(keys[1:]), "titleOrient": "left", "titleLimit": 500} if keys[1:] else None
    spec = {
        "data": data(rows.iloc[:: math.ceil(len(rows) / _MOST_POINTS)]),
        "height": 280,
        "mark": {"type": "line", "point": {"size": 70 if len(rows) < 200 else 8}, "strokeWidth": 2.2},
        "encoding": {
            "x": along,
            "y": amount("value", measure),
            "color": colour | {"legend": legend},
            "tooltip": tooltip("run", "step", "speed"),
        },
    }
    return Chart(f"{measure} against {keys[0]}", "A point that cannot run, or does not fit, is a gap.", spec, wide=True)


def grid(runs: pd.DataFrame) -> Chart | None:
    """The two keys with the most values, with the fastest of the other keys' points in each cell."""
    keys = _keys_by_length(runs)
    if len(keys) < 2 or runs["step_time_s"].isna().all():
        return None
    rows, measure = _measured(runs)
    sides = {}
    for side, key in zip("xy", keys, strict=False):
        rows[side] = runs[key].astype(str).to_numpy()
        values = list(rows[side].unique())
        sides[side] = values[:: math.ceil(len(values) / _MOST_VALUES)]
    cells = rows[rows["x"].isin(sides["x"]) & rows["y"].isin(sides["y"])]
    cells = cells.sort_values("rank").drop_duplicates(["x", "y"])
    cells["text"] = cells["value"].map(three_digits).where(cells["value"].notna(), "-")
    cells["dark"] = cells["value"] > (cells["value"].min() + cells["value"].max()) / 2
    shade = amount(
        "value", measure, scale={"range": ["#ece6f9", "#4b2a94"]}, legend={"titleOrient": "left", "format": "~s"}
    )
    ink = {"expr": "datum.dark ? 'white' : 'black'"}
    figures = [{"mark": {"type": "text", "color": ink}, "encoding": {"text": {"field": "text"}}}]
    spec = {
        "data": data(cells),
        "height": min(600, 36 * len(sides["y"])),
        "encoding": {
            "x": category("x", keys[0], scale={"domain": sides["x"]}, axis={"labelAngle": 0, "labelOverlap": True}),
            "y": category("y", keys[1], scale={"domain": sides["y"]}, axis={"labelOverlap": True}),
            "tooltip": tooltip("run", "step", "speed"),
        },
        "layer": [
            {"mark": {"type": "rect", "stroke": "white", "strokeWidth": 2}, "encoding": {"color": shade}},
            *(figures if len(sides["x"]) <= 14 else []),
        ],
    }
    others = f" Each cell has the fastest over {', '.join(keys[2:])}." if keys[2:] else ""
    return Chart(f"{measure} over the grid", f"An empty cell cannot run, or does not fit.{others}", spec, wide=True)


def _keys_by_length(runs: pd.DataFrame) -> list[str]:
    """Those that vary, numbers before words where the lengths are equal."""
    keys = [key for key in varied_keys(runs) if runs[key].astype(str).nunique() > 1]
    return sorted(
        keys, key=lambda key: (-runs[key].astype(str).nunique(), not pd.api.types.is_numeric_dtype(runs[key]))
    )


def _measured(runs: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """What to plot for each run, and its name. Throughput comes first, since points may differ in their batch."""
    table = runs.assign(run=labels_of(runs)).reset_index(drop=True)
    size, unit = time_unit(table["step_time_s"].max())
    values, measure = table["step_time_s"] / size, f"Step time ({unit})"
    for column, name in (("samples_per_s", "Samples a second"), ("tokens_per_s", "Tokens a second")):
        if column in table and table[column].count() == table["step_time_s"].count():
            values, measure = table[column], name
    if "whole_run_s" in table and table["whole_run_s"].count():
        values, measure = table["whole_run_s"] / 86400, "Days for the whole run"
    rows = {
        "run": table["run"],
        "value": values.where(table["fits"]),
        "rank": -table["speedup"].where(table["fits"]),
        "step": table["step_time_s"].map(duration, na_action="ignore").fillna("-"),
        "speed": table["speedup"].map(lambda factor: f"{three_digits(factor)}x", na_action="ignore").fillna("-"),
    }
    return pd.DataFrame(rows), measure


def _some_of(runs: pd.DataFrame) -> pd.DataFrame:
    """With a column `run` of distinct labels, and numbered from zero."""
    table = runs.assign(run=labels_of(runs)).reset_index(drop=True)
    return table.nlargest(_MOST_BARS, "speedup").sort_index() if len(table) > _MOST_BARS else table


def _parts_of(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[[f"{part}_s" for part in PARTS]].set_axis(list(PARTS), axis="columns").fillna(0)


def _note_on(run: "pd.Series[Any]") -> str:
    if run["status"] != "ok":
        return "cannot run"
    note = f"{duration(run['step_time_s'])}, {three_digits(run['speedup'])}x the speed"
    return note if run["fits"] else f"{note}, does not fit"


def _bars(runs: pd.DataFrame, parts: pd.DataFrame, size: float, notes: pd.DataFrame, title: str) -> Spec:
    pieces = stacked(parts, size).join(runs["run"])
    low, high = min([0, *pieces["high"]]), notes["high"].max()
    scale = {"domain": [low, high + 0.2 * (high - low) or 1], "nice": False}
    bars = {
        "x": amount("low", title, scale=scale),
        "x2": {"field": "high"},
        "color": colour_by_term(pieces["part"]),
        "tooltip": tooltip("run", "term", "time"),
    }
    return {
        "height": _ROW_HEIGHT * len(runs),
        "encoding": {
            "y": category("run", scale={"domain": list(runs["run"]), "paddingInner": 0.3, "paddingOuter": 0.2})
        },
        "layer": [
            {"data": data(pieces), "mark": "bar", "encoding": bars},
            {
                "data": data(notes),
                "mark": {"type": "text", "align": "left", "dx": 8, "color": FAINT_INK},
                "encoding": {"x": amount("high", title), "text": {"field": "note"}},
            },
        ],
    }
