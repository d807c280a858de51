"""SimGrid as a peer: it must give the same finish times, and its cost is the one to beat."""

import os
import subprocess
import sys
from pathlib import Path

from .measure import Cost, best_of
from .traffic import Traffic

OPTIONS = (
    # Plain max-min sharing, without the corrections for TCP.
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
    # By default it would merge events that are a nanosecond apart.
    "--cfg=surf/precision:1e-15",
    "--cfg=maxmin/precision:1e-12",
    # Each flow has an actor, and default stacks would cost it time and memory that are not the solver's.
    "--cfg=contexts/stack-size:32",
    "--cfg=contexts/guard-size:0",
)


def build_driver(folder: Path) -> Path | None:
    """Says why on standard error if there is none."""
    source, driver = Path(__file__).with_name("simgrid_flows.cpp"), folder / "simgrid_flows"
    command = [os.environ.get("CXX", "c++"), "-O2", "-std=c++20", str(source), "-lsimgrid", "-o", str(driver)]
    try:
        subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        lines = getattr(error, "stderr", "").splitlines()
        cause = next((line for line in lines if "error" in line), error)
        print(f"Leaving out SimGrid, which needs libsimgrid-dev: {cause}", file=sys.stderr)
        return None
    return driver


def simulate(driver: Path, traffic: Traffic, repeats: int) -> tuple[Cost, list[float]]:
    """What it cost, and when each flow finished."""
    folder = driver.parent
    finishes = folder / "finishes.txt"
    cost = best_of(repeats, [driver, *OPTIONS, *traffic.write_for_simgrid(folder), finishes], folder)
    return cost, [float(line) for line in finishes.read_text().split()]
