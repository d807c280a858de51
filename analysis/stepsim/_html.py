"""Fills the templates, which escape all text."""

import functools
from typing import Any

import jinja2

from stepsim import _units
from stepsim._terms import COLOURS


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stepsim"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": _units.duration, "percent": _units.percent, "counted": _units.counted}
    environment.globals["colours"] = COLOURS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
