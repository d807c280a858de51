"""The terms on matplotlib's axes, for figures that users put together themselves. Our own are in `_charts`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from stepsim._charts import terms
from stepsim._result import Result
from stepsim._terms import COLOURS, TERMS
from stepsim._units import time_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_breakdown(result: Result, *, by: Literal["term", "step", "rank"] = "term", ax: Axes | None = None) -> Axes:
    """Draws where the time of a step goes, on `ax` or on pyplot's current axes, and returns those.

    By term, each has a bar for its exposed time over a pale one for its busy time. By step or by rank, the
    exposed times are stacked.
    """
    if by not in ("term", "step", "rank"):
        raise ValueError(f"by must be 'term', 'step' or 'rank', not {by!r}")
    if ax is None:
        from matplotlib import pyplot  # It is slow to import, and nothing else needs it.

        ax = pyplot.gca()
    if by == "term":
        _draw_bars(ax, result)
    else:
        _draw_stack(ax, result, by)
    return ax


def _draw_bars(axes: Axes, result: Result) -> None:
    rows = result.terms
    unit_s, unit = time_unit(rows[["exposed_s", "busy_s"]].to_numpy().max())
    axes.barh(TERMS, rows["busy_s"] / unit_s, color=list(COLOURS.values()), alpha=0.25)
    axes.barh(TERMS, rows["exposed_s"] / unit_s, color=list(COLOURS.values()), height=0.5)
    axes.yaxis.set_inverted(True)
    axes.set_xlabel(f"Exposed time, over the busy time in pale ({unit})")


def _draw_stack(axes: Axes, result: Result, by: Literal["step", "rank"]) -> None:
    columns = terms.columns(result, by)
    edges = np.r_[columns["first"], columns["last"].max() + 1] - 0.5
    seconds = columns[list(TERMS)].to_numpy()
    unit_s, unit = time_unit(seconds.sum(axis=1).max())
    at_edges = np.vstack([seconds, seconds[-1]]) / unit_s
    axes.stackplot(edges, at_edges.T, labels=TERMS, colors=list(COLOURS.values()), step="post", linewidth=0)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set(xlim=edges[[0, -1]], xlabel=by.capitalize(), ylabel=f"Exposed time ({unit})")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
