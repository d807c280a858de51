"""The breakdown on matplotlib's axes, for figures that users put together themselves."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from stepsim._result import Result
from stepsim._terms import COLOURS, TERMS
from stepsim._units import duration, time_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURE_INCHES = (8, 3.8)


def plot_breakdown(
    result: Result,
    path: str | os.PathLike[str] | None = None,
    *,
    by: Literal["term", "step", "rank"] = "term",
    ax: Axes | None = None,
) -> Axes:
    """Draws where the time of a step goes, and returns the axes.

    By term, each has a bar for its exposed time over a pale one for its busy time. By step or by rank, the
    exposed times are stacked. With a `path` the figure is saved, in the format of its ending: .png, .svg or .pdf.
    """
    if by not in ("term", "step", "rank"):
        raise ValueError(f"by must be 'term', 'step' or 'rank', not {by!r}")
    axes = ax if ax is not None else _new_axes(for_screen=path is None)
    if by == "term":
        _draw_terms(axes, result.summary["breakdown_s"], result.summary["busy_s"])
    else:
        _draw_stack(axes, result.breakdown.by_step() if by == "step" else result.breakdown.by_rank())
    axes.set_title(f"Where a step of {duration(result.summary['step_time_s'])} goes", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        axes.figure.figure.savefig(path, dpi=150)
    return axes


def _new_axes(for_screen: bool) -> Axes:
    # Imported here, so that those who only read results do not wait for matplotlib.
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    # pyplot keeps its figures until they are closed, so one that only goes to a file is made without it.
    new_figure = pyplot.figure if for_screen else Figure
    return new_figure(figsize=_FIGURE_INCHES, layout="constrained").add_subplot()


def _draw_terms(axes: Axes, exposed: Mapping[str, float], busy: Mapping[str, float]) -> None:
    size, unit = time_unit(max(*exposed.values(), *busy.values()))
    step = sum(exposed.values())
    colours = [COLOURS[term] for term in TERMS]
    axes.barh(TERMS, [busy[term] / size for term in TERMS], color=colours, alpha=0.3)
    axes.barh(TERMS, [exposed[term] / size for term in TERMS], color=colours, height=0.5)
    for row, term in enumerate(TERMS):
        label = f"{duration(exposed[term])} ({exposed[term] / step if step else 0:.1%})"
        end = max(exposed[term], busy[term]) / size
        axes.annotate(label, (end, row), xytext=(5, 0), textcoords="offset points", va="center")
    axes.invert_yaxis()
    axes.margins(x=0.25)
    axes.set_xlabel(f"Time in a mean step ({unit}). Solid and labelled: exposed. Pale: busy, hidden or not")


def _draw_stack(axes: Axes, means: pd.DataFrame) -> None:
    size, unit = time_unit(float(means.sum(axis=1).max()))
    values = means.to_numpy() / size
    # Equal neighbours are drawn as one, which keeps an SVG of 131,072 ranks small.
    starts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]).any(axis=1)])
    edges = np.r_[starts, len(values)] - 0.5
    colours = [COLOURS[term] for term in TERMS]
    axes.stackplot(edges, values[np.r_[starts, -1]].T, labels=TERMS, colors=colours, step="post", linewidth=0)
    axes.margins(x=0)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_xlabel(str(means.index.name).capitalize())
    axes.set_ylabel(f"Exposed time ({unit})")
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles[::-1], labels[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
