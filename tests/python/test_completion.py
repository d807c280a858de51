"""Completion, in the real shells."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from support import PATIENCE_S, PROGRAM, environment

ON_PATH = environment(PATH=f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}", TERM="dumb")
INTERACTIVE = {
    "bash": (["bash", "--norc", "-i"], 'eval "$(stepsim completion bash)"'),
    "zsh": (["zsh", "-f", "-i"], 'autoload compinit; compinit -uD; eval "$(stepsim completion zsh)"'),
}
CASES = [
    ("stepsim collecti", "collectives"),
    ("stepsim run demo --vari", "--variant"),
    ("stepsim run dem", "demo"),
    ("stepsim collectives dgx-h1", "dgx-h100"),
    ("stepsim run my-j", "my-job.yaml"),
]


def offers(cli, *words):
    return [line.split("\t")[0] for line in cli("__complete", *words).stdout.splitlines()]


def after_a_tab(shell, folder):
    """Types each case and a tab at a prompt, then has the shell echo the line instead of running it."""
    command, setup = INTERACTIVE[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(command, cwd=folder, env=ON_PATH | {"HISTFILE": ""}, start_new_session=True, **streams)

    def answer_to(keys):
        os.write(ours, keys.encode())
        seen = ""
        while not (found := re.search(r"got<(.*)>", seen)):
            assert select.select([ours], [], [], PATIENCE_S)[0], seen
            seen += os.read(ours, 4096).decode(errors="replace")
        return found[1]

    try:
        answer_to(f'{setup}; bindkey -e; say() {{ echo "got"\\<"$*"\\>; }}; say ready\n')
        return [answer_to(f"{typed}\t\x01say \n").split()[-1] for typed, _ in CASES]
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def fish_offers(typed, folder):
    script = f"stepsim completion fish | source; complete --do-complete '{typed}'"
    done = subprocess.run(
        ["fish", "-N", "-c", script], cwd=folder, env=ON_PATH, capture_output=True, text=True, timeout=PATIENCE_S
    )
    return done.stdout.split()[0]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_commands_flags_names_and_files(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "my-job.yaml").touch()
    words = [fish_offers(typed, tmp_path) for typed, _ in CASES] if shell == "fish" else after_a_tab(shell, tmp_path)
    assert words == [word for _, word in CASES]


def test_the_flags_offered_are_those_of_the_help(cli):
    for command in ("run", "list", "collectives"):
        options = cli(command, "--help").stdout.split("Examples:")[0]
        declared = re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", options, re.MULTILINE)
        assert offers(cli, command, "--") == sorted(declared)


def test_a_flags_value_is_not_taken_for_a_scenario(cli):
    assert offers(cli, "run", "-o", "dem") == []
    assert offers(cli, "run", "--json", "dem") == ["demo"]


def test_an_unknown_shell_is_refused(cli):
    assert "did you mean 'bash'" in cli("completion", "bsh", expect=2).stderr
