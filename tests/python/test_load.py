"""The Python package, on results that the program wrote."""

import shutil
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest

import stepsim
from support import (
    EXTRA_S,
    FLOW_FINISHES_S,
    FLOWS,
    KERNEL_S,
    PLAIN,
    PLAIN_BY_RANK,
    PLAIN_MEAN,
    PLAIN_STEP_S,
    REDUCE_S,
    TERMS,
    TWO_JOBS,
)


@pytest.fixture
def plain(plain_file):
    with stepsim.load(plain_file) as result:
        yield result


@pytest.fixture
def copy(plain_file, tmp_path):
    return shutil.copy(plain_file, tmp_path / "copy.h5")


def rows(frame):
    return [pytest.approx(row) for row in frame.to_dict("records")]


def test_summary_and_step_times(plain):
    assert plain.summary["breakdown_s"] == pytest.approx(PLAIN_MEAN)
    assert plain.step_times.to_list() == pytest.approx([PLAIN_STEP_S] * 3)
    assert plain.jobs == {}
    assert "ranks=2, steps=3" in repr(plain)


def test_stored_scenario_runs_again(plain, simulate):
    with stepsim.load(simulate(plain.scenario)) as again:
        assert again.summary == plain.summary


def test_breakdown_by_rank_and_by_step(plain):
    assert list(plain.breakdown.by_rank()) == TERMS
    assert rows(plain.breakdown.by_rank()) == PLAIN_BY_RANK
    assert rows(plain.breakdown.by_step()) == [PLAIN_MEAN] * 3


def test_frame_has_a_row_for_each_step_and_rank(plain):
    frame = plain.breakdown.frame()
    assert frame.index.names == ["step", "rank"]
    assert frame.index.to_list() == [(step, rank) for step in range(3) for rank in range(2)]
    assert rows(frame) == PLAIN_BY_RANK * 3


def test_a_slice_keeps_its_step_and_rank_numbers(plain):
    frame = plain.breakdown.frame(steps=slice(-2, None), ranks=slice(1, 99))
    assert frame.index.to_list() == [(1, 1), (2, 1)]
    assert rows(frame) == [PLAIN_BY_RANK[1]] * 2
    assert plain.breakdown.frame(steps=slice(5, 9)).empty
    with pytest.raises(ValueError, match="upwards"):
        plain.breakdown.frame(steps=slice(None, None, -1))


def test_waiting_is_sync_but_not_busy(plain):
    assert plain.sync.by_rank()["waiting"].to_list() == pytest.approx([EXTRA_S, 0])
    assert plain.sync.by_rank()["communication"].to_list() == pytest.approx([REDUCE_S] * 2)
    assert plain.busy.by_rank()["sync"].to_list() == pytest.approx([REDUCE_S] * 2)


def test_means_of_a_large_run_need_little_memory(simulate):
    steps, ranks = 100, 131_072
    scenario = f"""
        system: {{use: dgx-h100, nodes: {ranks // 8}}}
        workload:
          training:
            model: {{layers: [{{count: 1, forward: 1 ms, backward: 2 ms, parameters: 1e6}}]}}
            checkpoint: {{every: 25, to: nvme, mode: blocking}}
        run: {{steps: {steps}}}
    """
    with stepsim.load(simulate(scenario)) as result:
        tracemalloc.start()
        by_step, by_rank = result.breakdown.by_step(), result.breakdown.by_rank()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < steps * ranks * 8 / 2  # Half of one term's matrix.
        assert np.flatnonzero(by_step["save"]).tolist() == [24, 49, 74, 99]
        np.testing.assert_allclose(by_step.sum(axis=1), result.step_times)
        assert len(by_rank) == ranks
        assert by_rank.mean().to_dict() == pytest.approx(result.summary["breakdown_s"])


def test_table_has_categorical_text_and_units(plain):
    timeline = plain.table("timeline")
    assert isinstance(timeline["name"].dtype, pd.CategoricalDtype)
    assert timeline.attrs["units"] == {"start_s": "s", "end_s": "s"}
    forward = timeline.query("name == 'forward' and step == 0")
    assert (forward["end_s"] - forward["start_s"]).to_list() == pytest.approx([KERNEL_S] * 2)


