"""stepsim.run, compare and sweep."""

import json
import shutil
import signal
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stepsim
from support import PLAIN, PLAIN_MEAN, PLAIN_STEP_S, ROOT, TWO_JOBS


def one_kernel(**changes):
    return {
        "system": {"devices": {"gpu": {"peak": "1 TFLOP/s", "memory": {"hbm": {"capacity": "1 GB"}}}}},
        "workload": {"ops": [{"name": "work", "op": "kernel", "flops": 2e9} | changes]},
    }


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_of_a_file_gives_tables_and_leaves_nothing(tmp_path, tmp_path_factory, monkeypatch):
    Path("job.yaml").write_text(PLAIN)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))
    result = stepsim.run(Path("job.yaml"))
    assert result.terms["exposed_s"].to_dict() == pytest.approx(PLAIN_MEAN)
    assert result.terms["share"].sum() == pytest.approx(1)
    assert list(result.step_times) == pytest.approx([PLAIN_STEP_S] * 3)
    assert [*tmp_path.iterdir(), *Path(tempfile.tempdir).iterdir()] == [tmp_path / "job.yaml"]
    result.save("kept.h5")
    assert stepsim.load("kept.h5").summary == result.summary


def test_run_of_a_dict_with_settings_of_any_type():
    settings = {"system.devices.gpu.peak": "4 TFLOP/s", "workload.ops.work.repeat": np.int64(3), "run": {"steps": 2}}
    result = stepsim.run(one_kernel(name="work", ranks=range(1)), settings, output="out.h5")
    assert list(result.step_times) == pytest.approx([3 * 2e9 / 4e12] * 2)
    assert stepsim.load("out.h5").summary == result.summary
    assert "1.5 ms" in result._repr_html_()
    assert "1.5 ms compute" in str(result)


def test_paths_in_a_dict_are_relative_to_the_current_folder():
    Path("card.yaml").write_text("peak: 2 TFLOP/s")
    scenario = one_kernel(name="card.yaml") | {"system": {"devices": {"gpu": "card.yaml"}}}
    assert [(row["name"], row["time_s"]) for row in stepsim.run(scenario).summary["kernels"]] == [("card.yaml", 1e-3)]


def test_a_folder_does_not_hide_the_catalog_entry_of_its_name():
    Path("t4").mkdir()
    scenario = one_kernel(dtype="fp16") | {
        "system": {"devices": {"gpu": {"use": "t4"}}},
        "variants": {"again": {"system.devices.gpu.use": "t4"}},
    }
    for variant in (None, "again"):
        assert stepsim.run(scenario, variant=variant).summary["rests_on"][0]["name"] == "t4"


def test_errors_are_the_programs_own_and_point_at_the_key(cli):
    with pytest.raises(stepsim.InputError) as caught:
        stepsim.run("first", {"system.nodez": 2})
    assert str(caught.value) == cli("run", "first", "--set", "system.nodez=2", expect=2).stderr.strip()
    with pytest.raises(stepsim.InputError, match=r"^workload\.ops\.0\.flopz: .*'flops'"):
        stepsim.run(one_kernel(flopz=1))
    with pytest.raises(stepsim.CannotRunError, match="out of memory"):
        stepsim.run(one_kernel(bytes=1, working_set="2 GB"))
    with pytest.raises(stepsim.InputError, match="cannot hold a set"):
        stepsim.run(one_kernel(ranks={0}))


def test_warnings_are_the_programs_own_and_blame_the_caller():
    with pytest.warns(stepsim.StepsimWarning, match="out of memory") as caught:
        stepsim.run("lesson-10-memory", {"workload.training.batch.micro": 64, "run.out_of_memory": "warn"})
    assert caught[0].filename == __file__


def test_calibration_reaches_every_function():
    scenario = one_kernel(flops=0, bytes=1e9) | {"system": {"devices": {"gpu": "t4"}}}
    Path("slow.yaml").write_text("format_version: 1\ndevices: {t4: {overhead: 1 s}}")
    times = [
        stepsim.run(scenario, calibration="slow.yaml").summary["step_time_s"],
        *stepsim.compare(scenario, calibration=Path("slow.yaml"))["step_time_s"],
        *stepsim.sweep(scenario, {"run.steps": [1]}, calibration="slow.yaml")["step_time_s"],
    ]
    assert times == pytest.approx([1] * 3, rel=0.01)


def test_compare_takes_names_dicts_results_and_variants():
    earlier = stepsim.run("first", output="same.h5")
    stepsim.run(one_kernel(), output="same.h5")
    table = stepsim.compare(earlier, "same.h5", one_kernel(flops=4e9), "first:no-overlap")
    assert list(table["step_time_s"]) == pytest.approx([0.027, 0.002, 0.004, 0.030])
    table = stepsim.compare(one_kernel(), changes={"system.devices.gpu.peak": "4 TFLOP/s"})
    assert list(table["speedup"]) == pytest.approx([1, 4])
    table = stepsim.compare(one_kernel() | {"variants": {"faster": {"system.devices.gpu.peak": "2 TFLOP/s"}}})
    assert table["speedup"].to_dict() == pytest.approx({"scenario": 1, "faster": 2})


