"""Files as people really save them, and files past the limits: the clean result, or a message with the cause."""

import csv
import io
import json
import resource
import subprocess
import sys

import pytest

from support import PATIENCE_S, PROGRAM

# A sanitizer reserves terabytes of addresses, and so cannot start under a cap.
IS_SANITIZED = any(symbol in PROGRAM.read_bytes() for symbol in (b"__asan_init", b"__tsan_init"))
SCENARIO = """\
# Für Zürich
system: {use: dgx-h100, nodes: 2}
calibration: mine.yaml
workload:
  training: {model: config.json, sequence: 512}
  flows: flows.csv
"""
FILES = {
    "job.yaml": SCENARIO,
    "mine.yaml": "format_version: 1\ndevices:\n  h100-sxm: {overhead: 50 us}\n",
    "config.json": '{"model_type": "gpt2",\n "n_layer": 2, "n_embd": 256, "n_head": 4, "vocab_size": 999}\n',
    "flows.csv": "from,to,bytes,start_s\nnode0.nic0,node1.nic0,1000000000,0.25\n",
    "gemm.csv": "device,m,n,k,time_us,source\nh100-sxm,4096,4096,4096,210.5,Zürich\nh100-sxm,64,64,64,4.25,Zürich\n",
}
SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "empty rows": lambda text: text.replace("\n", "\n\n").encode(),
}


def with_decimal_commas(text, separator):
    return text.replace(",", separator).replace(".2", ",2").replace(".5", ",5")


TABLE_LAYOUTS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "semicolons and decimal commas": lambda text: with_decimal_commas(text, ";"),
    "tabs and decimal commas": lambda text: with_decimal_commas(text, "\t"),
    "capitals": lambda text: text.replace("device", "Device").replace("from", "FROM").replace("h100-sxm", "H100-SXM"),
    "words": lambda text: text.replace("time_us", "Time us"),
    "a title": lambda text: "Measured on Monday,,\n,,\n" + text,
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
}
GEMM = "device,m,n,k,time_us\n"
RUNS = "node,gpus,layers,hidden,heads,vocab,seq_len,global_batch,step_time_s\n"
WORK = "workload: {ops: [{op: kernel, time: 1 ms}]}\n"


def capped(folder, *arguments):
    """With less memory than any of the refused inputs would take."""

    def cap():
        if sys.platform == "linux" and not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    options = {"capture_output": True, "encoding": "utf-8", "timeout": PATIENCE_S, "preexec_fn": cap}
    return subprocess.run([PROGRAM, *arguments], cwd=folder, **options)


def results_of(folder, files):
    """Of `run`, `predict` and `calibrate`, on files in a folder whose name has a space and an accent."""
    (folder / "mes données").mkdir()
    for name, content in files.items():
        (folder / "mes données" / name).write_bytes(content)
    run = capped(folder, "run", "mes données/job.yaml", "--json")
    predict = capped(folder, "predict", "mes données/gemm.csv")
    calibrate = capped(folder, "calibrate", "mes données/gemm.csv")
    assert (run.returncode, predict.returncode, calibrate.returncode) == (0, 0, 0), run.stderr + predict.stderr
    predictions = [row["predicted_time_us"] for row in csv.DictReader(io.StringIO(predict.stdout))]
    return json.loads(run.stdout), predictions, predict.stderr, (folder / "calibration.yaml").read_bytes()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("clean"), {name: text.encode() for name, text in FILES.items()})


@pytest.mark.parametrize("saving", SAVINGS)
def test_any_way_of_saving_gives_the_clean_result(tmp_path, clean, saving):
    assert results_of(tmp_path, {name: SAVINGS[saving](text) for name, text in FILES.items()}) == clean


@pytest.mark.parametrize(
    ("command", "name", "place"),
    [("run", "job.yaml", "1:4"), ("predict", "gemm.csv", "2:32"), ("import", "job.yaml", "1:4")],
)
def test_latin_1_is_refused_at_its_first_accent(cli, tmp_path, command, name, place):
    (tmp_path / name).write_text(FILES[name], encoding="latin-1")
    message = cli(command, name, expect=2).stderr
    assert message.startswith(f"{name}:{place}: this character is neither UTF-8 nor UTF-16; save the file as UTF-8")


