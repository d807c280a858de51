"""`cmake --install` of the build in hand. tests/install/try_install.sh does the same for a wheel."""

import json
import re
import shutil
import subprocess

import pytest

from support import PATIENCE_S, PROGRAM, ROOT

BUILD = PROGRAM.parent
pytestmark = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(), reason="the program is not in its build")


def output_of(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that nothing can rely on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    output_of(folder, "cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_the_installed_program_runs_an_installed_scenario(prefix, tmp_path):
    output_of(tmp_path, prefix / "bin/stepsim", "run", prefix / "share/stepsim/scenarios/first.yaml")
    assert (tmp_path / "first.h5").is_file()


def test_the_schema_and_the_completions_are_installed(prefix):
    assert "system" in json.loads((prefix / "share/stepsim/scenario.schema.json").read_text())["properties"]
    assert (prefix / "share/zsh/site-functions/_stepsim").read_text().startswith("#compdef stepsim")


def test_the_cmake_package_does_not_point_into_the_checkout(prefix):
    files = list(prefix.glob("lib*/**/cmake/stepsim/*.cmake"))
    assert files
    assert not [path for path in files if str(ROOT) in path.read_text()]


def test_the_example_adds_an_algorithm_to_the_installed_library(prefix, tmp_path):
    example = shutil.copytree(ROOT / "examples/custom-algorithm", tmp_path / "example")
    compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.+)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    output_of(example, "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}")
    output_of(example, "cmake", "--build", "build")
    ranks, buffer_ms = 4, 1e3 * 1e9 / 10e9
    assert output_of(example, "build/parameter_server").splitlines() == [
        f"ring: {2 * (ranks - 1) / ranks * buffer_ms:g} ms",
        f"parameter-server: {2 * (ranks - 1) * buffer_ms:g} ms",
    ]