def test_compare_refuses_one_job_of_a_run_and_has_a_column_for_each(simulate):
    result = stepsim.load(simulate(TWO_JOBS))
    with pytest.raises(stepsim.InputError, match="'quick' is one job of a run"):
        stepsim.compare(result.jobs["quick"], result.jobs["slow"])
    assert list(stepsim.compare(result, result)["jobs.quick.step_time_s"]) == pytest.approx([1e-3] * 2)


def test_sweep_has_a_row_for_each_point_and_the_reason_of_one_that_fails():
    vary = {"workload.ops.work.repeat": range(1, 3), "workload.ops.work.working_set": ["1 MB", "2 GB"]}
    table = stepsim.sweep(one_kernel(bytes=1), vary, output="grid.h5")
    assert list(table.columns[:2]) == list(vary)
    assert list(table["status"]) == ["ok", "cannot_run"] * 2
    ran = table.query("status == 'ok'")
    assert list(ran["step_time_s"]) == pytest.approx(list(ran["workload.ops.work.repeat"] * 2e-3))
    assert table["reason"][1].startswith("workload.ops.0")
    pd.testing.assert_frame_equal(stepsim.load("grid.h5"), table)


def test_sweep_keeps_a_value_with_commas_whole():
    table = stepsim.sweep("first", {"workload.ops.late.ranks": ["0,1", [1]], "run": [{"steps": 2, "warmup": 1}]})
    assert list(table["compute_s"]) == pytest.approx([0.010, 0.007 + 0.003 / 2])
    assert json.loads(table["run"][0]) == {"steps": 2, "warmup": 1}
    with pytest.raises(stepsim.InputError, match="must be a list"):
        stepsim.sweep("first", {"system.nodes": "1,2"})


def test_explain_and_plan_give_tables_that_can_be_drawn():
    changes = stepsim.explain(one_kernel())
    assert changes["speedup"].max() == pytest.approx(2)
    assert "bottleneck" in changes.attrs
    layouts = stepsim.plan("lesson-09-pipeline")
    assert layouts["step_time_s"].iloc[0] < stepsim.run("lesson-09-pipeline").summary["step_time_s"]
    assert all("terms" in stepsim.plots(table) for table in (changes, layouts))


def test_a_run_is_the_programs_own_to_the_byte(cli):
    cli("run", "first", "-o", "program.h5")
    stepsim.run("first", output="python.h5")
    assert Path("python.h5").read_bytes() == Path("program.h5").read_bytes()


def test_a_run_makes_no_hdf5_until_a_table_is_read(monkeypatch):
    monkeypatch.delattr(stepsim._core.Run, "image")
    with stepsim.run("first") as result:
        assert result.terms["exposed_s"].sum() == pytest.approx(0.027)


def test_a_dict_warns_as_its_file_would():
    training = {
        "model": {"use": "gpt2", "layers": 1},
        "framework": {"use": "megatron-core", "expert_dispatch": "all_gather"},
    }
    scenario = {"system": "dgx-h100", "workload": {"training": training}, "run": {"seed": 3, "fold": True}}
    Path("job.yaml").write_text(json.dumps(scenario))
    with pytest.warns(stepsim.StepsimWarning):
        of_dict, of_file = (stepsim.run(source).summary["warnings"] for source in (scenario, "job.yaml"))
    assert [text.partition(": ")[2] for text in of_dict] == [text.partition(": ")[2] for text in of_file]
    assert "run.seed" in [text.partition(": ")[0] for text in of_dict]


@pytest.mark.parametrize(
    "call", [stepsim.run, lambda *subject: stepsim.sweep(subject[0], {"run.seed": [1]}, subject[1])]
)
def test_another_thread_runs_during_a_call_and_its_ctrl_c_stops_it(call):
    hours_of_work = {"run": {"steps": 1_000_000, "jitter": {"kernel": 0.1}}}
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call("demo", hours_of_work)


def test_threads_run_and_store_side_by_side():
    def steps_stored(steps):
        stepsim.run(one_kernel(), {"run.steps": steps}, output=f"{steps}.h5")
        return len(stepsim.load(f"{steps}.h5").step_times)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(steps_stored, range(1, 21))) == list(range(1, 21))


def test_a_call_reads_its_files_afresh():
    times = []
    for peak in ("1 TFLOP/s", "2 TFLOP/s"):
        Path("card.yaml").write_text(f"peak: {peak}")
        times.append(stepsim.run(one_kernel(), {"system.devices.gpu": "card.yaml"}).summary["step_time_s"])
    assert times == pytest.approx([2e-3, 1e-3])


@pytest.mark.filterwarnings("ignore::stepsim.StepsimWarning")
def test_a_dict_finds_its_trace_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = ROOT / "tests/fuzz/seeds/pytorch-trace/step.json"
    shutil.copy(trace, "step #1.trace")
    scenario = {"system": "dgx-a100", "workload": {"trace": {"file": "step #1.trace"}}}
    as_path = {"workload.trace.file": Path("step #1.trace")}
    assert stepsim.run(scenario).summary["step_time_s"] == stepsim.run(scenario, as_path).summary["step_time_s"] > 0
