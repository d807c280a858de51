"""Turns Python's scenarios and settings into the plain data that the library takes."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stepsim._errors import InputError
from stepsim._files import PathLike

Scenario = Mapping[str, Any] | PathLike
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Subject:
    """A scenario with its overrides. sim/python/conversions.cpp reads it."""

    scenario: str | dict[str, Any]
    settings: list[str]
    variant: str = ""
    calibration: str = ""
    name: str = "scenario"
    """Of a dict."""
    current_folder: str = ""
    """Where a worker has its copy of the client's."""


def subject_of(
    scenario: Scenario,
    settings: Settings | None = None,
    variant: str | None = None,
    calibration: PathLike | None = None,
) -> Subject:
    if not isinstance(scenario, str | os.PathLike | Mapping):
        raise TypeError(f"a scenario is a path, a bundled name or a dict, not a {type(scenario).__name__}")
    return Subject(_plain(scenario), as_settings(settings), variant or "", os.fspath(calibration or ""))


def as_settings(settings: Settings | None) -> list[str]:
    return [f"{key}={as_yaml(value)}" for key, value in (settings or {}).items()]


def as_yaml(value: object) -> str:
    """A string is YAML already, as on the command line."""
    is_path = isinstance(value, os.PathLike)
    value = _plain(value)
    if is_path or not isinstance(value, str):
        return as_json(value)
    # A sweep would split 0-3,8 at its comma.
    return as_json(value) if re.search("[,'\"]", value) and not value.startswith(("[", "{", "'", '"')) else value


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _plain(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"a scenario cannot hold a {type(value).__name__}; use dicts, lists, text and numbers")
