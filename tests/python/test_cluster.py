"""Sweeps on a real Dask cluster of local processes."""

import json
import os
import shutil
import signal
import threading
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import stepsim
from stepsim import _cluster, _core
from stepsim._parcel import Parcel
from stepsim._scenario import Subject
from support import PATIENCE_S

VARY = {"workload.ops.early.time": [*(f"{ms} ms" for ms in range(1, 15)), "soon"], "system.hosts.cpu.cores": [1, 2]}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_a_killed_worker_loses_no_point(client, tmp_path):
    victim = next(iter(client.run(os.getpid).values()))
    journal = tmp_path / "grid.h5.journal"
    done_at_the_kill = []

    def kill_midway():
        deadline = time.monotonic() + PATIENCE_S
        while not (journal.exists() and journal.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        done_at_the_kill.append(journal.read_text().count("}\n"))

    killer = threading.Thread(target=kill_midway, daemon=True)
    killer.start()
    table = stepsim.sweep("first", VARY, client=client, output=tmp_path / "grid.h5")
    killer.join()
    assert 0 < done_at_the_kill[0] < len(table)
    pd.testing.assert_frame_equal(table, stepsim.sweep("first", VARY))
    assert [path.name for path in tmp_path.iterdir()] == ["grid.h5"]


def test_points_on_other_nodes_keep_their_gpus_on_a_cluster_too(client):
    price = {"system.facility.price_per_device_hour": 2}
    table = stepsim.sweep("demo", {"system.use": ["dgx-h100", "gh200-4"]}, price, client=client)
    assert list(table["ranks"]) == [32, 32]
    assert list(table["cost_per_step"].isna()) == [False, True]


def test_an_interrupted_sweep_resumes(client, tmp_path, monkeypatch):
    outcomes_from, asked = _cluster.outcomes_from, []

    def interrupted_once(client, subject, points):
        asked.append(len(points))
        for outcome in outcomes_from(client, subject, points):
            yield outcome
            if len(asked) == 1:
                raise KeyboardInterrupt

    monkeypatch.setattr(_cluster, "outcomes_from", interrupted_once)
    vary = {"workload.ops.late.repeat": [1, 2, 3]}
    with pytest.raises(KeyboardInterrupt):
        stepsim.sweep("first", vary, client=client, output=tmp_path / "grid.h5")
    table = stepsim.sweep("first", vary, client=client, output=tmp_path / "grid.h5")
    assert asked == [3, 2]
    assert list(table["compute_s"]) == pytest.approx([0.010, 0.013, 0.016])


def test_a_parcel_runs_where_the_clients_files_do_not_exist(tmp_path, monkeypatch):
    home = tmp_path / "client"
    files = {
        "jobs/job.yaml": f"system: ../parts/node.yaml\nworkload: {{flows: {home}/flows.csv}}",
        "parts/node.yaml": "{nics: {nic: {}}, nodes: 2, network: {link: slow.yaml}}",
        "parts/slow.yaml": "bandwidth: 1 GB/s",
        "fast.yaml": "bandwidth: 4 GB/s",
        "flows.csv": "from,to,bytes\nnode0.nic,node1.nic,8e9\n",
        "unrelated.yaml": "",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-16" if name.endswith("job.yaml") else "utf-8")
    monkeypatch.chdir(home)
    parcel = Parcel.pack(Subject("jobs/job.yaml", []), ["system.network.link=fast.yaml"])
    assert home / "unrelated.yaml" not in parcel.files
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(home)
    worker = tmp_path / "worker"
    parcel.unpack(worker)
    for settings, seconds in (([], 8), (["system.network.link=fast.yaml"], 2)):
        summary = json.loads(_core.run(parcel.subject_at(worker, settings)).summary)
        assert summary["step_time_s"] == pytest.approx(seconds)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_workers_messages_name_the_clients_files(client, tmp_path, monkeypatch, is_absolute):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "job.yaml" if is_absolute else "job.yaml"
    Path(path).write_text("system: {devices: {gpu: t4}}\nworkload: {ops: [{op: kernel, bytes: 1, dtype: fp16}]}")
    Path("slow.yaml").write_text("format_version: 1\ndevices: {t4: {overhead: 1 s}}")
    sweep = partial(stepsim.sweep, path, {"workload.ops.0.working_set": ["1 MB", "1 TB"]}, calibration="slow.yaml")
    table = sweep(client=client)
    assert table["reason"][1].startswith(f"{path}:")
    pd.testing.assert_frame_equal(table, sweep())


def test_a_dict_and_its_files_reach_the_workers(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("card.yaml").write_text("peak: 2 TFLOP/s")
    scenario = {"system": {"devices": {"gpu": "card.yaml"}}, "workload": {"ops": [{"op": "kernel", "flops": 2e9}]}}
    vary = {"system.devices.gpu.count": [1, 2], "workload.ops.0.ranks": [0, 1]}
    pd.testing.assert_frame_equal(stepsim.sweep(scenario, vary, client=client), stepsim.sweep(scenario, vary))
