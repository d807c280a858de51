"""The `stepsim` command that pip installs. It replaces itself by the C++ program."""

import os
import signal
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_IN_CHECKOUT = _PACKAGE.parent.name == "analysis"
OWN_PROGRAM = _PACKAGE.parents[1] / "build/stepsim" if _IN_CHECKOUT else _PACKAGE / "bin/stepsim"


def main() -> str:
    """Returns only a complaint. It never searches PATH, where it would find itself."""
    os.environ.setdefault("STEPSIM_PYTHON", sys.executable)  # For the commands that the program hands back.
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execv(OWN_PROGRAM, [str(OWN_PROGRAM), *sys.argv[1:]])
    except OSError as error:
        cure = "run './dev build'" if _IN_CHECKOUT else "install stepsim again"
        return f"cannot start {OWN_PROGRAM}: {error.strerror}; {cure}"
