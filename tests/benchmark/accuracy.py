"""Plots predicted against measured times for a folder of tables, and lists the worst runs.

Usage: python -m tests.benchmark.accuracy FOLDER [PICTURE.png]
"""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stepsim._charts.chart import INK, Spec, amount, category, data, picture, themed

from .measure import PROGRAM, output_of

WORST_RUNS = 12
PANEL_PIXELS = 340


@dataclass(frozen=True)
class Panel:
    table: str
    title: str
    column: str
    seconds: float  # In one unit of the column.
    colour_by: str


PANELS = [
    Panel("gemm", "GEMMs", "time_us", 1e-6, "dtype"),
    Panel("attention", "Attention", "time_us", 1e-6, "pass"),
    Panel("memory_bound", "Memory-bound kernels", "time_us", 1e-6, "dtype"),
    Panel("collectives", "Collectives", "time_us", 1e-6, "op"),
    Panel("training_runs", "Training steps", "step_time_s", 1, "framework"),
]


def predictions(folder: Path, panel: Panel) -> pd.DataFrame:
    print(f"\n{panel.title}", flush=True)
    rows = pd.read_csv(io.StringIO(output_of(PROGRAM, "predict", folder / f"{panel.table}.csv")))
    rows["measured"] = rows[panel.column] * panel.seconds
    rows["predicted"] = rows[f"predicted_{panel.column}"] * panel.seconds
    rows["error"] = rows["predicted"] / rows["measured"] - 1
    return rows.dropna(subset=["error"])


def scatter(panel: Panel, rows: pd.DataFrame) -> Spec:
    """A perfect prediction lies on the diagonal."""
    ends = [rows["measured"].min() / 2, rows["measured"].max() * 2]
    ticks = {"format": "~s", "labelExpr": "datum.label && datum.label + 's'", "grid": False}
    axis = {"scale": {"type": "log", "domain": ends, "nice": False}, "axis": ticks}
    size, opacity = (4, 0.3) if len(rows) > 2000 else (16, 0.7)
    legend = {"orient": "top-left", "symbolOpacity": 1}
    points = {
        "data": data(rows[["measured", "predicted", panel.colour_by]]),
        "mark": {"type": "circle", "size": size, "opacity": opacity, "clip": True},
        "encoding": {"color": category(panel.colour_by, legend=legend, sort="ascending")},
    }
    diagonal = {
        "data": data(pd.DataFrame({"measured": ends, "predicted": ends})),
        "mark": {"type": "line", "color": INK, "strokeWidth": 0.6},
    }
    return {
        "title": f"{panel.title}: {len(rows):,} rows",
        "width": PANEL_PIXELS,
        "height": PANEL_PIXELS,
        "encoding": {
            "x": amount("measured", "Measured", **axis),
            "y": amount("predicted", "Predicted", **axis),
        },
        "layer": [points, diagonal],
    }


def main(folder: Path, path: Path) -> None:
    plots = []
    for panel in PANELS:
        rows = predictions(folder, panel)
        plots.append(scatter(panel, rows))
        if "id" in rows:
            worst = rows.sort_values("error", key=abs, ascending=False).head(WORST_RUNS)
            print(worst[["id", "measured", "predicted", "error"]].round(3).to_string(index=False))
    sheet = {"concat": plots, "columns": 3, "resolve": {"scale": {"color": "independent"}}}
    path.write_bytes(picture(themed(sheet), path.suffix, scale=1))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) == 3 else "accuracy.png"))
