"""`stepsim run`, from end to end."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess

import h5py
import pytest

from support import (
    PATIENCE_S,
    PLAIN,
    PLAIN_MEAN,
    PLAIN_STEP_S,
    PROGRAM,
    ROOT,
    TERMS,
    TWO_JOBS,
    environment,
    rows_in,
    stepsim_in,
)

MISSPELT = "system:\n  devices:\n    gpu: {paek: 1 TFLOP/s}\nworkload: {ops: [{op: kernel, time: 1 ms}]}\n"
TOO_LARGE = "system: dgx-h100\nworkload: {training: {model: llama-3.1-405b, sequence: 8192}}\n"
DEADLOCK = """\
system: dgx-h100
workload:
  ops:
    - {name: first, op: barrier, ranks: [0], group: [0, 1]}
    - {name: second, op: barrier, ranks: [0, 1]}
    - {name: first, op: barrier, ranks: [1], group: [0, 1]}
"""


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def on_a_terminal(folder, **variables):
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, "run", "demo"], cwd=folder, env=environment(**variables), stdout=theirs) as process:
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while piece := os.read(ours, 4096):
                output += piece
    os.close(ours)
    assert process.returncode == 0
    return output.decode()


def test_json_is_all_that_it_prints(cli, tmp_path):
    (tmp_path / "plain.yaml").write_text(PLAIN)
    done = cli("run", "plain.yaml", "--json")
    summary = json.loads(done.stdout)
    assert (summary["ranks"], summary["steps"], summary["warnings"], done.stderr) == (2, 3, [], "")
    assert summary["step_time_s"] == pytest.approx(PLAIN_STEP_S)
    assert summary["total_time_s"] == pytest.approx(3 * PLAIN_STEP_S)
    assert summary["breakdown_s"] == pytest.approx(PLAIN_MEAN)


def test_set_may_be_repeated(cli, tmp_path):
    (tmp_path / "plain.yaml").write_text(PLAIN)
    settings = ["--set", "workload.ops.decode.time=12 ms", "--set", "workload.ops.extra.ranks=[0, 1]"]
    summary = json.loads(cli("run", "plain.yaml", "--json", *settings).stdout)
    assert summary["step_time_s"] == pytest.approx(PLAIN_STEP_S + 10e-3)
    assert summary["sync_s"]["waiting"] == 0


def test_result_is_named_after_the_scenario_and_goes_to_the_current_folder(cli, tmp_path):
    (tmp_path / "studies").mkdir()
    (tmp_path / "studies/my-job.yaml").write_text(PLAIN)
    cli("run", "studies/my-job.yaml")
    cli("run", "demo", "-o", "studies/other.h5")
    assert files_in(tmp_path) == ["my-job.h5", "studies"]
    assert files_in(tmp_path / "studies") == ["my-job.yaml", "other.h5"]


@pytest.mark.parametrize(
    ("scenario", "code", "message"),
    [(MISSPELT, 2, r"^job\.yaml:3:11: .*'paek'.*'peak'"), (TOO_LARGE, 3, "memory"), (DEADLOCK, 3, "wait")],
    ids=["bad input", "out of memory", "deadlock"],
)
def test_a_failed_run_leaves_no_file_and_keeps_an_older_one(cli, tmp_path, scenario, code, message):
    (tmp_path / "job.yaml").write_text(scenario)
    done = cli("run", "job.yaml", expect=code)
    assert re.search(message, done.stderr)
    assert (done.stdout, files_in(tmp_path)) == ("", ["job.yaml"])

    (tmp_path / "job.h5").write_bytes(b"older")
    cli("run", "job.yaml", expect=code)
    assert (tmp_path / "job.h5").read_bytes() == b"older"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "SCENARIO"),
        (["dmeo"], "demo"),
        (["absent.yaml"], "absent.yaml"),
        (["demo", "--jsn"], "--jsn"),
        (["demo", "--set", "system.nodse=2"], "nodes"),
        (["demo", "-o", "absent/demo.h5"], "absent"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(cli, tmp_path, arguments, message):
    assert message in cli("run", *arguments, expect=2).stderr
    assert files_in(tmp_path) == []


def test_result_never_replaces_the_scenario(cli, tmp_path):
    (tmp_path / "job.yaml").write_text(PLAIN)
    cli("run", "job.yaml", "-o", "./job.yaml", expect=2)
    assert (tmp_path / "job.yaml").read_text() == PLAIN


def test_same_scenario_gives_the_same_bytes(cli, demo_file, tmp_path):
    cli("run", "demo")
    assert (tmp_path / "demo.h5").read_bytes() == demo_file.read_bytes()


def test_only_the_seed_changes_a_run_with_jitter(simulate):
    def step_times(seed):
        """Not the whole file, which differs anyway, since it records the seed."""
        with h5py.File(simulate(PLAIN, "--set", "run.jitter.kernel=0.1", "--set", f"run.seed={seed}")) as file:
            return list(file["steps/time"])

    assert step_times(1) == step_times(1) != step_times(2)


@pytest.mark.parametrize("scenario", [PLAIN, TWO_JOBS], ids=["one job", "two jobs"])
def test_summary_through_a_pipe_is_plain_and_fits_80_columns(cli, tmp_path, scenario):
    (tmp_path / "job.yaml").write_text(scenario)
    done = cli("run", "job.yaml")
    assert "\x1b" not in done.stdout + done.stderr
    assert [line for line in done.stdout.splitlines() if len(line) > 80] == []


def test_summary_fills_in_the_equation(cli, tmp_path):
    (tmp_path / "job.yaml").write_text(PLAIN)
    text = " ".join(cli("run", "job.yaml").stdout.split())
    names = " + ".join(f"t_{term}" for term in TERMS)
    numbers = " + ".join(f"{PLAIN_MEAN[term] * 1e3:g} ms" for term in TERMS)
    assert f"t_step = {names} {PLAIN_STEP_S * 1e3:g} ms = {numbers}" in text


def test_a_terminal_gets_colour_unless_no_color_is_set(tmp_path):
    coloured, plain = on_a_terminal(tmp_path), on_a_terminal(tmp_path, NO_COLOR="1")
    assert "\x1b[" in coloured
    assert "\x1b" not in plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_ctrl_c_stops_a_long_run_and_leaves_no_file(tmp_path):
    command = [PROGRAM, "run", "demo", "--set", "run.jitter.kernel=0.05", "--set", "run.steps=100000"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            # The note of what the run will cost shows that it has begun, so there is no need to guess with a sleep.
            assert select.select([process.stderr], [], [], PATIENCE_S)[0]
            assert "expect about" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=PATIENCE_S)
        finally:
            process.kill()
    assert (process.returncode, output, files_in(tmp_path)) == (130, "", [])


@pytest.mark.parametrize(
    "workload",
    [
        "{flows: data/flows.csv}",
        "{trace: data/step.json}",
        "{use: data/replay.yaml}",
        "{training: {model: data/config.json, sequence: 128}, flows: ../work é/data/flows.csv}",
    ],
)
def test_a_resolved_scenario_runs_from_any_folder(cli, tmp_path, workload):
    data = tmp_path / "work é/data"
    data.mkdir(parents=True)
    shutil.copy(ROOT / "tests/fuzz/seeds/pytorch-trace/step.json", data)
    shutil.copy(ROOT / "tests/io/imports/config.json", data)
    shutil.copy(ROOT / "tests/python/stored/calibration-1.yaml", data)
    (data / "flows.csv").write_text("from,to,bytes\ngpu0,gpu1,1e9\n")
    (data / "replay.yaml").write_text("trace: {file: step.json}\n")
    text = f"system: dgx-h100\ncalibration: data/calibration-1.yaml\nworkload: {workload}\n"
    (data.parent / "job.yaml").write_text(text, encoding="utf-8")
    job = "work é/job.yaml"
    expected = json.loads(cli("run", job, "--json").stdout)["step_time_s"]
    with h5py.File(tmp_path / "job.h5") as result:
        stored = result["scenario"][()].decode()
    for folder in ("kept", "far/away"):
        (tmp_path / folder).mkdir(parents=True)
    for resolved in (stored, cli("show", job).stdout):
        (tmp_path / "kept/resolved.yaml").write_text(resolved, encoding="utf-8")
        again = stepsim_in(tmp_path / "far/away", "run", "../../kept/resolved.yaml", "--json")
        assert json.loads(again.stdout)["step_time_s"] == expected


@pytest.mark.parametrize(("dtype", "peak"), [("fp16", 125e12), ("bf16", 15.7e12)])
def test_a_gemms_roof_is_that_of_the_units_that_run_it(cli, tmp_path, dtype, peak):
    (tmp_path / "gemm.yaml").write_text(
        "system: {devices: {gpu: v100-sxm-32gb}}\n"
        f"workload: {{ops: [{{op: gemm, m: 4096, n: 4096, k: 4096, dtype: {dtype}}}]}}\n"
    )
    cli("run", "gemm.yaml", "-o", "gemm.h5")
    (kernel,) = rows_in(cli("export", "gemm.h5", "--table", "kernels").stdout)
    assert float(kernel["peak_flops_per_s"]) == pytest.approx(peak)
