"""The breakdown on matplotlib's axes, for figures that users put together themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from stepsim import _breakdown
from stepsim._files import PathLike
from stepsim._result import Result
from stepsim._terms import COLOURS, TERMS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURE_INCHES = (8, 3.8)


def plot_breakdown(
    result: Result,
    path: PathLike | None = None,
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
        view = _breakdown.bars(result)
        _draw_bars(axes, view)
    else:
        view = _breakdown.columns(result, by)
        _draw_stack(axes, view, by)
    axes.set_title(view.title, loc="left")
    if ax is None:
        axes.figure.supxlabel(view.caption, fontsize="small", color="dimgrey", wrap=True)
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


def _draw_bars(axes: Axes, view: _breakdown.View) -> None:
    colours = list(COLOURS.values())
    axes.barh(TERMS, view.rows["busy_s"] / view.unit_s, color=colours, alpha=0.25)
    axes.barh(TERMS, view.rows["exposed_s"] / view.unit_s, color=colours, height=0.5)
    for row, (label, end_s) in enumerate(view.rows[["label", "end_s"]].values):
        axes.annotate(label, (end_s / view.unit_s, row), xytext=(5, 0), textcoords="offset points", va="center")
    axes.invert_yaxis()
    axes.margins(x=0.25)
    axes.set_xlabel(view.axis)


def _draw_stack(axes: Axes, view: _breakdown.View, by: str) -> None:
    edges = np.r_[view.rows["first"], view.rows["last"].max() + 1] - 0.5
    heights = view.rows[list(TERMS)].to_numpy() / view.unit_s
    at_edges = np.vstack([heights, heights[-1]])
    axes.stackplot(edges, at_edges.T, labels=TERMS, colors=list(COLOURS.values()), step="post", linewidth=0)
    axes.margins(x=0)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set(xlabel=by.capitalize(), ylabel=view.axis)
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles[::-1], labels[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
