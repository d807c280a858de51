"""What a file that cannot be read raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py


class ResultError(Exception):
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
