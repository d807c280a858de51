"""Tables of collectives: the machine that a row describes, and the constants that a fit recovers."""

import pytest

from support import rows_in

HEADER = "node,network,op,ranks,ranks_per_node,bytes"
LARGE = 2**34  # So large that only the bandwidth counts.


def predicted_us(cli, folder, rows, *flags):
    (folder / "rows.csv").write_text("\n".join([HEADER, *rows]) + "\n")
    return [float(row["predicted_time_us"]) for row in rows_in(cli("predict", "rows.csv", *flags).stdout)]


def sizes(*machines):
    return [f"{machine},{4**power}" for machine in machines for power in range(5, 16)]


@pytest.mark.parametrize(
    ("node", "network", "per_node", "gigabits"),
    [
        ("dgx-h100", "ib:3200", 1, 400),
        ("dgx-h100", "ib:400", 1, 400),
        ("dgx-h100", "", 1, 400),
        ("dgx-h100", "roce:1600", 8, 1600),
        ("dgx-a100", "efa:400", 1, 100),
        ("dgx-a100", "ib:400", 8, 400),
        ("dgx-1", "ib:100", 8, 100),
        ("gh200-4", "slingshot:800", 4, 800),
    ],
)
def test_a_ring_runs_at_the_rate_of_the_nics_that_its_ranks_reach(cli, tmp_path, node, network, per_node, gigabits):
    ranks = 4 * per_node
    [time] = predicted_us(cli, tmp_path, [f"{node},{network},all_gather,{ranks},{per_node},{LARGE}"])
    reached = LARGE * (ranks - 1) / ranks * 8 / (time * 1e3)
    assert 0.7 * gigabits < reached < gigabits


def test_the_ranks_of_a_host_count_one_tray_of_a_rack(cli, tmp_path):
    machines = [",all_reduce,72,4", ",all_reduce,72,72", "ib:1600,all_reduce,144,4", "ib:1600,all_reduce,144,72"]
    by_tray, by_rack, two_by_tray, two_by_rack = predicted_us(
        cli, tmp_path, [f"gb200-nvl72,{machine},{LARGE}" for machine in machines]
    )
    assert by_tray == by_rack
    assert two_by_tray == two_by_rack


def test_a_host_with_no_ranks_is_refused(cli, tmp_path):
    (tmp_path / "rows.csv").write_text(f"{HEADER}\ndgx-h100,,all_reduce,8,0,1024\n")
    assert "rows.csv:2" in cli("predict", "rows.csv", expect=2).stderr


@pytest.mark.parametrize(
    ("fitted", "unseen", "truth"),
    [
        (
            ["mine.yaml,,all_reduce,8,8", "mine.yaml,,all_reduce,16,8", "mine.yaml,,all_reduce,64,8"],
            "mine.yaml,,all_reduce,32,8",
            "links: {eth-200g: {efficiency: 0.7, overhead: 25 us}}",
        ),
        (
            ["cpu-host,,all_reduce,2,2", "cpu-host,,all_gather,2,2"],
            "cpu-host,,all_reduce,4,4",
            "libraries: {gloo: {protocols: {tcp: {startup: 300 us, hop: 150 us, limit: 0.8 GB/s}}}}",
        ),
    ],
)
def test_a_fit_to_a_few_dozen_rows_predicts_others_of_the_same_machine(cli, tmp_path, fitted, unseen, truth):
    (tmp_path / "mine.yaml").write_text("use: dgx-a100\nnetwork: {link: eth-200g}\n")
    (tmp_path / "truth.yaml").write_text(f"format_version: 1\n{truth}\n")

    def times(machines, *flags):
        return predicted_us(cli, tmp_path, sizes(*machines), *flags)

    seen = times(fitted, "--calibration", "truth.yaml")
    measured = [f"{row},{time}" for row, time in zip(sizes(*fitted), seen, strict=True)]
    (tmp_path / "measured.csv").write_text("\n".join([f"{HEADER},time_us", *measured]) + "\n")
    cli("calibrate", "measured.csv", "--hold-out", "0", "-o", "fitted.yaml")

    true_times = times([unseen], "--calibration", "truth.yaml")
    assert times([unseen]) != pytest.approx(true_times, rel=0.2)
    assert times([unseen], "--calibration", "fitted.yaml") == pytest.approx(true_times, rel=0.2)
