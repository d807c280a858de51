"""Times by step and rank, which can be far larger than memory."""

from collections.abc import Callable, Iterator

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stepsim._store import Store

_VALUES_IN_BLOCK = 1 << 20
_ALL = slice(None)

_Seconds = NDArray[np.float64]


class Times:
    """Seconds by step and rank, with one column for each term. Nothing is read until it is asked for."""

    def __init__(self, store: Store, group: str, terms: tuple[str, ...]) -> None:
        self._store = store
        self._datasets = {term: f"{group}/{term}" for term in terms}

    def by_step(self) -> pd.DataFrame:
        """The mean over ranks, with a row for each measured step."""
        return self._reduced("step", _mean_of_each_step)

    def by_rank(self) -> pd.DataFrame:
        """The mean over measured steps, with a row for each rank."""
        return self._reduced("rank", _mean_of_each_rank)

    def frame(self, steps: slice = _ALL, ranks: slice = _ALL) -> pd.DataFrame:
        """A row for each step and rank. All of 500 steps on 131,072 ranks take 3 GB, so slice a large run."""
        if any(part.step is not None and part.step < 1 for part in (steps, ranks)):
            raise ValueError("slices of steps and ranks must count upwards")
        with self._store.reading() as file:
            datasets = {term: file[path] for term, path in self._datasets.items()}
            step_count, rank_count = next(iter(datasets.values())).shape
            labels = [range(step_count)[steps], range(rank_count)[ranks]]
            index = pd.MultiIndex.from_product(labels, names=["step", "rank"])
            return pd.DataFrame({term: data[steps, ranks].ravel() for term, data in datasets.items()}, index=index)

    def _reduced(self, axis: str, reduce: Callable[[h5py.Dataset], _Seconds]) -> pd.DataFrame:
        with self._store.reading() as file:
            return pd.DataFrame({term: reduce(file[path]) for term, path in self._datasets.items()}).rename_axis(axis)


def _mean_of_each_step(dataset: h5py.Dataset) -> _Seconds:
    return np.concatenate([block.mean(axis=1) for block in _blocks_of(dataset)])


def _mean_of_each_rank(dataset: h5py.Dataset) -> _Seconds:
    return np.asarray(sum(block.sum(axis=0) for block in _blocks_of(dataset)) / len(dataset))


def _blocks_of(dataset: h5py.Dataset) -> Iterator[_Seconds]:
    """A few whole steps at a time, which is how the file is compressed."""
    steps, ranks = dataset.shape
    steps_in_block = max(1, _VALUES_IN_BLOCK // ranks)
    for first in range(0, steps, steps_in_block):
        yield dataset[first : first + steps_in_block]
