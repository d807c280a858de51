"""Runs a process, for its output or for its cost."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("STEPSIM", ROOT / "build/stepsim"))

_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A workload failed or gave a wrong answer, so its time means nothing."""


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float


def output_of(*command: str | Path, **variables: str) -> str:
    """Its standard error is shown. `variables` are added to its environment."""
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def measure(command: Command, folder: Path) -> Cost:
    """Runs a command in a folder. Linux counts this script's own memory as the least that a child can have."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            message = errors.read().decode(errors="replace").strip()
            raise BenchmarkError(f"{Path(command[0]).name} exited with {process.returncode}: {message}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_BYTES / 1e6)


def best_of(repeats: int, command: Command, folder: Path) -> Cost:
    """Whatever else the machine does only ever adds time, so the least is the best estimate."""
    return min((measure(command, folder) for _ in range(repeats)), key=lambda cost: cost.cpu_s)
