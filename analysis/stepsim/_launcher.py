"""The `stepsim` command that pip installs. It replaces itself by the C++ program."""

import os
import signal
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def main() -> str:
    """Returns only a complaint. It never searches PATH, where it would find itself."""
    in_wheel, in_checkout = _PACKAGE / "bin/stepsim", _PACKAGE.parents[1] / "build/stepsim"
    program = in_checkout if _PACKAGE.parent.name == "analysis" else in_wheel
    os.environ.setdefault("STEPSIM_PYTHON", sys.executable)  # For the commands that the program hands back.
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        cure = "run './dev build'" if program == in_checkout else "install stepsim again"
        return f"cannot start {program}: {error.strerror}; {cure}"
