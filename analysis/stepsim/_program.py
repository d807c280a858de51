"""Finds the C++ program and calls it."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from stepsim._errors import CannotRunError, InputError, StepsimError
from stepsim._launcher import OWN_PROGRAM

_ERRORS = {error.exit_code: error for error in (InputError, CannotRunError)}
_WARNING = "warning: "


def program() -> Path:
    """What $STEPSIM names, or else the program installed with this package, built in its checkout, or on PATH."""
    if named := os.environ.get("STEPSIM"):
        if found := shutil.which(named):
            return Path(found).absolute()
        raise StepsimError(f"STEPSIM is '{named}', which is not a program; correct it or unset it")
    if found := shutil.which(OWN_PROGRAM) or shutil.which("stepsim"):
        return Path(found).absolute()
    raise StepsimError(
        "the program stepsim was not found; run './dev build' in its sources, or set STEPSIM to its path"
    )


def call(arguments: Sequence[str], folder: Path | None = None) -> tuple[str, list[str]]:
    """Returns the program's standard output and its warnings. Its errors become exceptions."""
    done = subprocess.run(
        [program(), *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        message = done.stderr.strip() or f"stepsim ended with status {done.returncode}"
        raise _ERRORS.get(done.returncode, StepsimError)(message)
    return done.stdout, [line.removeprefix(_WARNING) for line in done.stderr.splitlines() if line.startswith(_WARNING)]
