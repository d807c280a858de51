"""Opens a result file."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import pandas as pd

from stepsim import _facts
from stepsim._errors import ResultError, reading
from stepsim._files import PathLike, write_atomically
from stepsim._html import render
from stepsim._seal import seal_is_broken, seal_of
from stepsim._study import as_study
from stepsim._terms import TERMS
from stepsim._times import Times
from stepsim._units import duration

_NEWEST_FORMAT = 1


class Result:
    """One run, or one job of a run. `run` and `load` make it.

    It keeps the file open, so it stays valid when a later run replaces that file. With several jobs, the
    attributes describe the same job as the top level of the summary does, and `jobs` has them all.
    """

    name: str
    """The scenario's, or the job's."""
    summary: dict[str, Any]
    """What `stepsim run --json` prints; for one of `jobs`, its part of that."""
    run_summary: dict[str, Any]
    """All of it, even for one of `jobs`. Only this has the warnings and the links."""
    scenario: str
    """The resolved scenario, as YAML that `stepsim run` takes."""
    breakdown: Times
    """Exposed time. A rank's six terms add up to the time of the step."""
    busy: Times
    """How long each kind of work ran, hidden or not."""
    sync: Times
    """The breakdown's `sync`, split into `communication` and `waiting`."""
    jobs: dict[str, Result]
    """The jobs by name; empty unless the scenario has `jobs`."""

    def __init__(
        self, path: Path, file: h5py.File, run_summary: dict[str, Any], scenario: str, job: str | None = None
    ) -> None:
        self._path = path
        self._group = group = file if job is None else file["jobs"][job]
        self.name = run_summary["name"] if job is None else job
        self.summary = run_summary if job is None else run_summary["jobs"][job]
        self.run_summary = run_summary
        self.scenario = scenario
        self.breakdown = Times(path, group["breakdown"], TERMS)
        self.busy = Times(path, group["busy"], TERMS)
        self.sync = Times(path, group["sync"], ("communication", "waiting"))
        self.jobs = {name: Result(path, file, run_summary, scenario, name) for name in self.summary.get("jobs", {})}

    @property
    def description(self) -> str:
        with reading(self._path, self._group):
            return str(self._group.file.attrs.get("description", ""))

    @property
    def jobs_in_file(self) -> int:
        return len(self.run_summary.get("jobs", [self]))

    @property
    def job_name(self) -> str | None:
        """In a run of several jobs, the one that the attributes describe: by default that with the longest step."""
        if self.summary is not self.run_summary:
            return self.name
        return max(self.jobs, key=lambda name: self.jobs[name].summary["step_time_s"], default=None)

    @property
    def terms(self) -> pd.DataFrame:
        """A row for each term of a mean step: its exposed time, that time's share of the step, and its busy time."""
        exposed = pd.Series(self.summary["breakdown_s"], TERMS, float).rename_axis("term")
        share = exposed / (self.summary["step_time_s"] or 1)
        return pd.DataFrame({"exposed_s": exposed, "share": share, "busy_s": self.summary["busy_s"]}, exposed.index)

    @property
    def step_times(self) -> pd.Series[float]:
        """The seconds that each measured step took."""
        return self.table("steps")["time"].rename_axis("step")

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return sorted(self._table_groups())

    def table(self, name: str) -> pd.DataFrame:
        """A stored table, with its text as categoricals, and the units of its columns in `attrs["units"]`."""
        groups = self._table_groups()
        if name not in groups:
            raise KeyError(f"no table is called '{name}'; there are {', '.join(sorted(groups))}")
        with reading(self._path, self._group):
            return _read_table(groups[name])

    def save(self, path: PathLike) -> None:
        """Writes the whole file, with all of its jobs."""
        with reading(self._path, self._group):
            image = self._group.file.id.get_file_image()
        write_atomically(path, image + seal_of(image))

    def close(self) -> None:
        """Closes the file, for all of its jobs. Frames that have been read stay valid."""
        if self._group:
            self._group.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<stepsim.Result {self._path}: ranks={self.summary['ranks']}, steps={self.summary['steps']}>"

    def __str__(self) -> str:
        terms = " + ".join(f"{duration(self.summary['breakdown_s'][term])} {term}" for term in TERMS)
        return f"{self.name}: {duration(self.summary['step_time_s'])} = {terms}"

    def _repr_html_(self) -> str:
        jobs = self.jobs.values() or [self]
        return "".join(
            render("notebook.html", name=job.name, summary=job.summary, headlines=_facts.headlines(job.summary))
            for job in jobs
        )

    def _table_groups(self) -> dict[str, h5py.Group]:
        """The job's own tables, and those that all jobs share, such as the links."""
        with reading(self._path, self._group):
            children = {name: parent[name] for parent in (self._group.file, self._group) for name in parent}
            return {name: child for name, child in children.items() if "columns" in child.attrs}


def load(path: PathLike) -> Result | pd.DataFrame:
    """Opens a stored run as a `Result`, and a study as a row for each run. `ResultError` says why it cannot."""
    path = Path(path)
    file = _open(path)
    try:
        with reading(path, file):
            _check_format(path, file)
            summary, scenario = json.loads(file["summary"][()]), _text(file["scenario"][()])
            if file.attrs.get("kind", "run") == "run":
                return Result(path, file, summary, scenario)
            with file:
                return as_study(_read_table(file["runs"]), summary, scenario)
    except ResultError:
        file.close()
        raise


def _open(path: Path) -> h5py.File:
    if not path.exists():
        raise ResultError(f"{path}: there is no such file; check the path")
    try:
        if seal_is_broken(path):
            raise ResultError(f"{path}: the file is damaged; run the scenario again")
        return h5py.File(path, "r")
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "the file is damaged, or is not a result of stepsim"
        raise ResultError(f"{path}: {cause}") from error


def _check_format(path: Path, file: h5py.File) -> None:
    if "format_version" not in file.attrs or "stepsim_version" not in file.attrs:
        raise ResultError(f"{path}: this HDF5 file is not a result of stepsim")
    if (version := int(file.attrs["format_version"])) > _NEWEST_FORMAT:
        raise ResultError(
            f"{path}: this result has format {version}, and this package reads up to {_NEWEST_FORMAT}; use a newer one"
        )


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace")


def _read_table(group: h5py.Group) -> pd.DataFrame:
    names = group.attrs["columns"].split(",")
    frame = pd.DataFrame({name: _read_column(group, name) for name in names})
    frame.attrs["units"] = {name: group[name].attrs["units"] for name in names if "units" in group[name].attrs}
    return frame


def _read_column(group: h5py.Group, name: str) -> object:
    values = group[name][()]
    if f"{name}_labels" not in group:
        return values
    # The file may hold one text under two numbers, which pandas does not allow.
    labels = pd.Categorical([_text(label) for label in group[f"{name}_labels"][()]])
    if np.any((values < 0) | (values >= len(labels))):
        raise ValueError(f"a row of '{name}' has no label")
    return labels[values.astype(np.intp)]
