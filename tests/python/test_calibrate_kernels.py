"""Kernel tables are made from known constants, and `calibrate` must find those again."""

import csv
import io
import random
import re

import pytest

TRUTH = """\
format_version: 1
devices:
  h100-sxm:
    efficiency: {gemm: 0.6, attention: 0.5, gelu: 0.04}
    attention: {backward: 0.7}
    memory: {hbm: {efficiency: 0.7}}
  secret:
    use: a100-sxm-80gb
    peak: {bf16: 480 TFLOP/s}
    memory: {hbm: {bandwidth: 2700 GB/s}}
  cpu:
    efficiency: {gemm_fp32: 0.04, attention: 0.02, gelu: 0.003}
    memory: {dram: {efficiency: 0.07}}
    overlap: 0.4
    overhead: 8 us
"""


def shapes(device, dtype, count, seed):
    """Rows for each of three tables."""
    draw = random.Random(seed)

    def size(least, most):
        return 64 * round(2 ** draw.uniform(least, most) / 64)

    def rows(make):
        return [{"device": device, "dtype": dtype} | make(index) for index in range(count)]

    return {
        "gemm": rows(lambda _: {"m": size(6, 14), "n": size(10, 14), "k": size(10, 14)}),
        "attention": rows(
            lambda index: (
                {"pass": ["fwd", "bwd"][index % 2], "causal": 1, "batch": draw.choice([1, 4]), "seq": size(10, 14)}
                | {"heads": 32, "head_dim": draw.choice([64, 128])}
            )
        ),
        "memory_bound": rows(lambda index: {"op": ["add", "gelu"][index % 2], "rows": size(11, 16), "cols": 4096}),
    }


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def times(cli, tmp_path):
    """From rows to their predicted microseconds."""
    (tmp_path / "truth.yaml").write_text(TRUTH)

    def predict(rows, calibration="truth.yaml"):
        write(tmp_path / "question.csv", rows)
        answers = cli("predict", "question.csv", "--calibration", calibration).stdout
        return [float(row["predicted_time_us"]) for row in csv.DictReader(io.StringIO(answers))]

    return predict


@pytest.fixture
def measure(times, tmp_path):
    def make_tables(device, dtype, count):
        (tmp_path / "tables").mkdir()
        for name, rows in shapes(device, dtype, count, seed=1).items():
            timed = [row | {"time_us": time} for row, time in zip(rows, times(rows), strict=True)]
            write(tmp_path / "tables" / f"{name}.csv", timed)

    return make_tables


def test_known_constants_are_recovered(cli, measure, tmp_path):
    measure("h100-sxm", "bf16", 150)
    cli("calibrate", "tables", "-o", "fitted.yaml")
    text = (tmp_path / "fitted.yaml").read_text()
    for key, value in {"gemm": 0.6, "attention": 0.5, "gelu": 0.04, "backward": 0.7}.items():
        assert float(re.search(rf"\b{key}: ([0-9.]+)", text)[1]) == pytest.approx(value, rel=0.05), key
    assert float(re.search(r"hbm:\s+\{?efficiency: ([0-9.]+)", text)[1]) == pytest.approx(0.7, rel=0.05)


@pytest.mark.parametrize(("device", "dtype"), [("h100-sxm", "bf16"), ("secret", "bf16"), ("cpu", "fp32")])
def test_a_few_dozen_rows_predict_other_shapes(cli, measure, times, device, dtype):
    measure(device, dtype, 16)
    cli("calibrate", "tables", "-o", "fitted.yaml")
    for name, rows in shapes(device, dtype, 30, seed=2).items():
        errors = [abs(ours / true - 1) for ours, true in zip(times(rows, "fitted.yaml"), times(rows), strict=True)]
        assert sum(errors) / len(errors) < 0.05, name


def test_skipped_rows_do_not_reach_the_fit(cli, times, tmp_path):
    rows = shapes("h100-sxm", "bf16", 40, seed=1)["gemm"]
    true = times(rows)
    good = [row | {"time_us": time, "source": "good"} for row, time in zip(rows, true, strict=True)]
    slow = [row | {"time_us": 2 * row["time_us"], "source": "slow"} for row in good]
    write(tmp_path / "gemm.csv", good + 3 * slow)
    cli("calibrate", "gemm.csv", "-o", "fitted.yaml", "--skip", "source=Slow, time_us<1e9")
    assert times(rows, "fitted.yaml") == pytest.approx(true, rel=0.1)
    assert "no row meets" in cli("calibrate", "gemm.csv", "--skip", "source=slow,time_us<0").stderr
    assert "COLUMN=VALUE" in cli("calibrate", "gemm.csv", "--skip", "slow", expect=2).stderr


def test_a_row_may_leave_out_the_cast_and_the_prefill(times):
    product = {"device": "h100-sxm", "dtype": "fp8", "m": 4096, "n": 4096, "k": 4096}
    usual, cast, bare = times([product | {"cast": cast} for cast in ("", 1, 0)])
    assert usual == cast > bare
    attention = {"device": "h100-sxm", "causal": 1, "seq": 4096, "heads": 32, "head_dim": 128}
    usual, prefill, bare = times([attention | {"prefill": prefill} for prefill in ("", 1, 0)])
    assert usual == prefill > bare
