"""The HDF5 data of a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import h5py

from stepsim._errors import ResultError


class Store:
    """The jobs of a run share one. It opens on first use, so a run whose tables nobody reads makes no HDF5."""

    def __init__(self, name: str, open_file: Callable[[], h5py.File]) -> None:
        self.name = name
        self._open_file: Callable[[], h5py.File] | None = open_file
        self._file: h5py.File | None = None

    @contextmanager
    def reading(self) -> Iterator[h5py.File]:
        """Reading is lazy, so damage can show at any time, and h5py has many ways to report it."""
        if self._open_file is None:
            raise ResultError(f"{self.name}: this result has been closed; load it again")
        if self._file is None:
            self._file = self._open_file()
        try:
            yield self._file
        except (AttributeError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
            raise ResultError(f"{self.name}: the file is damaged; run the scenario again ({error})") from error

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = self._open_file = None