def test_a_table_lines_up_around_wide_characters(cli, tmp_path):
    for name, ms in (("基准", 1), ("next", 2)):  # Four columns each.
        (tmp_path / f"{name}.yaml").write_text("system: dgx-h100\n" + WORK.replace("1 ms", f"{ms} ms"), "utf-8")
    lines = cli("compare", "基准.yaml", "next.yaml").stdout.replace("基准", "base").splitlines()
    base, other = (next(line for line in lines if line.startswith(f"  {name}")) for name in ("base", "next"))
    assert base.index(" ms") == other.index(" ms")


@pytest.mark.parametrize("layout", TABLE_LAYOUTS)
def test_any_layout_of_a_table_gives_the_clean_result(tmp_path, clean, layout):
    texts = {name: TABLE_LAYOUTS[layout](text) if name.endswith(".csv") else text for name, text in FILES.items()}
    assert results_of(tmp_path, {name: text.encode() for name, text in texts.items()}) == clean


BAD_TABLES = {
    "empty": ("", "1:1: no row names the columns of a table that stepsim knows"),
    "zero time": (GEMM + "l4,8,8,8,0", "2:5: '0' is out of range"),
    "negative time": (GEMM + "l4,8,8,8,-1", "2:5: '-1' is out of range"),
    "endless time": (GEMM + "l4,8,8,8,1e30", "2:5: '1e30' is out of range"),
    "huge size": (GEMM + "l4,1e15,8,8,1", "2:2: '1e15' is out of range"),
    "fraction of a size": (GEMM + "l4,4.096,8,8,1", "2:2: this takes a whole number"),
    "point between semicolons": ("device;m;n;k;time_us\nl4;8;8;8;2,5\nl4;8;8;8;1.210", "3:5: between semicolons"),
    "comma between tabs": ("device\tm\tn\tk\ttime_us\nl4\t8\t8\t8\t1,210", "2:5: '1,210' is not a number"),
    "a column twice": ("device,m,n,k,time_us,time_us\nl4,8,8,8,1,2", "1:1: two columns are called 'time_us'"),
    "after a note of two lines": ('device,m,n,k,note\nl4,8,8,8,"warm\nroom"\nl4,8,x,8,', "4:3: 'x' is not a number"),
    "endless row": (GEMM + "," * 40_000_000, "2:1: this row is over the limit"),
    "too many cells": ("device,m,n,k" + ",x" * 10_000 + "\nl4" * 10_000, "1:1: this table is over the limit"),
    "too many ranks": (RUNS + "dgx-h100,1e9,2,64,8,99,64,8,1", "2:2: '1e9' is out of range"),
    "too many events": (RUNS + "dgx-h100,8,99999,64,8,99,64,8e6,1", "2:2: one step is over the limit"),
}


