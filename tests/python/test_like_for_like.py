"""A study that swaps the hardware keeps the job's GPUs, and carries no price or kernel time to another device."""

import json
import shlex

import pytest

from support import ROOT

MODEL = "model: {layers: 2, hidden: 1024, heads: 8, vocab: 4096, sequence: 512}"
TRAINING = f"{{training: {{{MODEL}}}}}"
WORKLOADS = {
    "training": TRAINING,
    "inference": f"{{inference: {{{MODEL}, batch: 1, prompt: 16, generate: 2}}}}",
    "ops": "{ops: [{op: all_reduce, bytes: 1 MB}]}",
}
RENTED = "{use: dgx-h100, nodes: 2, facility: {price_per_device_hour: 3600, price_per_kwh: 0.1}}"
BOUGHT = (
    "{use: dgx-h100, nodes: 2, devices: {gpu: {price: 3e4}}, network: {port: {price: 500}}, facility: {lifetime: 99 d}}"
)
LAYERS = "{training: {model: {layers: [{count: 4, forward: 2 ms, parameters: 5e7}]}}}"


@pytest.fixture
def study(cli, tmp_path):
    """Runs a command on a scenario, and returns its JSON with what it prints."""

    def run(system, workload, command, *arguments, variants="{}"):
        (tmp_path / "job.yaml").write_text(f"system: {system}\nworkload: {workload}\nvariants: {variants}")
        words = [*command.split(), "job.yaml", *arguments]
        return json.loads(cli(*words, "--json").stdout) | {"printed": " ".join(cli(*words).stdout.split())}

    return run


def ranks_in(found):
    return [run["ranks"] for run in found["runs"]]


@pytest.mark.parametrize("kind", WORKLOADS)
@pytest.mark.parametrize(
    ("system", "setting", "gpus", "placed"),
    [
        ("{use: dgx-h100, nodes: 2}", "system.use=gb200-nvl72", 16, "1 node with 16 of 72 in use"),
        ("{use: dgx-h100, nodes: 10}", "system.use=gb200-nvl72", 80, "2 nodes with 40 of 72 in use"),
        ("{use: dgx-h100, nodes: 2}", "system.use=gh200-4", 16, "4 nodes of 4"),
        ("{use: dgx-h100, nodes: 2}", "system=dgx-b200", 16, "2 nodes of 8"),
        ("{use: dgx-h100, nodes: 2}", "system.use=tpu-v5p-64", 16, "16 nodes of 1"),
        ("gb200-nvl72", "system.use=dgx-b200", 72, "9 nodes of 8"),
        ("{use: gh200-4, nodes: 3}", "system={use: dgx-h100}", 12, "2 nodes with 6 of 8 in use"),
    ],
)
def test_another_node_keeps_the_gpus(study, cli, kind, system, setting, gpus, placed):
    found = study(system, WORKLOADS[kind], "compare", "--with", setting)
    assert ranks_in(found) == [gpus, gpus]
    assert f"keeps its {gpus} GPUs, as {placed}" in found["printed"]
    changed = found["runs"][1]
    again = json.loads(cli("run", "job.yaml", "--json", *shlex.split(changed["arguments"])).stdout)
    assert again["step_time_s"] == changed["step_time_s"]


@pytest.mark.parametrize(
    ("system", "workload", "other", "gpus"),
    [
        ("gb200-nvl72", f"{{placement: {{devices_per_node: 32}}, training: {{{MODEL}}}}}", "dgx-b200", 32),
        ("gb200-nvl72", f"{{training: {{{MODEL}, parallel: {{data: 2, tensor: 8}}}}}}", "gh200-4", 16),
        ("{use: dgx-h100, nodes: 8}", f"{{placement: {{nodes: 5-6}}, training: {{{MODEL}}}}}", "gh200-4", 16),
    ],
)
def test_a_job_on_a_part_of_its_system_keeps_that_many(study, system, workload, other, gpus):
    assert ranks_in(study(system, workload, "compare", "--with", f"system.use={other}")) == [gpus, gpus]


def test_each_of_several_jobs_keeps_its_gpus(study, cli):
    jobs = f"{{jobs: {{a: {{placement: {{count: 1}}, training: {{{MODEL}}}}}, b: {TRAINING}}}}}"
    changed = study("{use: dgx-h100, nodes: 3}", jobs, "compare", "--with", "system.use=gh200-4")["runs"][1]
    again = json.loads(cli("run", "job.yaml", "--json", *shlex.split(changed["arguments"])).stdout)
    assert [again["jobs"][name]["ranks"] for name in "ab"] == [8, 16]


def test_plans_variants_and_sweeps_keep_the_gpus_unless_those_are_changed_too(study):
    def ranks(*arguments, **more):
        return ranks_in(study("{use: dgx-h100, nodes: 2}", WORKLOADS["inference"], *arguments, **more))

    variants = "{small: {system.use: gh200-4}, few: {system.use: gh200-4, system.nodes: 2}}"
    assert ranks("compare", "--plan", "--with", "system.use=gb200-nvl72") == [16, 16]
    assert ranks("compare", variants=variants) == [16, 16, 8]
    assert ranks("compare job.yaml:small", variants=variants) == [16, 16]
    assert ranks("sweep", "--vary", "system.use=dgx-h100,gh200-4,gb200-nvl72") == [16, 16, 16]
    assert ranks("sweep", "--vary", "system.use=dgx-h100,gh200-4", "--vary", "system.nodes=1") == [8, 4]
    found = study(RENTED, TRAINING, "compare", "--with", "system={use: gb200-nvl72, nodes: 1}")
    assert "on 72 GPUs against 16" in found["printed"]


