"""Parameter errors that name the parameter, what is allowed and what was given."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_choice(name: str, value: object, choices: Collection) -> None:
    """Raise ValueError unless the value is one of the choices."""
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_range(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Raise ValueError unless the value is a finite number from `low` to `high`."""
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be a number {_span(low, high)}, got {value!r}")


def check_count(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Raise ValueError unless the value is a whole number from `low` to `high`."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number {_span(low, high)}, got {value!r}")


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