@pytest.mark.parametrize("command", ["predict", "calibrate"])
@pytest.mark.parametrize("case", BAD_TABLES)
def test_a_bad_table_is_refused_at_its_cell(tmp_path, command, case):
    text, message = BAD_TABLES[case]
    (tmp_path / "table.csv").write_text(text)
    done = capped(tmp_path, command, "table.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"table.csv:{message}")


BAD_SCENARIOS = {
    "tabs": ("system:\n\tuse: dgx-h100\n\tnodes: 2\n", "does not allow tabs"),
    "no-break space": ("system:\n  use:\u00a0dgx-h100\n  nodes: 2\n", "no-break spaces"),
    "nesting": ("system: " + "[" * 10_000, "nested over 64 deep"),
    "values": ("system: [" + "1," * 5_000_000 + "]", "limit of 4 million lines and commas"),
    "ranks": ("system: {use: dgx-h100, nodes: 2000000}\n" + WORK, "limit of 2,097,152 devices"),
    "links": ("system: {use: dgx-h100, nodes: 99999, network: {topology: full-mesh}}\n" + WORK, "links"),
    "steps": ("system: dgx-h100\nrun: {steps: 1e8}\n" + WORK, "at most 10,000,000"),
    "events": (
        "system: dgx-h100\nworkload: {ops: [&many {op: kernel, time: 1 us, repeat: 2e7}, *many]}",
        "limit of 20,000,000 operations",
    ),
}


@pytest.mark.parametrize("case", BAD_SCENARIOS)
def test_a_bad_scenario_is_refused_with_its_cause(tmp_path, case):
    text, message = BAD_SCENARIOS[case]
    (tmp_path / "job.yaml").write_text(text, encoding="utf-8")
    done = capped(tmp_path, "run", "job.yaml")
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("command", ["run", "predict"])
def test_a_file_without_end_is_refused(tmp_path, command):
    done = capped(tmp_path, command, "/dev/zero")
    assert done.returncode == 2
    assert "over the limit" in done.stderr


@pytest.mark.parametrize("command", ["predict", "calibrate"])
def test_a_misspelt_column_is_refused_and_ones_own_are_listed(cli, tmp_path, command):
    table = "device,m,n,k,{},operator,precision,time_us\nl4,512,512,512,fp32,Kim,high,30\n"
    (tmp_path / "table.csv").write_text(table.format("dtpye"))
    assert "table.csv:1:5: the column 'dtpye' is not read" in cli(command, "table.csv", expect=2).stderr
    assert not (tmp_path / "calibration.yaml").exists()
    (tmp_path / "table.csv").write_text(table.format("dtype"))
    assert "not read, and change no prediction: operator, precision" in cli(command, "table.csv").stderr


RUN = "node,gpus,layers,hidden,heads,vocab,seq_len"


@pytest.mark.parametrize(
    ("header", "theirs", "ours"),
    [
        ("device,m,n,k", "Precision", "dtype"),
        ("device,m,n,k", "batch_size", "batch"),
        ("device,m,n,k", "latency (ms)", "time_us"),
        ("device,seq,heads,head_dim", "is_causal", "causal"),
        ("device,seq,heads,head_dim", "num_key_value_heads", "kv_heads"),
        ("node,op,ranks,bytes", "gpus per node", "ranks_per_node"),
        (RUN, "tensor_model_parallel_size", "tp"),
        (RUN, "pp_size", "pp"),
        (RUN, "GBS", "global_batch"),
        (RUN, "zero_stage", "sharding"),
        (RUN, "gradient_checkpointing", "recompute"),
        (RUN, "gpu_type", "device"),
    ],
)
def test_a_column_that_means_one_of_ours_is_refused_until_it_is_renamed(cli, tmp_path, header, theirs, ours):
    (tmp_path / "table.csv").write_text(f"{header},{theirs}\n")
    assert f"seems to mean '{ours}'" in cli("predict", "table.csv", expect=2).stderr
    (tmp_path / "table.csv").write_text(f"{header},note_{theirs}\n")
    cli("predict", "table.csv")


def test_calibrate_names_what_it_cannot_use_in_a_folder(cli, tmp_path):
    (tmp_path / "gemm.csv").write_text(GEMM)
    assert "no rows" in cli("calibrate", ".", expect=2).stderr
    (tmp_path / "gemm.csv").write_text(FILES["gemm.csv"], encoding="utf-8")
    assert "would replace" in cli("calibrate", ".", "-o", "gemm.csv", expect=2).stderr
    (tmp_path / "shopping.csv").write_text("item,price\nmilk,1\n")
    assert "shopping.csv:1:1: no row names" in cli("calibrate", ".", expect=2).stderr


@pytest.mark.parametrize("time_us", [1e-9, 1e9])
def test_times_in_a_wrong_unit_are_refused(cli, tmp_path, time_us):
    (tmp_path / "gemm.csv").write_text(GEMM + f"l4,4096,4096,4096,{time_us}\n")
    assert "check the rows' units" in cli("calibrate", "gemm.csv", expect=2).stderr
    assert not (tmp_path / "calibration.yaml").exists()


@pytest.mark.parametrize("name", ["cpu", "our-cpu"])
def test_a_calibrated_processor_still_serves_as_a_host(cli, tmp_path, name):
    (tmp_path / "gemm.csv").write_text(f"device,dtype,m,n,k,time_us\n{name},fp32,1024,1024,1024,9000\n")
    (tmp_path / "job.yaml").write_text(f"system: {{use: dgx-h100, hosts: {{cpu: {name}}}}}\n{WORK}")
    cli("calibrate", "gemm.csv")
    summary = json.loads(cli("run", "job.yaml", "--calibration", "calibration.yaml", "--json").stdout)
    assert [support["name"] for support in summary["rests_on"] if support["part"] == "device"] == ["h100-sxm"]


def test_skip_compares_numbers_with_decimal_commas(cli, tmp_path):
    (tmp_path / "gemm.csv").write_text("device;m;n;k;time_us\nl4;4096;4096;4096;1500,5\nl4;64;64;64;2,5\n")
    (tmp_path / "long.csv").write_text(GEMM + "l4,4096,4096,4096,1500.5\n")
    cli("calibrate", "gemm.csv", "--skip", "time_us<100", "-o", "skipped.yaml")
    cli("calibrate", "long.csv", "-o", "left-out.yaml")
    assert (tmp_path / "skipped.yaml").read_text() == (tmp_path / "left-out.yaml").read_text()


def test_a_device_in_the_column_host_is_refused_at_its_cell(cli, tmp_path):
    (tmp_path / "launch.csv").write_text("device,mode,kernel,host,time_us\nl4,stream,scale fp32 64 elements,cpu,3\n")
    assert cli("calibrate", "launch.csv", expect=2).stderr.startswith("launch.csv:2:4: 'cpu' is a device")


def test_a_table_of_no_flows_is_refused_at_its_header(cli, tmp_path):
    (tmp_path / "flows.csv").write_text("from,to,bytes\n")
    (tmp_path / "job.yaml").write_text("system: dgx-h100\nworkload: {flows: flows.csv}\n")
    assert cli("run", "job.yaml", expect=2).stderr.startswith("flows.csv:1:1: this table has no flows")


def test_a_file_comes_before_a_calibrated_entry_of_its_name(cli, tmp_path):
    (tmp_path / "h100-sxm").write_text("peak: 7 TFLOP/s\n")
    assert "7 TFLOP/s" in cli("show", "h100-sxm").stdout


def test_a_result_never_replaces_the_calibration(cli, tmp_path):
    (tmp_path / "mine.yaml").write_text(FILES["mine.yaml"])
    assert "would replace" in cli("run", "demo", "--calibration", "mine.yaml", "-o", "mine.yaml", expect=2).stderr
    assert (tmp_path / "mine.yaml").read_text() == FILES["mine.yaml"]


@pytest.mark.parametrize(
    "table",
    [
        "#,device,m,n,k,note\n# A note, with commas,,,,\n#,,,,,\n#1,h100-sxm,64,64,64,a\n#2,h100-sxm,64,64,64,-0.5\n",
        'device;m;n;k;note\nh100-sxm;64;64;64;"a;b,"\nh100-sxm;64;64;64;-0.5\n',
    ],
    ids=["numbered rows", "a comma before a quote"],
)
def test_every_row_of_a_table_comes_back_as_it_was(cli, tmp_path, table):
    (tmp_path / "gemm.csv").write_text(table)
    rows = list(csv.DictReader(io.StringIO(cli("predict", "gemm.csv").stdout)))
    assert (len(rows), rows[1]["note"]) == (2, "-0.5")


def test_a_study_of_a_piped_scenario_is_that_of_its_file(cli, tmp_path):
    text = "system: {devices: {gpu: {}}}\nworkload: {ops: [{op: kernel, time: 1 s}]}"
    (tmp_path / "stdin.yaml").write_text(text)
    command = [PROGRAM, "explain", "/dev/stdin", "--json"]
    piped = subprocess.run(command, cwd=tmp_path, input=text, capture_output=True, text=True, timeout=PATIENCE_S)
    assert piped.stdout == cli("explain", "stdin.yaml", "--json").stdout


@pytest.mark.parametrize("name", ["nccl", "nvme-gen4", "lustre", "s3"])
def test_show_takes_its_own_output(cli, tmp_path, name):
    (tmp_path / "copy.yaml").write_text(cli("show", name).stdout)
    assert cli("show", "copy.yaml").stdout == cli("show", name).stdout
