import json
import os
import shutil
import signal
import time
from functools import partial

import matplotlib
import pytest
from playwright.sync_api import sync_playwright

from support import PATIENCE_S, PLAIN, PROGRAM, rows_in, simulate_in, stepsim_in, write_rows

matplotlib.use("agg")


def pytest_configure():
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"there is no program at {PROGRAM}; run './dev build', or set STEPSIM")
    # Under the tests' limits on file size, Python would leave truncated bytecode for every later test to import.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    # A script's background job inherits Ctrl-C as ignored, and the tests that send it would then run for hours.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cli(tmp_path):
    """Runs stepsim in the test's own folder, and checks its exit code."""
    return partial(stepsim_in, tmp_path)


@pytest.fixture
def simulate(tmp_path):
    """From a scenario's text to the path of its result."""
    return partial(simulate_in, tmp_path)


@pytest.fixture
def predict(cli, tmp_path):
    """From rows, which go into `asked.csv`, to the same rows with their predictions."""

    def answers(rows, *arguments):
        write_rows(tmp_path / "asked.csv", rows)
        return rows_in(cli("predict", "asked.csv", *arguments).stdout)

    return answers


@pytest.fixture(scope="session")
def plain_file(tmp_path_factory):
    return simulate_in(tmp_path_factory.mktemp("plain"), PLAIN)


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    stepsim_in(folder, "run", "demo")
    return folder / "demo.h5"


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(chromium):
    """Opens a file and waits until it is drawn. A script error, a warning or a request fails the test."""
    faults = []
    context = chromium.new_context(offline=True)
    context.set_default_timeout(PATIENCE_S * 1000)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        deadline = time.monotonic() + PATIENCE_S
        while not faults and page.locator("body:not([data-drawn]) figure[data-name]").count():
            assert time.monotonic() < deadline, "the page is never drawn"
            page.wait_for_timeout(50)
        assert faults == []
        return page

    yield open_file
    context.close()
    assert faults == []


@pytest.fixture
def convert(cli, tmp_path):
    """From a file's content to the JSON of its import, with the text that was written. Or to the refusal."""

    def convert(content, *flags, expect=0):
        (tmp_path / "given").write_bytes(content if isinstance(content, bytes) else content.encode())
        done = cli("import", "given", "-o", "out.yaml", "--json", *flags, expect=expect)
        if expect:
            return done.stderr
        text = (tmp_path / "out.yaml").read_text()
        body = "".join(line for line in text.splitlines(keepends=True) if not line.startswith("#"))
        return json.loads(done.stdout) | {"text": text, "body": body, "said": done.stderr}

    return convert


@pytest.fixture
def run(cli, tmp_path):
    """From a scenario's text to its summary."""

    def run(scenario):
        (tmp_path / "job.yaml").write_text(scenario)
        return json.loads(cli("run", "job.yaml", "--json").stdout)

    return run
