"""Runs the points of a sweep on a Dask cluster. The library keeps the journal and makes the table, as ever."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from distributed import Client, KilledWorker, as_completed

from stepsim import _core
from stepsim._errors import StepsimError
from stepsim._parcel import Parcel
from stepsim._scenario import Subject

_BATCHES = 2000  # Enough to keep a large cluster busy, and few enough for its scheduler.


def outcomes_from(client: Client, subject: Subject, points: list[list[str]]) -> Iterator[tuple[int, str]]:
    """Each with its point's index, as they come. Dask runs a lost worker's batches again elsewhere."""
    parcel = Parcel.pack(subject, sorted({setting for settings in points for setting in settings}))
    # Scattered data dies with its worker, but the result of a task is made again.
    shared = client.submit(_identity, parcel, pure=False)
    listed = list(enumerate(points))
    size = len(listed) // _BATCHES + 1
    batches = [_Batch(listed[first : first + size]) for first in range(0, len(listed), size)]
    futures = client.map(_run_batch, batches, parcel=shared, version=_core.VERSION, pure=False)
    try:
        for future in as_completed(futures, loop=client.loop):
            yield from future.result().items()
    except KilledWorker as error:
        raise StepsimError(f"a point keeps killing its workers; give them more memory ({error})") from error
    finally:
        client.cancel(futures)


class _Batch:
    """Points by their index. Dask would search a plain list for the keys of its tasks."""

    def __init__(self, points: list[tuple[int, list[str]]]) -> None:
        self.points = points


def _identity(parcel: Parcel) -> Parcel:
    return parcel


def _run_batch(batch: _Batch, parcel: Parcel, version: str) -> dict[int, str]:
    """Runs on a worker."""
    if version != _core.VERSION:
        raise StepsimError(f"a worker has stepsim {_core.VERSION}, and the client {version}; install the same on both")
    with tempfile.TemporaryDirectory(prefix="stepsim-") as folder:
        root = Path(folder)
        parcel.unpack(root)
        outcomes = {index: _core.run_point(parcel.subject_at(root, settings)) for index, settings in batch.points}
        return {index: parcel.with_clients_paths(outcome, root) for index, outcome in outcomes.items()}
