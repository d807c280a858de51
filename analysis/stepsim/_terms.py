"""The terms of the equation, and the one colour that each has in every picture."""

from collections.abc import Mapping
from types import MappingProxyType

COLOURS: Mapping[str, str] = MappingProxyType(
    {
        "load": "#56B4E9",
        "host": "#E69F00",
        "transfer": "#CC79A7",
        "compute": "#009E73",
        "sync": "#D55E00",
        "save": "#0072B2",
    }
)
"""Each term's colour, from the palette of Okabe and Ito, which colour-blind readers can tell apart."""

TERMS = tuple(COLOURS)

PARTS: Mapping[str, tuple[str, str]] = MappingProxyType(
    {
        "load": ("load", COLOURS["load"]),
        "host": ("host", COLOURS["host"]),
        "transfer": ("transfer", COLOURS["transfer"]),
        "compute": ("compute", COLOURS["compute"]),
        "communication": ("sync", COLOURS["sync"]),
        "waiting": ("sync: waiting", "#F0C3A0"),
        "save": ("save", COLOURS["save"]),
    }
)
"""The terms with sync split in two, as results store them, each with its label and colour. Waiting is a pale sync."""
