from functools import partial

import matplotlib
import pytest

from support import PLAIN, PROGRAM, simulate_in, stepsim_in

matplotlib.use("agg")


def pytest_configure():
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"there is no program at {PROGRAM}; run './dev build', or set STEPSIM")


@pytest.fixture
def cli(tmp_path):
    """Runs stepsim in the test's own folder, and checks its exit code."""
    return partial(stepsim_in, tmp_path)


@pytest.fixture
def simulate(tmp_path):
    """From a scenario's text to the path of its result."""
    return partial(simulate_in, tmp_path)


@pytest.fixture(scope="session")
def plain_file(tmp_path_factory):
    return simulate_in(tmp_path_factory.mktemp("plain"), PLAIN)


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    stepsim_in(folder, "run", "demo")
    return folder / "demo.h5"