def test_every_table_agrees_with_its_export(cli, demo_file, tmp_path):
    with stepsim.load(demo_file) as result:
        assert {"steps", "timeline", "memory", "kernels", "collectives", "links"} <= set(result.tables)
        for name in result.tables:
            (tmp_path / "table.csv").write_text(cli("export", demo_file, "--table", name).stdout)
            exported = pd.read_csv(tmp_path / "table.csv", keep_default_na=False)
            assert list(result.table(name)) == list(exported)
            for column, values in result.table(name).items():
                assert values.to_list() == pytest.approx(exported[column].to_list()), (name, column)


def test_unknown_table_names_the_others(plain):
    with pytest.raises(KeyError, match=r"no table is called 'kernel'.* kernels"):
        plain.table("kernel")


def test_flows_alone(simulate):
    with stepsim.load(simulate(FLOWS)) as result:
        assert result.table("flows")["to"].to_list() == ["node2.nic", "node1.nic"]
        assert result.table("flows")["finish_s"].to_list() == pytest.approx(FLOW_FINISHES_S)
        assert result.breakdown.by_step()["transfer"].to_list() == pytest.approx([max(FLOW_FINISHES_S)])


def test_jobs_by_name(simulate):
    with stepsim.load(simulate(TWO_JOBS)) as result:
        assert sorted(result.jobs) == ["quick", "slow"]
        quick, slow = result.jobs["quick"], result.jobs["slow"]
        assert quick.breakdown.by_rank()["compute"].to_list() == pytest.approx([1e-3, 1e-3])
        assert slow.breakdown.by_rank()["compute"].to_list() == pytest.approx([5e-3])
        assert slow.summary["step_time_s"] == pytest.approx(5e-3)
        assert [job.table("kernels")["name"].to_list() for job in (quick, slow)] == [["short"], ["long"]]
        assert "links" in slow.tables
        assert result.step_times.mean() == pytest.approx(result.summary["step_time_s"])


def test_a_result_outlives_the_replacement_of_its_file(simulate):
    with stepsim.load(simulate(PLAIN)) as old, stepsim.load(simulate(PLAIN, "--set", "run.steps=5")) as new:
        assert (len(old.breakdown.by_step()), len(new.breakdown.by_step())) == (3, 5)


def test_a_closed_result_says_so(plain):
    plain.close()
    with pytest.raises(stepsim.ResultError, match="closed"):
        plain.breakdown.by_step()


def test_missing_file_or_a_folder(tmp_path):
    with pytest.raises(stepsim.ResultError, match=r"absent\.h5: there is no such file"):
        stepsim.load(tmp_path / "absent.h5")
    with pytest.raises(stepsim.ResultError, match=tmp_path.name):
        stepsim.load(tmp_path)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_truncated_file(copy, kept):
    content = copy.read_bytes()
    copy.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(stepsim.ResultError, match="damaged"):
        stepsim.load(copy)


def test_another_programs_file(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file.attrs["format_version"] = 7
    with pytest.raises(stepsim.ResultError, match="not a result of stepsim"):
        stepsim.load(tmp_path / "other.h5")


def test_newer_format(copy):
    with h5py.File(copy, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(stepsim.ResultError, match=r"has format 2.*use a newer one"):
        stepsim.load(copy)


@pytest.mark.parametrize("part", ["summary", "busy"])
def test_missing_part(copy, part):
    with h5py.File(copy, "r+") as file:
        del file[part]
    with pytest.raises(stepsim.ResultError, match="damaged"):
        stepsim.load(copy)


@pytest.mark.parametrize("code", [-1, 1000])
def test_text_without_a_label(copy, code):
    with h5py.File(copy, "r+") as file:
        file["timeline/name"][0] = code
    with stepsim.load(copy) as result, pytest.raises(stepsim.ResultError, match="damaged"):
        result.table("timeline")


def test_damage_that_shows_only_on_reading(copy):
    with h5py.File(copy, "r+") as file:
        file["breakdown/save"].id.write_direct_chunk((0, 0), b"not compressed data")
    with stepsim.load(copy) as result, pytest.raises(stepsim.ResultError, match="damaged"):
        result.breakdown.by_rank()
