"""The program's commands as functions."""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from stepsim._errors import InputError, StepsimError, StepsimWarning
from stepsim._files import PathLike
from stepsim._program import call
from stepsim._result import Result, load
from stepsim._scenario import Scenario, Settings, Workspace, as_yaml, options_for, overrides

if TYPE_CHECKING:
    from distributed import Client


def run(
    scenario: Scenario,
    set: Settings | None = None,
    *,
    variant: str | None = None,
    calibration: PathLike | None = None,
    output: PathLike | None = None,
) -> Result:
    """Simulates a YAML file, a bundled name or a dict. No file is left, unless `output` names one.

    `set` is the command line's `--set`, as in `{"system.nodes": 8}`.
    """
    with _workspace() as workspace:
        arguments = ["run", workspace.argument_for(scenario), *overrides(set, variant, calibration)]
        result = _outcome(workspace, arguments, output)
    assert isinstance(result, Result)
    return result


def compare(
    *scenarios: Scenario | Result,
    changes: Settings | None = None,
    set: Settings | None = None,
    calibration: PathLike | None = None,
    plan: bool = False,
    output: PathLike | None = None,
) -> pd.DataFrame:
    """A row for each scenario or result. One scenario alone is compared with its variants.

    Each of `changes` makes one more run, as `--with` does. With `plan`, each runs in its own best layout.
    """
    options = [*overrides(set, None, calibration), *options_for("--with", changes), *(["--plan"] if plan else [])]
    with _workspace() as workspace:
        inputs = [_entrant(workspace, scenario, place, len(scenarios)) for place, scenario in enumerate(scenarios, 1)]
        return _table(workspace, _outcome(workspace, ["compare", *inputs, *options], output))


def sweep(
    scenario: Scenario,
    vary: Mapping[str, Iterable[Any]],
    set: Settings | None = None,
    *,
    variant: str | None = None,
    calibration: PathLike | None = None,
    output: PathLike | None = None,
    client: Client | None = None,
) -> pd.DataFrame:
    """A row for each combination of the values in `vary`. One that cannot run has its `status` and `reason`.

    It runs on all cores, or on the Dask cluster of `client`. With an `output`, an interrupted sweep resumes.
    """
    grid = {key: _values_of(key, values) for key, values in vary.items()}
    varied = [word for key, values in grid.items() for word in ("--vary", f"{key}={','.join(values)}")]
    with _workspace() as workspace:
        subject = [workspace.argument_for(scenario), *overrides(set, variant, calibration)]
        arguments = ["sweep", *subject, *varied]
        if client is None:
            return _table(workspace, _outcome(workspace, arguments, output))
        from stepsim._cluster import summaries_from  # Dask is optional.

        with summaries_from(client, subject, grid, output, workspace.folder) as summaries:
            return _table(workspace, _outcome(workspace, [*arguments, "--summaries", str(summaries)], output))


def explain(scenario: Scenario, set: Settings | None = None, *, calibration: PathLike | None = None) -> pd.DataFrame:
    """A row for each change that was tried. The table's `attrs` have the bottleneck, and the rest of the JSON."""
    with _workspace() as workspace:
        arguments = ["explain", workspace.argument_for(scenario), *overrides(set, None, calibration)]
        return _table(workspace, _outcome(workspace, arguments, None))


def plan(scenario: Scenario, set: Settings | None = None, *, calibration: PathLike | None = None) -> pd.DataFrame:
    """A row for each of the best layouts."""
    with _workspace() as workspace:
        arguments = ["plan", workspace.argument_for(scenario), *overrides(set, None, calibration)]
        return _table(workspace, _outcome(workspace, arguments, None))


@contextmanager
def _workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="stepsim-") as folder:
        workspace = Workspace(Path(folder))
        try:
            yield workspace
        except StepsimError as error:
            raise type(error)(workspace.reworded(str(error))) from None


def _outcome(workspace: Workspace, arguments: list[str], output: PathLike | None) -> Result | pd.DataFrame:
    """An open file stays readable after its folder is removed."""
    path = workspace.folder / "result.h5" if output is None else output
    for message in call([*arguments, "--json", "--output", os.fspath(path)])[1]:
        warnings.warn(workspace.reworded(message), StepsimWarning, stacklevel=3)
    return load(path)


def _table(workspace: Workspace, runs: Result | pd.DataFrame) -> pd.DataFrame:
    assert isinstance(runs, pd.DataFrame)
    for column in ("reason", "warnings"):
        runs[column] = runs[column].map(workspace.reworded)
    return runs


def _entrant(workspace: Workspace, scenario: Scenario | Result, place: int, count: int) -> str:
    if not isinstance(scenario, Result):
        return workspace.argument_for(scenario, "scenario" if count == 1 else f"scenario-{place}")
    if scenario.summary is not scenario.run_summary:  # The program would read the whole file, and take its top job.
        raise InputError(
            f"'{scenario.name}' is one job of a run; compare whole runs, which gives a column jobs.NAME.step_time_s"
        )
    # Its own path may be gone, or hold a later run by now.
    name = scenario.name.replace(os.sep, "-")
    path = workspace.folder / (f"{name}-{place}" if (workspace.folder / name).exists() else name)
    scenario.save(path)
    return str(path)


def _values_of(key: str, values: Iterable[Any]) -> list[str]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"the values of '{key}' must be a list, such as [{values!r}]")
    texts = [as_yaml(value) for value in values]
    if not texts:
        raise InputError(f"'{key}' has no values; give it some, or leave it out")
    return texts
