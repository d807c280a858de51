"""Turns Python's scenarios and settings into the program's files and arguments."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stepsim._errors import InputError
from stepsim._files import PathLike
from stepsim._program import call

Scenario = Mapping[str, Any] | PathLike
Settings = Mapping[str, Any]

_ALWAYS_PATHS = ("flows", "trace", "file", "calibration")
_NAMES_OR_PATHS = ("use", "model")
_NEVER_PATHS = ("name", "description", "stream")


class Workspace:
    """A folder for the files of one call. It also words messages about them in terms of the dicts that they were."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._keys_by_line: dict[str, list[str]] = {}

    def argument_for(self, scenario: Scenario, name: str = "scenario") -> str:
        if isinstance(scenario, str | os.PathLike):
            text = os.fspath(scenario)
            return f"./{text}" if text.startswith("-") else text
        if not isinstance(scenario, Mapping):
            raise TypeError(f"a scenario is a path, a bundled name or a dict, not a {type(scenario).__name__}")
        path = self.folder / f"{name}.yaml"
        lines = list(_lines_of(_plain(scenario), ()))
        path.write_text("\n".join(text for _, text in lines), encoding="utf-8")
        self._keys_by_line[str(path)] = [".".join(keys) or name for keys, _ in lines]
        return str(path)

    def reworded(self, message: str) -> str:
        """The file of a dict is gone when the user reads this, so `file:line:column` becomes the key's path."""
        for path, keys in self._keys_by_line.items():
            for match in list(re.finditer(re.escape(path) + r":(\d+):\d+", message)):
                message = message.replace(match[0], keys[min(int(match[1]), len(keys)) - 1], 1)
        return message.replace(f"{self.folder}{os.sep}", "")


def overrides(settings: Settings | None, variant: str | None, calibration: PathLike | None) -> list[str]:
    arguments = [] if variant is None else ["--variant", variant]
    arguments += [] if calibration is None else ["--calibration", os.fspath(calibration)]
    return arguments + options_for("--set", settings)


def options_for(option: str, settings: Settings | None) -> list[str]:
    return [word for key, value in (settings or {}).items() for word in (option, f"{key}={as_yaml(value)}")]


def as_yaml(value: object) -> str:
    """A string is YAML already, as on the command line."""
    is_path = isinstance(value, os.PathLike)
    value = _plain(value)
    if is_path or not isinstance(value, str):
        return _json(value)
    # A sweep would split 0-3,8 at its comma.
    return _json(value) if re.search("[,'\"]", value) and not value.startswith(("[", "{", "'", '"')) else value


def may_be_path(key: str, text: str) -> bool:
    """Whether the program would look for a file of this name, if the catalog has no such entry."""
    key = key.rpartition(".")[2]
    looks_so = "/" in text or text.endswith((".yaml", ".yml", ".json"))
    return bool(text) and (key in _ALWAYS_PATHS + _NAMES_OR_PATHS or (looks_so and key not in _NEVER_PATHS))


def _plain(value: object) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"a scenario cannot hold a {type(value).__name__}; use dicts, lists, text and numbers")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines_of(
    value: Any, keys: tuple[str, ...], lead: str = "", end: str = ""
) -> Iterator[tuple[tuple[str, ...], str]]:
    """JSON, which is YAML, with one value on each line, beside the keys that lead to it."""
    if isinstance(value, dict | list):
        is_mapping = isinstance(value, dict)
        yield keys, lead + ("{" if is_mapping else "[")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _lines_of(item, (*keys, str(key)), f"{_json(key)}: " if is_mapping else "", ",")
        yield keys, ("}" if is_mapping else "]") + end
    else:
        key = next((key for key in reversed(keys) if not key.isdigit()), "")
        yield keys, lead + _json(_from_current_folder(key, value) if isinstance(value, str) else value) + end


def _from_current_folder(key: str, text: str) -> str:
    """A path in a file is relative to that file, but one in a dict to the current folder."""
    if not may_be_path(key, text) or not os.path.exists(text):  # noqa: PTH110 (It takes any text, however long.)
        return text
    in_catalog = key.rpartition(".")[2] in _NAMES_OR_PATHS and re.search(
        rf"^  {re.escape(text)} ", call(["list"])[0], re.MULTILINE
    )
    return text if in_catalog else str(Path(text).absolute())
