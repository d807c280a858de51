"""Probes this CPU, calibrates, and holds predicted training steps against real ones. See docs/probe.md.

Run it with a Python that has PyTorch 2.3 or later: python -m tests.benchmark.closed_loop FOLDER
What the folder already has is not measured again.
"""

import argparse
import json
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from .measure import PROGRAM, ROOT, output_of

DEVICE = "my-cpu"
STEPS = 9


@dataclass(frozen=True)
class Job:
    name: str
    layers: int
    hidden: int
    heads: int
    vocab: int
    sequence: int
    batch: int  # Of each rank.


JOBS = [
    Job("small", layers=4, hidden=192, heads=3, vocab=2000, sequence=96, batch=6),
    Job("medium", layers=4, hidden=384, heads=6, vocab=4000, sequence=320, batch=2),
    Job("large", layers=3, hidden=768, heads=12, vocab=8000, sequence=200, batch=2),
]


def run_module(ranks: int, module: str, *arguments: str | Path) -> str:
    torchrun = ["-m", "torch.distributed.run", f"--nproc_per_node={ranks}", "--master_addr=127.0.0.1"]
    python = [sys.executable, *(torchrun if ranks > 1 else [])]
    search_path = f"{ROOT}{os.pathsep}{ROOT / 'analysis'}"
    return output_of(*python, "-m", module, *arguments, OMP_NUM_THREADS="1", PYTHONPATH=search_path)


def calibrate(folder: Path, ranks: int) -> Path:
    """The probe runs on as many ranks as the job will."""
    tables, calibration = folder / f"tables-{ranks}", folder / f"cpu-{ranks}.yaml"
    if not tables.exists():
        run_module(ranks, "stepsim.probe", "--cpu", "--device", DEVICE, "-o", tables)
    print(output_of(PROGRAM, "calibrate", tables, "-o", calibration), file=sys.stderr)
    return calibration


def measured_steps(folder: Path, ranks: int, plain_malloc: bool) -> dict[str, list[float]]:
    flags = ["--plain-malloc"] if plain_malloc else []
    path = folder / f"steps-{ranks}{''.join(flags)}.json"
    if not path.exists():
        path.write_text(run_module(ranks, "tests.benchmark.real_step", f"--steps={STEPS}", *flags), "utf-8")
    return dict(json.loads(path.read_text("utf-8")))


def scenario(job: Job, ranks: int) -> dict[str, object]:
    model = {"layers": job.layers, "hidden": job.hidden, "heads": job.heads, "vocab": job.vocab}
    training = {
        "model": model | {"positions": job.sequence, "bias": "all"},
        "framework": "pytorch",
        "precision": "fp32",
        "overlap": {"data": False},  # Gloo moves its bytes with the cores that compute, and none is spare.
        "sequence": job.sequence,
        "batch": {"global": job.batch * ranks, "micro": job.batch},
    }
    return {
        "system": {"use": "cpu-host", "devices": {"gpu": {"use": DEVICE, "count": ranks}}},
        "workload": {"training": training},
    }


def predicted_step(folder: Path, calibration: Path, job: Job, ranks: int) -> dict[str, float]:
    path = folder / f"{job.name}-{ranks}.yaml"
    path.write_text(json.dumps(scenario(job, ranks), indent=2), "utf-8")
    summary = output_of(PROGRAM, "run", path, "--calibration", calibration, "--json", "-o", path.with_suffix(".h5"))
    return dict(json.loads(summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the tables, the calibration, the scenarios and the real times")
    parser.add_argument("--plain-malloc", action="store_true", help="let the real steps give freed memory back")
    options = parser.parse_args()
    calibrations = {ranks: calibrate(options.folder, ranks) for ranks in (1, 2)}
    print("| Model | Parameters | Ranks | Measured, ms | Fastest to slowest | Predicted, ms | Error |")
    print("|---|---|---|---|---|---|---|")
    for ranks, calibration in calibrations.items():
        measured = measured_steps(options.folder, ranks, options.plain_malloc)
        for job in JOBS:
            times_ms = [1e3 * seconds for seconds in measured[job.name]]
            summary = predicted_step(options.folder, calibration, job, ranks)
            real, predicted = statistics.median(times_ms), 1e3 * summary["step_time_s"]
            print(
                f"| {job.name} | {summary['parameters'] / 1e6:.1f}M | {ranks} | {real:.0f} "
                f"| {min(times_ms):.0f} to {max(times_ms):.0f} | {predicted:.0f} | {predicted / real - 1:+.0%} |"
            )


if __name__ == "__main__":
    main()
