"""The HDF5 file, read with none of our code."""

import json
import subprocess

import h5py
import numpy as np
import pytest

from support import PLAIN_BY_RANK, PLAIN_STEP_S, TERMS


def test_holds_each_term_by_step_and_rank(plain_file):
    with h5py.File(plain_file) as file:
        np.testing.assert_allclose(file["steps/time"][()], [PLAIN_STEP_S] * 3, rtol=1e-9)
        for term in TERMS:
            row = [rank[term] for rank in PLAIN_BY_RANK]
            np.testing.assert_allclose(file["breakdown"][term][()], [row] * 3, rtol=1e-9, err_msg=term)


def test_states_its_format_and_units(demo_file):
    with h5py.File(demo_file) as file:
        assert file.attrs["format_version"] == 1
        times = ["steps/time", "sync/waiting", "timeline/start_s"]
        times += [f"{group}/{term}" for group in ("breakdown", "busy") for term in TERMS]
        assert {file[name].attrs["units"] for name in times} == {"s"}
        assert file["links/bytes"].attrs["units"] == "B"


@pytest.mark.parametrize(
    "settings",
    [[], ["--set", "run.steps=3", "--set", "run.jitter={kernel: 0.1, host: 0.1}"]],
    ids=["folded", "with jitter"],
)
def test_six_terms_add_up_to_the_step_on_every_rank(cli, tmp_path, settings):
    cli("run", "demo", *settings)
    with h5py.File(tmp_path / "demo.h5") as file:
        total = sum(file["breakdown"][term][()] for term in TERMS)
        assert total.shape[1] == 4 * 8  # The demo's nodes, and the GPUs of each.
        assert np.abs(total - file["steps/time"][()][:, None]).max() < 1e-12


def test_demo_has_busy_time_in_all_six_terms(demo_file):
    with h5py.File(demo_file) as file:
        assert [term for term in TERMS if file["busy"][term][()].mean() > 0] == TERMS


def test_summary_is_what_json_prints(cli, tmp_path):
    printed = json.loads(cli("run", "demo", "--json").stdout)
    with h5py.File(tmp_path / "demo.h5") as file:
        assert json.loads(file["summary"][()]) == printed


def test_h5dump_reads_all_of_it(plain_file):
    dump = subprocess.run(["h5dump", plain_file], capture_output=True, text=True, check=True)
    assert dump.stderr == ""
    assert 'ATTRIBUTE "format_version"' in dump.stdout
    assert f"(0): {PLAIN_STEP_S:g}, {PLAIN_STEP_S:g}, {PLAIN_STEP_S:g}" in dump.stdout
