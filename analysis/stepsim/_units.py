"""Writes amounts as the program does: three digits, and a unit that suits them."""

import math

_TIMES = {"ps": 1e-12, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
_ROUNDS_UP = 0.9995  # From here on, three digits show a whole unit.


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if 1000 * _ROUNDS_UP <= abs(value) < 1e15 else f"{value:.3g}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The size and the name of a unit."""
    return _largest_unit(seconds or 1, _TIMES)


def prefixed_unit(value: float, unit: str) -> tuple[float, str]:
    size, prefix = _largest_unit(value, _PREFIXES)
    return size, prefix + unit


def duration(seconds: float) -> str:
    longer = {"d": 86400, "h": 3600, "min": 60}  # 90 s reads better than 1.5 min.
    size, name = next(((size, name) for name, size in longer.items() if abs(seconds) >= 2 * size), time_unit(seconds))
    return f"{three_digits(seconds / size)} {name}"


def with_prefix(value: float, unit: str) -> str:
    if math.isinf(value):
        return "unlimited"
    size, name = prefixed_unit(value, unit)
    return f"{three_digits(value / size)} {name}".strip()


def size(count_of_bytes: float) -> str:
    return with_prefix(count_of_bytes, "B")


def energy(joules: float) -> str:
    return with_prefix(joules, "J") if joules < 3.6e6 else with_prefix(joules / 3600, "Wh")


def factor(ratio: float) -> str:
    return f"{three_digits(ratio)}x"


def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _largest_unit(value: float, units: dict[str, float]) -> tuple[float, str]:
    ascending = [(size, name) for name, size in units.items()]
    return max((unit for unit in ascending if abs(value) >= _ROUNDS_UP * unit[0]), default=ascending[0])
