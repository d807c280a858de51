"""Measures the CPU time and peak memory of whole runs of stepsim, and prints them as Markdown."""

import argparse
import csv
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from . import python_calls, simgrid, workloads
from .measure import PROGRAM, BenchmarkError, Cost, best_of, output_of
from .traffic import Traffic
from .workloads import Run

MOST_DIFFERENCE = 1e-6  # Between the two simulators' finish times, as a fraction.

Workload = TypeVar("Workload")


@dataclass
class Bench:
    """Each method that ends in `_cells` measures one row of a table."""

    program: Path
    folder: Path
    repeats: int

    def single_cells(self, run: Run) -> list[str]:
        return cells(self.cost(run))

    def tenfold_cells(self, pair: tuple[Run | Traffic, Run | Traffic]) -> list[str]:
        small, large = (self.cost(workload) for workload in pair)
        return [
            f"{small.cpu_s:.3f} to {large.cpu_s:.3f}",
            f"{large.cpu_s / small.cpu_s:.1f}x",
            f"{small.peak_mb:,.0f} to {large.peak_mb:,.0f}",
            f"{large.peak_mb / small.peak_mb:.1f}x",
        ]

    def flow_cells(self, traffic: Traffic) -> list[str]:
        ours = self.cost(traffic)
        if self.simgrid_driver is None:
            return [*cells(ours), "-", "-", "-", "-"]
        theirs, finishes = simgrid.simulate(self.simgrid_driver, traffic, self.repeats)
        difference = max(abs(a - b) / b for a, b in zip(self.last_finishes(), finishes, strict=True))
        if not difference <= MOST_DIFFERENCE:
            raise BenchmarkError(f"the finish times differ from SimGrid's by up to {difference:.1e}")
        return [*cells(ours), *cells(theirs), f"{theirs.cpu_s / ours.cpu_s:.1f}x", f"{difference:.0e}"]

    def python_cells(self, scenario: python_calls.Scenario) -> list[str]:
        call_s = python_calls.cpu_s_of_run(scenario, self.repeats)
        start_s = best_of(self.repeats, [self.program, "--version"], self.folder).cpu_s
        return [f"{call_s * 1e3:.2f}", f"{start_s * 1e3:.2f}", f"{call_s / start_s:.0%}"]

    def cost(self, workload: Run | Traffic) -> Cost:
        run = Run(workload.write_for_stepsim(self.folder)) if isinstance(workload, Traffic) else workload
        settings = [word for setting in run.settings for word in ("--set", setting)]
        return best_of(self.repeats, [self.program, "run", run.scenario, "-o", "result.h5", *settings], self.folder)

    def last_finishes(self) -> list[float]:
        table = output_of(self.program, "export", self.folder / "result.h5", "--table", "flows")
        return [float(row["finish_s"]) for row in csv.DictReader(table.splitlines())]

    @cached_property
    def simgrid_driver(self) -> Path | None:
        return simgrid.build_driver(self.folder)


def cells(cost: Cost) -> list[str]:
    return [f"{cost.cpu_s:.3f}", f"{cost.peak_mb:,.0f}"]


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    try:
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        system = platform.system()
    return f"{processor}, {cores} cores, {memory_gib:.0f} GiB, {system}"


def print_table(headings: list[str], rows: dict[str, Workload], measure: Callable[[Workload], list[str]]) -> bool:
    """Prints each row as soon as it is measured, and returns whether all of them worked."""
    if rows:
        print(f"\n| {' | '.join(headings)} |\n|---|{'---:|' * (len(headings) - 1)}")
    worked = True
    for name, workload in rows.items():
        try:
            print(f"| {name} | {' | '.join(measure(workload))} |", flush=True)
        except BenchmarkError as error:
            print(f"| {name} | failed |", flush=True)
            print(f"{name}: {error}", file=sys.stderr)
            worked = False
    return worked


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TEXT", help="run only the rows whose names have one of these")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N runs (default: 3)")
    parser.add_argument("--million", action="store_true", help="add Llama 405B on 1,048,576 GPUs")
    parser.add_argument("--program", type=Path, default=PROGRAM, help="another build to measure")
    arguments = parser.parse_args()
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    if not arguments.program.is_file():
        parser.error(f"there is no program at {arguments.program}")
    return arguments


def matching(rows: dict[str, Workload], texts: list[str]) -> dict[str, Workload]:
    return {name: row for name, row in rows.items() if not texts or any(text.lower() in name.lower() for text in texts)}


def main() -> int:
    arguments = parse_arguments()
    single = matching(workloads.SINGLE_RUNS | (workloads.MILLION if arguments.million else {}), arguments.only)
    tenfold = matching(workloads.TENFOLD, arguments.only)
    flows = matching(workloads.FLOWS, arguments.only)
    calls = matching(python_calls.SCENARIOS, arguments.only)
    if not (single or tenfold or flows or calls):
        print("No row has such a name; try demo, 405B, steps, ranks, ops, flows or Python.", file=sys.stderr)
        return 2
    program = arguments.program.resolve()
    print(f"stepsim {output_of(program, '--version')} on {machine()}.")
    print(f"User and system time of the whole process, which writes its result; best of {arguments.repeat}.")
    flow_headings = ["Work", "CPU s", "Peak MB", "SimGrid CPU s", "SimGrid peak MB", "Lead", "Finish times differ by"]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(program, Path(folder), arguments.repeat)
        worked = [
            print_table(["Work", "CPU s", "Peak MB"], single, bench.single_cells),
            print_table(["Ten times the", "CPU s", "Growth", "Peak MB", "Growth"], tenfold, bench.tenfold_cells),
            print_table(flow_headings, flows, bench.flow_cells),
            print_table(["Work", "CPU ms", "To start the program", "Share"], calls, bench.python_cells),
        ]
    return 0 if all(worked) else 1


if __name__ == "__main__":
    sys.exit(main())
