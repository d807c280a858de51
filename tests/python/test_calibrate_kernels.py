"""Kernel tables are made from known constants, and `calibrate` must find those again."""

import random

import pytest
import yaml

from support import write_rows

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


@pytest.fixture
def times(predict, tmp_path):
    """From rows to their predicted microseconds."""
    (tmp_path / "truth.yaml").write_text(TRUTH)

    def predicted_us(rows, calibration="truth.yaml"):
        return [float(row["predicted_time_us"]) for row in predict(rows, "--calibration", calibration)]

    return predicted_us


@pytest.fixture
def measure(times, tmp_path):
    def make_tables(device, dtype, count):
        (tmp_path / "tables").mkdir()
        for name, rows in shapes(device, dtype, count, seed=1).items():
            timed = [row | {"time_us": time} for row, time in zip(rows, times(rows), strict=True)]
            write_rows(tmp_path / "tables" / f"{name}.csv", timed)

    return make_tables


def test_known_constants_are_recovered(cli, measure, tmp_path):
    measure("h100-sxm", "bf16", 150)
    cli("calibrate", "tables", "-o", "fitted.yaml")
    true, fitted = (
        yaml.safe_load(text)["devices"]["h100-sxm"] for text in (TRUTH, (tmp_path / "fitted.yaml").read_text())
    )
    assert {key: fitted["efficiency"][key] for key in true["efficiency"]} == pytest.approx(true["efficiency"], rel=0.05)
    assert fitted["attention"]["backward"] == pytest.approx(true["attention"]["backward"], rel=0.05)
    assert fitted["memory"]["hbm"] == pytest.approx(true["memory"]["hbm"], rel=0.05)


@pytest.mark.parametrize(("device", "dtype"), [("h100-sxm", "bf16"), ("secret", "bf16"), ("cpu", "fp32")])
def test_a_few_dozen_rows_predict_other_shapes(cli, measure, times, device, dtype):
    measure(device, dtype, 16)
    cli("calibrate", "tables", "-o", "fitted.yaml")
    for name, rows in shapes(device, dtype, 30, seed=2).items():
        errors = [abs(ours / true - 1) for ours, true in zip(times(rows, "fitted.yaml"), times(rows), strict=True)]
        assert sum(errors) / len(errors) < 0.05, name


def test_rows_of_one_device_calibrate_its_architecture_and_no_other(cli, times, predict, tmp_path):
    def on(device):
        return shapes(device, "bf16", 40, seed=1)["gemm"]

    slow = [row | {"time_us": time} for row, time in zip(on("h200-sxm"), times(on("h200-sxm")), strict=True)]
    write_rows(tmp_path / "gemm.csv", slow)
    cli("calibrate", "gemm.csv", "-o", "fitted.yaml")
    h100, h200 = (times(on(device), "fitted.yaml") for device in ("h100-sxm", "h200-sxm"))
    assert h100 == pytest.approx(times(on("h100-sxm")), rel=0.05)
    assert all(newer <= older for newer, older in zip(h200, h100, strict=True))
    assert times(on("b200"), "fitted.yaml") == [float(row["predicted_time_us"]) for row in predict(on("b200"))]


def test_rows_of_an_older_attention_kernel_leave_the_best_alone(cli, times, predict, tmp_path):
    best = shapes("h100-sxm", "bf16", 40, seed=1)["attention"]
    older = [row | {"kernel": "flash2"} for row in best]
    measured = [row | {"time_us": 1.2 * float(row["predicted_time_us"])} for row in predict(older)]
    write_rows(tmp_path / "attention.csv", measured)
    cli("calibrate", "attention.csv", "-o", "fitted.yaml")
    assert times(older, "fitted.yaml") == pytest.approx(
        [row["time_us"] for row in measured], rel=0.1
    )  # A block's overhead stays.
    assert times(best, "fitted.yaml") == [float(row["predicted_time_us"]) for row in predict(best)]


def test_rows_that_no_constants_explain_write_no_file(cli, predict, tmp_path):
    rows = [{"op": "all_reduce", "ranks": 8, "bytes": 2**power} for power in range(26, 32)]
    on_nvlink = predict([row | {"node": "dgx-h100"} for row in rows])
    write_rows(
        tmp_path / "rows.csv", [row | {"node": "pcie-8", "time_us": row["predicted_time_us"]} for row in on_nvlink]
    )
    assert "name the node" in cli("calibrate", "rows.csv", "-o", "fitted.yaml", expect=2).stderr
    assert not (tmp_path / "fitted.yaml").exists()


def test_skipped_rows_do_not_reach_the_fit(cli, times, tmp_path):
    rows = shapes("h100-sxm", "bf16", 40, seed=1)["gemm"]
    true = times(rows)
    good = [row | {"time_us": time, "source": "good"} for row, time in zip(rows, true, strict=True)]
    slow = [row | {"time_us": 2 * row["time_us"], "source": "slow"} for row in good]
    write_rows(tmp_path / "gemm.csv", good + 3 * slow)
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