@pytest.mark.parametrize("system", [RENTED, BOUGHT])
@pytest.mark.parametrize(
    "setting",
    [
        "system.use=dgx-b200",
        "system.devices.gpu=b200",
        "system.devices.gpu.use=h200-sxm",
        "system.devices.gpu.peak.bf16=2 PFLOP/s",
    ],
)
def test_another_device_has_no_cost_and_is_not_the_cheapest(study, system, setting):
    for arguments in (["compare", "--with", setting], ["sweep", "--vary", setting]):
        found = study(system, TRAINING, *arguments)
        assert found["runs"][-1]["cost_per_step"] is None
        assert "the price was that of another device" in found["printed"]
        assert "Cheapest" not in found["printed"]


def test_a_price_holds_for_its_own_device(study):
    variants = """{
      same: {system.network.link: ib-hdr},
      alike: {system.use: dgx-b200, system.facility.price_per_device_hour: 3600},
      dear: {system: {use: dgx-b200, facility: {price_per_device_hour: 36000}}}}"""
    found = study(RENTED.replace("0.1", "0"), TRAINING, "compare", variants=variants)
    for run, price_per_s in zip(found["runs"], [1, 1, 1, 10], strict=True):
        assert run["cost_per_step"] == pytest.approx(16 * price_per_s * run["step_time_s"])
    assert "Cheapest" in found["printed"]


def test_another_link_needs_a_price_of_its_own(study):
    links = ["=ib-xdr", ".use=ib-xdr", "={use: ib-xdr, price: 3000}", ".latency=2 us"]
    alternatives = [word for link in links for word in ("--with", f"system.network.link{link}")]
    found = study(BOUGHT.replace("port:", "link:"), TRAINING, "compare", *alternatives)
    assert [run["cost_per_step"] is None for run in found["runs"]] == [False, True, True, False, False]
    assert "Cheapest" not in found["printed"]


def test_a_trace_gains_from_another_device_only_if_it_says_where_it_ran(study, tmp_path):
    trace = (ROOT / "tests/fuzz/seeds/pytorch-trace/step.json").read_text()
    (tmp_path / "step.json").write_text(json.dumps(json.loads(trace) | {"deviceProperties": []}))
    for origin, is_known in [("", False), (", traced_on: dgx-a100", True)]:
        found = study("dgx-a100", f"{{trace: {{file: step.json{origin}}}}}", "compare", "--with", "system.use=gh200-4")
        assert (found["best"] is not None) == is_known
        assert len(set(ranks_in(found))) == 1


def test_explain_gives_no_cost_for_a_better_device(study):
    runs = {run["name"]: run for run in study(RENTED, TRAINING, "explain")["runs"]}
    assert runs["As it is"]["cost_per_step"] > 0
    assert runs["GPUs twice as fast"]["cost_per_step"] is None


@pytest.mark.parametrize("workload", [LAYERS, "{ops: [{op: kernel, time: 1 ms}, {op: all_reduce, bytes: 1 GB}]}"])
def test_stated_times_make_no_device_the_fastest(study, workload):
    for arguments in (
        ["compare", "--with", "system.use=dgx-b200"],
        ["sweep", "--vary", "system.use=dgx-a100,dgx-b200"],
    ):
        found = study("dgx-a100", workload, *arguments)
        assert found["best"] is None
        assert "Fastest not known" in found["printed"]
        assert "stated kernel times did not change" in found["runs"][1]["warnings"][-1]


def test_times_that_are_stated_for_each_device_compare(study):
    variants = "{b200: {system.use: dgx-b200, workload.training.model.layers.0.forward: 1 ms}, wide: {system.nodes: 2}}"
    found = study("dgx-a100", LAYERS, "compare", variants=variants)
    assert found["best"] is not None
    assert not any(run["warnings"] for run in found["runs"])


def test_other_kernels_beside_stated_ones_still_gain(study):
    workload = "{ops: [{op: kernel, time: 1 us}, {op: kernel, flops: 1e13}]}"
    found = study("dgx-a100", workload, "compare", "--with", "system.use=dgx-b200")
    assert found["best"] == 1
    assert "stated kernel times did not change" in found["runs"][1]["warnings"][-1]


@pytest.mark.parametrize(("workload", "doubt"), [(LAYERS, "stated kernel times"), (TRAINING, "the same price")])
def test_stored_results_do_not_hide_what_they_share(cli, tmp_path, workload, doubt):
    (tmp_path / "job.yaml").write_text(f"system: {RENTED}\nworkload: {workload}")
    for node in ("dgx-h100", "dgx-b200"):
        cli("run", "job.yaml", "--set", f"system.use={node}", "-o", f"{node}.h5")
    done = cli("compare", "dgx-h100.h5", "dgx-b200.h5")
    assert doubt in done.stderr
    assert "Cheapest" not in done.stdout
