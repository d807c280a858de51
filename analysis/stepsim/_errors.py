"""What the package raises. The messages are those of the program, where it has one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import h5py


class StepsimError(Exception):
    """Any failure of stepsim."""

    exit_code = 1


class InputError(StepsimError):
    """A scenario or an argument is wrong. The message says where, and how to mend it."""

    exit_code = 2


class CannotRunError(StepsimError):
    """The job is out of memory, or its ranks wait for each other."""

    exit_code = 3


class StepsimWarning(UserWarning):
    """Something to know about a run that went on all the same."""


class ResultError(InputError):
    """A result is missing, damaged, from another program or from a newer stepsim."""


@contextmanager
def reading(path: Path, node: h5py.HLObject) -> Iterator[None]:
    """Reading is lazy, so damage can show at any time, and h5py has many ways to report it."""
    if not node:
        raise ResultError(f"{path}: this result has been closed; load it again")
    try:
        yield
    except (AttributeError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise ResultError(f"{path}: the file is damaged; run the scenario again ({error})") from error
