"""Plots predicted against measured times for a folder of tables, and lists the worst runs.

Usage: python -m tests.benchmark.accuracy FOLDER [PICTURE.png]
"""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .measure import PROGRAM, output_of

WORST_RUNS = 12


@dataclass(frozen=True)
class Panel:
    table: str
    title: str
    column: str
    seconds: float  # In one unit of the column.
    colour_by: str


PANELS = [
    Panel("gemm", "Matrix products", "time_us", 1e-6, "dtype"),
    Panel("attention", "Attention", "time_us", 1e-6, "pass"),
    Panel("memory_bound", "Memory-bound kernels", "time_us", 1e-6, "dtype"),
    Panel("collectives", "Collectives", "time_us", 1e-6, "op"),
    Panel("training_runs", "Training steps", "step_time_s", 1, "framework"),
    Panel("other_runs", "Other runs, none of them fitted", "step_time_s", 1, "workload"),
]


def predictions(folder: Path, panel: Panel) -> pd.DataFrame:
    print(f"\n{panel.title}", flush=True)
    rows = pd.read_csv(io.StringIO(output_of(PROGRAM, "predict", folder / f"{panel.table}.csv")))
    rows["measured"] = rows[panel.column] * panel.seconds
    rows["predicted"] = rows[f"predicted_{panel.column}"] * panel.seconds
    rows["error"] = rows["predicted"] / rows["measured"] - 1
    return rows.dropna(subset=["error"])


def draw(axes: Axes, panel: Panel, rows: pd.DataFrame) -> None:
    many = len(rows) > 2000
    for name, group in rows.groupby(panel.colour_by):
        size, alpha = (2, 0.3) if many else (9, 0.7)
        axes.scatter(group["measured"], group["predicted"], s=size, alpha=alpha, linewidths=0, label=str(name))
    ends = (rows["measured"].min() / 2, rows["measured"].max() * 2)
    axes.plot(ends, ends, color="0.3", linewidth=0.6)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="measured (s)", ylabel="predicted (s)")
    axes.set_title(f"{panel.title}: {len(rows):,} rows", loc="left", fontsize=11)
    axes.legend(frameon=False, fontsize=8, markerscale=4 if many else 2, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)


def main(folder: Path, picture: Path) -> None:
    figure = Figure(figsize=(13, 8.5), layout="constrained")
    for number, panel in enumerate(PANELS, start=1):
        rows = predictions(folder, panel)
        draw(figure.add_subplot(2, 3, number), panel, rows)
        if "id" in rows:
            worst = rows.sort_values("error", key=abs, ascending=False).head(WORST_RUNS)
            print(worst[["id", "measured", "predicted", "error"]].round(3).to_string(index=False))
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) == 3 else "accuracy.png"))
