"""The schema for editors, held by a real validator against what the program accepts."""

import json

import jsonschema
import pytest
import yaml

from support import FLOWS, PLAIN, ROOT, TWO_JOBS, stepsim_in

SCENARIOS = sorted(
    path for folder in ("scenarios", "examples", "tests/benchmark") for path in (ROOT / folder).rglob("*.yaml")
)
HOMES = {"nodes": "system", "devices": "device", "hosts": "host", "models": "model", "frameworks": "framework"}


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return json.loads(stepsim_in(tmp_path_factory.mktemp("schema"), "list", "--schema").stdout)


def faults(schema, document):
    return [f"{error.json_path}: {error.message}" for error in jsonschema.Draft7Validator(schema).iter_errors(document)]


def test_it_is_a_sound_schema(schema):
    jsonschema.Draft7Validator.check_schema(schema)


def test_it_accepts_every_bundled_scenario(schema):
    assert len(SCENARIOS) > 10
    for text in [PLAIN, TWO_JOBS, FLOWS, *(path.read_text("utf-8") for path in SCENARIOS)]:
        assert faults(schema, yaml.safe_load(text)) == [], text


@pytest.mark.parametrize("kind", HOMES)
def test_it_accepts_the_catalog(schema, kind):
    part = {"definitions": schema["definitions"], "$ref": f"#/definitions/{HOMES[kind]}"}
    entries = list((ROOT / "configs" / kind).glob("*.yaml"))
    assert entries
    for path in entries:
        assert faults(part, yaml.safe_load(path.read_text("utf-8"))) == [], path


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("workload:", "workolad:"),
        ("bandwidth: 20 GB/s", "bandwith: 20 GB/s"),
        ("peak: 100 TFLOP/s", "peak: {bf17: 100 TFLOP/s}"),
        ("flops: 4e11", "flop: 4e11"),
        ("algorithm: ring", "algorithm: rign"),
        ("time: 2 ms", "time: 2"),
        ("steps: 3", "steps: 0"),
        ("steps: 3", "steps: 2.5"),
        ("steps: 3", "fold: maybe"),
    ],
)
def test_it_refuses_what_the_program_refuses(schema, cli, tmp_path, right, wrong):
    text = PLAIN.replace(right, wrong)
    (tmp_path / "job.yaml").write_text(text)
    cli("run", "job.yaml", expect=2)
    assert faults(schema, yaml.safe_load(text))


def test_it_offers_the_catalogs_names_and_explains_keys(schema):
    system = schema["definitions"]["system"]["properties"]
    assert "dgx-h100" in system["use"]["examples"]
    assert system["nodes"]["description"].endswith("Default: 1.")
