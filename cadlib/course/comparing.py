"""Comparing a student's result with the right one, and describing the difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_MOST_SHOWN = 30  # values of an array
_TELLING_FACTORS = np.array([2, 4, 10, 100, 1000])


def matches(result: Any, wanted: Any, tolerance: float) -> bool:
    """Whether `result` equals `wanted` to a relative `tolerance`, or passes it if it is a test."""
    if callable(wanted):
        try:
            return bool(wanted(result))
        except Exception:  # a result that cannot even be tested is not the one described
            return False
    if isinstance(wanted, Mapping):
        same_keys = isinstance(result, Mapping) and result.keys() == wanted.keys()
        return same_keys and all(matches(result[key], wanted[key], tolerance) for key in wanted)
    if isinstance(wanted, str | set):
        return isinstance(result, type(wanted)) and result == wanted
    want = _numbers(wanted)
    if want is None:  # a sequence of unlike things
        is_sequence = np.iterable(result) and not isinstance(result, str)
        same_length = is_sequence and len(result := list(result)) == len(wanted)
        return same_length and all(
            matches(a, b, tolerance) for a, b in zip(result, wanted, strict=True)
        )
    got = _numbers(result)
    if got is None or got.shape != want.shape:
        return False
    if all(np.asarray(value).dtype.kind in "biu" for value in (result, wanted)):
        return np.array_equal(got, want)
    # Rounding error is relative to the largest value, so a zero may come out as nearly zero.
    nearly_zero = tolerance * 1e-2 * (np.abs(want[np.isfinite(want)]).max(initial=0) or 1)
    return np.allclose(got, want, rtol=tolerance, atol=nearly_zero, equal_nan=True)


def general_advice(result: Any, expect: Any, tolerance: float) -> list[str]:
    """What can be said of a wrong result without knowing the exercise: one sentence, or none."""
    if isinstance(expect, set) and not isinstance(result, set):
        return [f"The result should be a set, not a {type(result).__name__}. Wrap it in set()."]
    got, want = _numbers(result), _numbers(expect)
    if want is None:
        return []
    if got is None:
        return [f"The result should be a number or an array, not a {type(result).__name__}."]
    if matches(got.T, want, tolerance):
        return ["Rows and columns are swapped."]
    if got.shape != want.shape:
        return [f"The result has shape {got.shape}, and should have shape {want.shape}."]
    if np.isfinite(want).all() and not np.isfinite(got).all():
        return ["The result holds NaN or infinity. Look at each division, root and logarithm."]
    if matches(-got, want, tolerance):
        return ["The sign is wrong."]
    if matches(1 - got, want, tolerance):
        return ["That is the complement of the right result."]
    if matches(np.sort(got, axis=None), np.sort(want, axis=None), tolerance):
        return ["The values are right, but their order is not."]
    inner = (slice(1, -1),) * want.ndim
    if want.ndim == 2 and want[inner].size > 1 and matches(got[inner], want[inner], tolerance):
        return ["Only the outermost rows and columns are wrong. Look at how borders are treated."]
    if got.any() and want.any():
        factor = np.real_if_close(np.vdot(want, got) / np.vdot(want, want))
        # Any one number is a multiple of any other, so only a round factor says anything of it.
        is_round = np.isclose([[factor], [1 / (factor or 1)]], _TELLING_FACTORS, tolerance).any()
        if (is_round or np.count_nonzero(want) > 1) and matches(got, factor * want, tolerance):
            return [f"The result is {factor:.4g} times what it should be."]
    return []


def _numbers(value: Any) -> np.ndarray | None:
    """The value as floating-point numbers, or None when it is anything else."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array * np.float64(1) if array.dtype.kind in "biufc" else None


def brief(value: Any) -> str:
    """Six significant figures, so that a near miss never reads the same as the right answer."""
    if _numbers(value) is None:
        return repr(value)[:300]
    array = np.asarray(value)
    if array.dtype == bool and array.size > _MOST_SHOWN:
        return f"a mask of shape {array.shape}, with {array.sum():,} True"
    figures: Any = {"float_kind": "{:.6g}".format}
    text = np.array2string(array, formatter=figures, threshold=_MOST_SHOWN, edgeitems=2)
    return text.replace("\n", "\n" + " " * 12)
