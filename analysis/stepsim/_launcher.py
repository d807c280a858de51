"""The `stepsim` command that pip installs. It replaces itself by the C++ program."""

import os
import signal
import sys
from pathlib import Path

from stepsim import _CHECKOUT_BUILD

_PROGRAM = (_CHECKOUT_BUILD or Path(__file__).resolve().parent / "bin") / "stepsim"


def main() -> str:
    """Returns only a complaint. It never searches PATH, where it would find itself."""
    os.environ.setdefault("STEPSIM_PYTHON", sys.executable)  # For the commands that the program hands back.
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execv(_PROGRAM, [str(_PROGRAM), *sys.argv[1:]])
    except OSError as error:
        cure = "run './dev build'" if _CHECKOUT_BUILD else "install stepsim again"
        return f"cannot start {_PROGRAM}: {error.strerror}; {cure}"
