"""Runs the points of a sweep on a Dask cluster. The program then makes the table, as for any other sweep."""

import functools
import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client, KilledWorker, as_completed

from stepsim._errors import CannotRunError, InputError, StepsimError
from stepsim._files import PathLike
from stepsim._parcel import Parcel
from stepsim._program import call

_BATCHES = 2000  # Enough to keep a large cluster busy, and few enough for its scheduler.
_RETRIES = 2  # A job scheduler that takes a node back may end the program before its worker.
_LONG_LISTS = ("kernels", "collectives", "stages", "levels")


@contextmanager
def summaries_from(
    client: Client, subject: list[str], grid: dict[str, list[str]], output: PathLike | None, folder: Path
) -> Iterator[Path]:
    """Gives the file that `stepsim sweep --summaries` takes. Finished points stay on disk until it has been used."""
    varied = [word for key, values in grid.items() for word in ("--vary", f"{key}={','.join(values)}")]
    points = json.loads(call(["sweep", *subject, *varied, "--points"])[0])
    parcel = Parcel.pack(subject, [f"{key}={value}" for key, values in grid.items() for value in values])
    version = _own_version()
    identity = hashlib.sha256(repr((version, parcel.digest(), points)).encode()).hexdigest()[:16]
    journal = Path(f"{output}.dask-journal") if output is not None else folder / "journal"
    lines = _read_journal(journal, identity)
    try:
        file = journal.open("a", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write '{journal}': {error.strerror}; choose another output") from error
    with file:
        missing = {index: point for index, point in enumerate(points) if index not in lines}
        for finished in _run_batches(client, parcel, missing, version):
            lines |= finished
            print("\n" + json.dumps([identity, list(finished.items())]), file=file, end="", flush=True)
    summaries = folder / "summaries"
    summaries.write_text("".join(f"{lines[index]}\n" for index in range(len(points))), encoding="utf-8")
    yield summaries
    journal.unlink()


def _read_journal(path: Path, identity: str) -> dict[int, str]:
    lines: dict[int, str] = {}
    for entry in path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []:
        try:
            owner, finished = json.loads(entry)
        except ValueError:  # A line that was cut short.
            continue
        lines |= dict(finished) if owner == identity else {}
    return lines


def _run_batches(
    client: Client, parcel: Parcel, points: dict[int, list[str]], version: str
) -> Iterator[dict[int, str]]:
    """Dask runs a lost worker's batches again elsewhere."""
    # Scattered data dies with its worker, but the result of a task is made again.
    shared = client.submit(_identity, parcel, pure=False)
    listed = list(points.items())
    size = len(listed) // _BATCHES + 1
    batches = [_Batch(listed[first : first + size]) for first in range(0, len(listed), size)]
    futures = client.map(_run_batch, batches, parcel=shared, version=version, pure=False, retries=_RETRIES)
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    except KilledWorker as error:
        raise StepsimError(f"a point keeps killing its workers; give them more memory ({error})") from error
    finally:
        client.cancel(futures)


class _Batch:
    """Points by their index. Dask would search a plain list for the keys of its tasks."""

    def __init__(self, points: list[tuple[int, list[str]]]) -> None:
        self.points = points


@functools.cache
def _own_version() -> str:
    return call(["--version"])[0].strip()


def _identity(parcel: Parcel) -> Parcel:
    return parcel


def _run_batch(batch: _Batch, parcel: Parcel, version: str) -> dict[int, str]:
    """Runs on a worker."""
    if (own := _own_version()) != version:
        raise StepsimError(f"a worker has stepsim {own}, and the client {version}; install the same on both")
    with tempfile.TemporaryDirectory(prefix="stepsim-") as name:
        root = Path(name)
        folder = parcel.unpack(root / "files")
        lines = {}
        for index, settings in batch.points:
            arguments = parcel.arguments_at(root / "files", [*settings, "run.timeline=0"])
            line = _run_point([*arguments, "--json", "--output", str(root / "point.h5")], folder)
            lines[index] = line.replace(str(root / "files"), "")
        return lines


def _run_point(arguments: list[str], folder: Path) -> str:
    try:
        summary = json.loads(call(["run", *arguments], folder)[0])
    except InputError as error:
        return "invalid " + " ".join(str(error).splitlines())
    except CannotRunError as error:
        return "cannot_run " + " ".join(str(error).splitlines())
    return "ok " + json.dumps({key: value for key, value in summary.items() if key not in _LONG_LISTS})
