"""Runs every example of the README and the manual. The docstring of manual.py says how to write one."""

import pytest

from manual import misquotations, rewrite
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUOTING = "```sh\nstepsim run first\n```\n\n```text\n{}\n```\n"


@pytest.fixture
def check(tmp_path):
    def check_text(text):
        (tmp_path / "page.md").write_text(text)
        return misquotations(tmp_path / "page.md", tmp_path)

    return check_text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_quoted(page, tmp_path):
    wrong = {f"{page.name}:{index + 1}": line for index, line in misquotations(page, tmp_path).items()}
    assert wrong == {}, f"these lines are misquoted; run: python tests/python/manual.py {page.relative_to(ROOT)}"


def test_a_true_quotation_may_leave_things_out(check):
    assert check(QUOTING.format("27 ms = 4 ms + ...\n...\nResult first.h5")) == {}


def test_a_wrong_number_is_found_and_mended(check, tmp_path):
    assert list(check(QUOTING.format("28 ms = 5 ms + 3 ms + 2 ms + 10 ms + 3 ms + 5 ms"))) == [5]
    rewrite(tmp_path / "page.md")
    assert "27 ms = 4 ms + 3 ms" in " ".join((tmp_path / "page.md").read_text().split())


@pytest.mark.parametrize(
    "command",
    ["stepsim run nothing | cat", "stepsim run first  # exits with 3", "stepsim run big --fast  # needs an hour"],
)
def test_a_broken_command_is_found(check, command):
    with pytest.raises(AssertionError, match=r"page\.md:1"):
        check(f"```sh\n{command}\n```\n")
