"""Times by step and rank, which can be far larger than memory."""

from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stepsim._errors import reading

_VALUES_IN_BLOCK = 1 << 20
_ALL = slice(None)

_Seconds = NDArray[np.float64]


class Times:
    """Seconds by step and rank, with one column for each term. Nothing is read until it is asked for."""

    def __init__(self, path: Path, group: h5py.Group, terms: tuple[str, ...]) -> None:
        self._path = path
        self._group = group
        self._terms = terms
        self._steps, self._ranks = group[terms[0]].shape

    def by_step(self) -> pd.DataFrame:
        """The mean over ranks, with a row for each measured step."""
        return self._reduced("step", lambda blocks: np.concatenate([block.mean(axis=1) for block in blocks]))

    def by_rank(self) -> pd.DataFrame:
        """The mean over measured steps, with a row for each rank."""
        return self._reduced("rank", lambda blocks: sum(block.sum(axis=0) for block in blocks) / self._steps)

    def frame(self, steps: slice = _ALL, ranks: slice = _ALL) -> pd.DataFrame:
        """A row for each step and rank. All of 500 steps on 131,072 ranks take 3 GB, so slice a large run."""
        if any(part.step is not None and part.step < 1 for part in (steps, ranks)):
            raise ValueError("slices of steps and ranks must count upwards")
        labels = [range(self._steps)[steps], range(self._ranks)[ranks]]
        index = pd.MultiIndex.from_product(labels, names=["step", "rank"])
        with reading(self._path, self._group):
            return pd.DataFrame({term: self._group[term][steps, ranks].ravel() for term in self._terms}, index=index)

    def _reduced(self, axis: str, reduce: Callable[[Iterator[_Seconds]], _Seconds]) -> pd.DataFrame:
        with reading(self._path, self._group):
            return pd.DataFrame({term: reduce(self._blocks(term)) for term in self._terms}).rename_axis(axis)

    def _blocks(self, term: str) -> Iterator[_Seconds]:
        """A few whole steps at a time, which is how the file is compressed."""
        dataset = self._group[term]
        steps_in_block = max(1, _VALUES_IN_BLOCK // self._ranks)
        for first in range(0, self._steps, steps_in_block):
            yield dataset[first : first + steps_in_block]
