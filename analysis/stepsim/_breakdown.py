"""What the plots of a run's terms show. `_charts.terms` draws it in Vega-Lite, and `_plot` in matplotlib."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stepsim._result import Result
from stepsim._terms import TERMS
from stepsim._units import duration, percent, time_unit

_MOST_COLUMNS = 160  # So that each is more than two pixels wide.
MOST_SEPARATE_COLUMNS = 32


@dataclass(frozen=True)
class View:
    title: str
    caption: str
    rows: pd.DataFrame
    """With times in seconds."""
    unit_s: float
    axis: str
    """The title of the axis of time, which counts in `unit_s`."""


def bars(result: Result) -> View:
    """`Result.terms`, with where each term's longer bar ends, and its label."""
    rows = result.terms
    rows["end_s"] = rows[["exposed_s", "busy_s"]].max(axis="columns")
    exposed, busy = rows["exposed_s"].map(duration), rows["busy_s"].map(duration)
    rows["label"] = exposed + " (" + rows["share"].map(percent) + ")" + (", busy " + busy).where(busy != exposed, "")
    unit_s, unit = time_unit(rows["end_s"].max())
    return View(
        title=f"Where a step of {duration(result.summary['step_time_s'])} goes",
        caption="Solid: exposed, the time that the step waited for a term. Pale: busy, how long it ran, hidden or not.",
        rows=rows,
        unit_s=unit_s,
        axis=f"Time in a mean step ({unit})",
    )


def columns(result: Result, by: Literal["rank", "step"]) -> View:
    """A row for each column of a stack: the terms, the parts of sync, and the `first` and `last` that it stands for."""
    if by == "rank":
        means = result.breakdown.by_rank().join(result.sync.by_rank())
        caption = "Each rank's mean step. One that computes for longer makes the others wait."
    else:
        means = result.breakdown.by_step().join(result.sync.by_step())
        caption = "Each measured step, as a mean over the ranks."
    if len(means) > _MOST_COLUMNS:
        caption += f" Where {by}s share a column, it shows the most unusual one."
    unit_s, unit = time_unit(means[list(TERMS)].sum(axis="columns").max())
    return View(f"Terms by {by}", caption, _representatives(means), unit_s, f"Exposed time ({unit})")


def _representatives(means: pd.DataFrame) -> pd.DataFrame:
    """A mean would hide one slow rank among thousands, so a column takes the row that is farthest from the median."""
    values = means.to_numpy()
    distance = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    groups = np.array_split(np.arange(len(values)), min(len(values), _MOST_COLUMNS))
    chosen = values[[group[distance[group].argmax()] for group in groups]]
    firsts = np.array([group[0] for group in groups])
    if len(values) > MOST_SEPARATE_COLUMNS:  # Equal neighbours become one, which leaves no seams between them.
        differs = np.r_[True, ~np.isclose(chosen[1:], chosen[:-1], rtol=1e-9, atol=0).all(axis=1)]
        chosen, firsts = chosen[differs], firsts[differs]
    return pd.DataFrame(chosen, columns=means.columns).assign(first=firsts, last=np.r_[firsts[1:], len(values)] - 1)
